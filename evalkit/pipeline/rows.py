"""From finished samples to the rows of LiveCodeBench's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from evalkit.analysis.stats import pass_at_k
from evalkit.models.protocol import Usage
from evalkit.pipeline.loop import Sample
from evalkit.results.graded import GradedTask
from evalkit.results.manifest import Gap
from evalkit.results.metadata import to_metadata, to_test_results
from evalkit.scenarios.protocol import Traits
from evalkit.scenarios.replies import split_thinking

Row = dict[str, Any]

_EVAL_KS = (1, 5, 10, 20, 40, 50, 75, 100, 125, 150, 200, 500, 1000)


@dataclass
class Rows:
    """Each by task id."""

    generated: dict[str, Row] = field(default_factory=dict)
    graded: dict[str, Row] = field(default_factory=dict)
    gaps: dict[str, Gap] = field(default_factory=dict)


def rows_of(
    samples: Sequence[Sample], traits: Traits, columns: Mapping[str, Row], rules: str | None
) -> Rows:
    """`rules` is None where nothing was to be graded."""
    by_task: dict[str, list[Sample]] = {}
    for sample in samples:
        by_task.setdefault(sample.task.facts.id, []).append(sample)
    rows = Rows()
    for name, group in by_task.items():
        grades = [s.turns[-1].grade for s in group if s.turns and s.turns[-1].grade]
        missing = {
            sample.index: sample.fault or "the run was stopped first"
            for sample in group
            if sample.fault or not sample.turns or (rules and not sample.turns[-1].grade)
        }
        if all(sample.turns for sample in group):
            rows.generated[name] = _generated(group, traits) | columns.get(name, {})
        if missing:
            passed = sum(grade.passed for grade in grades)
            facts = group[0].task.facts
            rows.gaps[name] = Gap(facts=facts, samples=len(group), passed=passed, missing=missing)
        elif rules:
            rows.graded[name] = rows.generated[name] | {
                "graded_list": [grade.passed for grade in grades],
                "pass@1": fmean(grade.passed for grade in grades),
                "verdict_list": [grade.verdict for grade in grades],
                "metadata": list(map(to_metadata, grades)),
                "test_count": max(grade.tests_total for grade in grades),
                "rules": rules,
            }
    return rows


def _generated(group: Sequence[Sample], traits: Traits) -> Row:
    last = [sample.turns[-1] for sample in group]
    parts = [split_thinking(turn.reply.text) for turn in last]
    row = dict(group[0].task.row)
    row["output_list"] = [rest for _, rest in parts]
    row[traits.answer_field] = [turn.answer for turn in last]
    thinking = [
        "\n\n".join(filter(None, [turn.reply.thinking, inline]))
        for turn, (inline, _) in zip(last, parts, strict=True)
    ]
    if any(thinking):
        row["thinking_list"] = thinking
    if any(turn.reply.finish for turn in last):
        row["finish_list"] = [turn.reply.finish for turn in last]
    replies = [turn.reply for sample in group for turn in sample.turns]
    if usages := [reply.usage for reply in replies if reply.usage != Usage()]:
        costs = [usage.cost for usage in usages if usage.cost is not None]
        row["usage"] = {
            "input_tokens": sum(usage.input_tokens for usage in usages),
            "output_tokens": sum(usage.output_tokens for usage in usages),
            "cost": sum(costs) if len(costs) == len(usages) else None,
        }
    return row


def eval_file(tasks: Sequence[GradedTask], traits: Traits) -> list[Any]:
    """The content of `_eval.json`: the metrics, each test's result, and the metadata."""
    scale = 100 if traits.percent_in_eval else 1
    fewest = min((len(task.passed) for task in tasks), default=0)
    detail = {
        f"pass@{k}": dict(enumerate(pass_at_k(len(t.passed), sum(t.passed), k) for t in tasks))
        for k in _EVAL_KS
        if k <= fewest
    }
    metrics = {name: scale * fmean(rates.values()) for name, rates in detail.items()}
    results = dict(enumerate(map(_test_results, tasks)))
    return [metrics | {"detail": detail}, results, [task.row.get("metadata", []) for task in tasks]]


def _test_results(task: GradedTask) -> list[list[bool | int]]:
    returns_values = bool(task.row.get("starter_code")) or "pred_list" in task.row
    tests = task.row.get("test_count", 1)
    return [to_test_results(grade, tests, returns_values) for grade in task.grades]
