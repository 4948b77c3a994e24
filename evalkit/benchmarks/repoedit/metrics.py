"""What a second attempt adds, and how well the model keeps to its edit format.

Aider and LiveRepoReflection say pass@2 for a pass within two attempts. That name is taken by the
sampling estimator, whose draws are independent, so here it is `pass_with_feedback`. Only the
exported results.json files, which follow LiveRepoReflection, call it pass@2.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from pydantic import BaseModel, StrictBool, ValidationError

from evalkit import jsonfile
from evalkit.analysis.metrics import Findings, Metrics, measured
from evalkit.analysis.tables import Table, with_interval
from evalkit.judge.verdict import Verdict
from evalkit.rates import Rate, mean_rate, paired_difference
from evalkit.results.graded import GradedRun, GradedTask
from evalkit.results.paths import RunFiles

_STARTED = datetime.now()  # with the command
_TIME = "%Y-%m-%d %H:%M:%S"
_NAMES = ("pass@1", "pass_with_feedback", "well_format", "fix_weight")
_NOTES = [
    "pass_with_feedback: passed at once, or at a second attempt with the test output. "
    "LiveRepoReflection calls it pass@2; it is not the sampling estimator.",
    "well_format: no reply was malformed. fix_weight: the share of passes that needed feedback.",
]


class _AttemptResult(BaseModel):
    passed: StrictBool
    verdict: str = ""


class _Dialogues(BaseModel):
    attempt_list: list[list[_AttemptResult]]
    malformed_list: list[int]


def _dialogues(task: GradedTask) -> _Dialogues | None:
    try:
        found = _Dialogues.model_validate(task.row)
    except ValidationError:
        return None
    return (
        found if len(found.attempt_list) == len(found.malformed_list) == len(task.passed) else None
    )


def _solved(task: GradedTask) -> list[bool]:
    found = _dialogues(task)
    return [any(each.passed for each in tries) for tries in found.attempt_list] if found else []


def _with_feedback(task: GradedTask) -> float | None:
    return fmean(solved) if (solved := _solved(task)) else None


def _well_formed(task: GradedTask) -> float | None:
    found = _dialogues(task)
    return fmean(not count for count in found.malformed_list) if found else None


def _was_suspect(task: GradedTask) -> int:
    """How many samples, in either attempt."""
    if not (found := _dialogues(task)):
        return sum(grade.verdict is Verdict.SUSPECT for grade in task.grades)
    return sum(any(each.verdict == Verdict.SUSPECT for each in t) for t in found.attempt_list)


def rates(tasks: Sequence[GradedTask]) -> dict[str, Rate | None]:
    """The two formats of an exercise count as one problem in each interval."""
    units = [task.metadata.unit for task in tasks]
    found: dict[str, Rate | None] = dict.fromkeys(_NAMES)
    found["pass@1"] = mean_rate([task.rate for task in tasks], units)
    for name, measure in RepoEditMetrics.measures.items():
        scores = [score for score in map(measure, tasks) if score is not None]
        found[name] = mean_rate(scores, units) if len(scores) == len(tasks) else None
    if found["pass_with_feedback"]:
        passes = [
            (float(not at_once), task.metadata.unit)
            for task in tasks
            for at_once, solved in zip(task.passed, _solved(task), strict=True)
            if solved
        ]
        found["fix_weight"] = mean_rate(*zip(*passes, strict=True)) if passes else None
    return found


def grouped(tasks: Sequence[GradedTask], field: str) -> dict[str, list[GradedTask]]:
    groups: dict[str, list[GradedTask]] = {}
    for task in tasks:
        groups.setdefault(str(task.row.get(field) or "unknown"), []).append(task)
    return dict(sorted(groups.items()))


class RepoEditMetrics(Metrics):
    measures: ClassVar = {"pass_with_feedback": _with_feedback, "well_format": _well_formed}

    def export(self, run: GradedRun) -> dict[str, Path]:
        by_format = grouped(run.tasks, "edit_format")
        return _write_results(run, {name: rates(tasks) for name, tasks in by_format.items()})

    def summarise(self, run: GradedRun) -> Findings:
        rows = [["format", "language", "tasks", *_NAMES]]

        def figures(tasks: Sequence[GradedTask], *labels: str) -> dict[str, Any]:
            found = rates(tasks)
            if labels:
                cells = (with_interval(rate, ".3f") for rate in found.values())
                rows.append([*labels, str(len(tasks)), *cells])
            return {
                "problems": len(tasks),
                **{name: rate and rate.value for name, rate in found.items()},
                "intervals": {name: [r.low, r.high] for name, r in found.items() if r},
            }

        by_format = {}
        for name, tasks in grouped(run.tasks, "edit_format").items():
            by_format[name] = figures(tasks, name, "all")
            by_format[name]["by_language"] = {
                language: figures(group, name, language)
                for language, group in grouped(tasks, "platform").items()
            }
        by_language = {name: figures(each) for name, each in grouped(run.tasks, "platform").items()}
        suspect = sum(map(_was_suspect, run.tasks))
        cheating = f"suspect: {suspect} of the samples had signs of cheating in an attempt."
        return Findings(
            figures(run.tasks)
            | {"suspect": suspect, "by_format": by_format, "by_language": by_language},
            [Table("Repository editing [95%]", rows, _NOTES + [cheating] * bool(suspect))],
        )

    def compare(self, first: GradedRun, second: GradedRun) -> Findings:
        order = {task.metadata.id: number for number, task in enumerate(second.tasks)}
        ours, theirs = measured(first), measured(second)
        rows, figures = [["", "difference [95%]", "p"]], {}
        for name in (name for name in ours if name in theirs):
            leads = [
                score - theirs[name][order[task.metadata.id]]
                for task, score in zip(first.tasks, ours[name], strict=True)
            ]
            lead = paired_difference(leads, [task.metadata.unit for task in first.tasks])
            rows.append([name, with_interval(lead, "+.4f"), f"{lead.p_value:.3g}"])
            figures[name] = {
                "difference": lead.value,
                "interval": [lead.low, lead.high],
                "p_value": lead.p_value,
            }
        return Findings(figures, [Table("Repository editing", rows)] if figures else [])

    def caveats(self, runs: Sequence[GradedRun]) -> list[str]:
        formats = {" and ".join(grouped(run.tasks, "edit_format")) for run in runs if run.tasks}
        linted = {bool(task.row.get("lint")) for run in runs for task in run.tasks}
        return [
            *[f"The edit formats differ: {'; '.join(sorted(formats))}."] * (len(formats) > 1),
            *["Only some of the runs had --lint, which can raise pass@1."] * (len(linted) > 1),
        ]


def _write_results(
    run: GradedRun, rates: Mapping[str, Mapping[str, Rate | None]]
) -> dict[str, Path]:
    """LiveRepoReflection's results.json files, in a folder named after the run."""
    by_format = {name: _percentages(found) for name, found in rates.items()}
    if not by_format or not all(by_format.values()):
        return {}
    files, ended = RunFiles.beside(run.path), datetime.now()
    folder = files.folder / files.stem
    for name, metrics in by_format.items():
        (folder / "results" / name).mkdir(parents=True, exist_ok=True)
        jsonfile.write_json(folder / "results" / name / "results.json", metrics)
    summary = {
        "test_name": _dataset_name(run),
        "test_history_dir": str(files.folder),
        "test_output_dir": str(folder),
        "test_model_name": run.model,
        "test_start_time": _STARTED.strftime(_TIME),
        "test_end_time": ended.strftime(_TIME),
        "test_total_time": f"{(ended - _STARTED).total_seconds():.2f}",
        "results": by_format,
    }
    jsonfile.write_json(folder / "results.json", summary)
    return {"results": folder / "results.json"}


def _percentages(found: Mapping[str, Rate | None]) -> dict[str, Any]:
    """Percentages to one decimal, with fix_weight made from the rounded ones."""
    names = ("pass@1", "pass_with_feedback", "well_format")
    percents = [round(100 * rate.value, 1) for name in names if (rate := found[name])]
    if len(percents) < len(names):
        return {}
    first, either, well_formed = percents
    fixed = round(100 * (either - first) / either, 1) if either else 0.0
    return {"pass@1": first, "pass@2": either, "well_format": well_formed, "fix_weight": fixed}


def _dataset_name(run: GradedRun) -> str:
    if all(task.metadata.question_id.count("/") == 2 for task in run.tasks):
        return "LiveRepoReflection"  # whose ids alone need a third part
    name = run.manifest.data.name if run.manifest else ""
    return "aider-polyglot-benchmark" if "polyglot" in name else Path(name).name
