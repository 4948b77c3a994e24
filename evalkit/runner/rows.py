"""From finished samples to the rows of LiveCodeBench's files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from evalkit.benchmark import BenchmarkSpec, Turn
from evalkit.judge.verdict import Grade, Verdict
from evalkit.models.protocol import Usage
from evalkit.rates import pass_at_k
from evalkit.replies import split_thinking
from evalkit.results.graded import GradedTask
from evalkit.results.ids import task_order
from evalkit.results.manifest import IncompleteTask
from evalkit.results.metadata import to_metadata, to_test_results
from evalkit.runner.loaded import LoadedBenchmark
from evalkit.runner.loop import SampleState
from evalkit.runner.tasks import RunTask

Row = dict[str, Any]
Columns = Callable[[RunTask, Sequence[Sequence[Turn]]], Row]

_EVAL_KS = (1, 5, 10, 20, 40, 50, 75, 100, 125, 150, 200, 500, 1000)


@dataclass
class Rows:
    """Each by task id."""

    generated: dict[str, Row] = field(default_factory=dict)
    graded: dict[str, Row] = field(default_factory=dict)
    incomplete: dict[str, IncompleteTask] = field(default_factory=dict)


def rows_of(
    samples: Sequence[SampleState], benchmark: LoadedBenchmark, columns: Columns, rules: str | None
) -> Rows:
    """`rules` is None where nothing was to be graded."""
    by_task: dict[str, dict[str, list[SampleState]]] = {}
    for sample in samples:
        task = sample.task
        by_task.setdefault(task.metadata.id, {}).setdefault(task.variant, []).append(sample)
    rows = Rows()
    for name, forms in by_task.items():
        every = [sample for group in forms.values() for sample in group]
        missing = {sample.index: sample.fault for sample in every if sample.fault}
        if all(sample.turns for sample in every) and not (missing and benchmark.spec.multi_turn):
            generated = {v: _generated(group, benchmark, columns) for v, group in forms.items()}
            rows.generated[name] = _nested(generated) | _usage(every)
        if missing:
            finished = [sample for sample in forms[""] if not sample.fault]
            rows.incomplete[name] = IncompleteTask(
                facts=every[0].task.metadata,
                samples=len(forms[""]),
                passed=sum(grade.passed for grade in _grades(finished, benchmark)),
                missing=missing,
            )
        elif rules:
            graded = {v: generated[v] | _graded(_grades(forms[v], benchmark)) for v in forms}
            rows.graded[name] = _nested(graded) | _usage(every) | {"rules": rules}
    return rows


def _nested(by_variant: Mapping[str, Row]) -> Row:
    variants = {name: row for name, row in by_variant.items() if name}
    return by_variant[""] | ({"variants": variants} if variants else {})


def _generated(group: Sequence[SampleState], benchmark: LoadedBenchmark, columns: Columns) -> Row:
    task, spec = group[0].task, benchmark.spec
    scored = [benchmark.scored(sample.turns) for sample in group]
    parts = [split_thinking(turn.reply.text) for turn in scored]
    row = dict(task.row)
    row["output_list"] = [rest for _, rest in parts]
    row[spec.rows.answer_field] = [turn.answer or "" for turn in scored]
    thinking = [
        "\n\n".join(filter(None, [turn.reply.thinking, inline]))
        for turn, (inline, _) in zip(scored, parts, strict=True)
    ]
    if any(thinking):
        row["thinking_list"] = thinking
    if any(turn.reply.finish for turn in scored):
        row["finish_list"] = [turn.reply.finish for turn in scored]
    if spec.multi_turn and not any(s.turns[0].reply.answer is not None for s in group):
        row["turn_list"] = [[turn.reply.text for turn in sample.turns] for sample in group]
        uses = [[turn.reply.tool_use for turn in sample.turns] for sample in group]
        if any(map(any, uses)):
            row["tool_use_list"] = [[use and asdict(use) for use in each] for each in uses]
    return row | columns(task, [sample.turns for sample in group])


def _usage(samples: Sequence[SampleState]) -> Row:
    replies = [turn.reply for sample in samples for turn in sample.turns]
    if not (usages := [reply.usage for reply in replies if reply.usage != Usage()]):
        return {}
    costs = [usage.cost for usage in usages if usage.cost is not None]
    usage = {
        "input_tokens": sum(usage.input_tokens for usage in usages),
        "output_tokens": sum(usage.output_tokens for usage in usages),
        "cost": sum(costs) if len(costs) == len(usages) else None,
    }
    return {"usage": usage}


def _grades(finished: Sequence[SampleState], benchmark: LoadedBenchmark) -> list[Grade]:
    turns = (benchmark.scored(sample.turns) for sample in finished)
    return [turn.grade or Grade(verdict=Verdict.NO_CODE) for turn in turns]


def _graded(grades: Sequence[Grade]) -> Row:
    return {
        "graded_list": [grade.passed for grade in grades],
        "pass@1": fmean(grade.passed for grade in grades),
        "verdict_list": [grade.verdict for grade in grades],
        "metadata": list(map(to_metadata, grades)),
        "test_count": max(grade.tests_total for grade in grades),
    }


def in_order(rows: Mapping[str, Row], spec: BenchmarkSpec) -> list[Row]:
    return sorted(rows.values(), key=lambda row: task_order(row, spec.rows.id_fields))


def eval_file(tasks: Sequence[GradedTask], spec: BenchmarkSpec) -> list[Any]:
    """The content of `_eval.json`: the metrics, each test's result, and the metadata."""
    scale = 100 if spec.rows.percent_in_eval else 1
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
