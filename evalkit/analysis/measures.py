"""The rates that a scenario has besides pass@k.

A scenario adds an entry here. `score` and the report then show each of its measures with an
interval, under every filter, and neither needs to know the scenario.
"""

from collections.abc import Callable, Mapping
from statistics import fmean

from evalkit.results.graded import GradedRun, GradedTask

Measure = Callable[[GradedTask], float | None]  # from 0 to 1; None where the row cannot say


def _passed_unchanged(task: GradedTask) -> float | None:
    """Self-repair carries a passing program over, so this is pass@1 before the repair."""
    originals = task.texts("original_code_list")
    if None in originals:
        return None
    samples = zip(task.passed, task.answers, originals, strict=True)
    return fmean(passed and answer == original for passed, answer, original in samples)


def _repaired(task: GradedTask) -> float | None:
    unchanged = _passed_unchanged(task)
    return None if unchanged is None else task.rate - unchanged


MEASURES: dict[str, Mapping[str, Measure]] = {
    "selfrepair": {"passed unchanged": _passed_unchanged, "repaired": _repaired},
}


def measured(run: GradedRun) -> dict[str, list[float]]:
    """Each task's score, for the measures that every task has."""
    found = {}
    for name, measure in MEASURES.get(run.scenario, {}).items():
        scores = [score for score in map(measure, run.tasks) if score is not None]
        if scores and len(scores) == len(run.tasks):
            found[name] = scores
    return found
