"""How often a model's code is correct, and how much faster it is then."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat

from evalkit.analysis.metrics import Findings, Measure, Metrics
from evalkit.analysis.tables import Table, with_interval
from evalkit.benchmarks.optimization.paper import RATES, PaperSample, paper_rates
from evalkit.benchmarks.optimization.speedup import Call, Speedup, geometric_mean
from evalkit.data.fields import validate
from evalkit.judge.verdict import Verdict
from evalkit.rates import mean_rate
from evalkit.results.graded import GradedRun, GradedTask

_TIE = 0.95  # of the reference's speed. Held to 1, the reference itself would miss half the time
_MOST_NAMED = 5
_ONE_PASS_NOTE = (
    "With the harness's repeat count set to 1, so that skipping the repetitions earns nothing. "
    "The last column counts the correct samples that skip them."
)


class _FiniteNumbers(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _ProgramTiming(_FiniteNumbers):
    median_ns: PositiveFloat


class _Timing(_FiniteNumbers):
    speedup: PositiveFloat
    call: Call
    speedup_over_reference: PositiveFloat
    baseline: _ProgramTiming
    reference: _ProgramTiming
    candidate: _ProgramTiming
    machine: str = ""

    @property
    def gap_closed(self) -> float:
        gain = self.baseline.median_ns - self.candidate.median_ns
        gap = self.baseline.median_ns - self.reference.median_ns
        return min(1, max(0, gain / gap)) if gap > 0 else float(self.call == "faster")


class _SampleTiming(_Timing):
    repeats: int | None = None  # absent, and not null, in results from before it was measured
    skips_repeats: bool | None = None
    one_pass: _Timing | None = None


class _Reference(_FiniteNumbers):
    is_faster: bool
    speedup: PositiveFloat | None = None


class _TimingRow(_FiniteNumbers):
    reference: _Reference
    timing_list: list[_SampleTiming | None]


class _StoredTimes(_FiniteNumbers):
    baseline: NonNegativeFloat | None
    reference: NonNegativeFloat | None
    candidate: NonNegativeFloat | None


@dataclass(frozen=True)
class _Timed:
    task: GradedTask
    has_gap: bool  # its reference is faster than its baseline
    timings: Sequence[_Timing]  # of the correct samples, so of no suspect one
    one_pass: Sequence[_Timing] | None  # of those that are correct with one pass too, if measured
    skips: int  # how many of them skip the repetitions

    def mean(self, score: Callable[[_Timing], float]) -> float:
        """Every other sample scores 0."""
        return sum(map(score, self.timings)) / len(self.task.passed)


def _timed(task: GradedTask) -> _Timed | None:
    if "timing_list" not in task.row:
        return None
    row = validate(_TimingRow, dict(task.row), _place(task))
    timings = [t for passed, t in zip(task.passed, row.timing_list, strict=False) if passed and t]
    one_pass = [single for t in timings if (single := t.one_pass if t.repeats else t)]
    is_measured = all("repeats" in t.model_fields_set for t in timings)
    skips = sum(bool(t.skips_repeats) for t in timings)
    return _Timed(task, row.reference.is_faster, timings, one_pass if is_measured else None, skips)


def _place(task: GradedTask) -> str:
    return f'the result for "{task.metadata.id}"'


def _paper_samples(task: GradedTask) -> Iterator[PaperSample]:
    weight = 1 / len(task.passed)
    if "stored_ns" in task.row:
        yield PaperSample(1, **dict(validate(_StoredTimes, task.row["stored_ns"], _place(task))))
    elif "timing_list" in task.row:
        row = validate(_TimingRow, dict(task.row), _place(task))
        for grade, t in zip(task.grades, row.timing_list, strict=False):
            if grade.passed and t:
                programs = (t.baseline, t.reference, t.candidate)
                yield PaperSample(weight, *(each.median_ns for each in programs))
            elif grade.verdict is Verdict.NO_CODE:
                yield PaperSample(weight, None, None, None)
            else:  # it was not timed, so the controls' own timing says whether b > r
                gain = row.reference.speedup or 1 + row.reference.is_faster
                yield PaperSample(weight, gain, 1, None)


_RATES: dict[str, Callable[[_Timed], float | None]] = {
    "CRR": lambda each: each.task.rate,
    "FBR": lambda each: each.mean(lambda t: t.call == "faster"),
    "RBR": lambda each: each.mean(lambda t: t.speedup_over_reference >= _TIE),
    "CGRE": lambda each: each.mean(lambda t: t.gap_closed) if each.has_gap else None,
    "CGRE>=0.8": lambda each: each.mean(lambda t: t.gap_closed >= 0.8) if each.has_gap else None,
}


def _measure(name: str) -> Measure:
    return lambda task: _RATES[name](each) if (each := _timed(task)) else None


def _log_speedups(tasks: Sequence[_Timed]) -> dict[str, float]:
    solved = (each for each in tasks if each.timings)
    return {e.task.metadata.id: fmean(math.log(t.speedup) for t in e.timings) for e in solved}


def _mean_speedup(tasks: Sequence[_Timed], logs: Mapping[str, float]) -> Speedup | None:
    metadata = [each.task.metadata for each in tasks if each.task.metadata.id in logs]
    ratios = [math.exp(logs[each.id]) for each in metadata]
    return geometric_mean(ratios, [each.unit for each in metadata]) if metadata else None


def _bounds(mean: Speedup | None) -> list[float] | None:
    return [mean.low, mean.high] if mean and mean.low else None


def _times(mean: Speedup | None) -> str:
    interval = f" [{mean.low:.2f}, {mean.high:.2f}]" if mean and mean.low else ""
    return f"{mean.value:.2f}x{interval}" if mean else "-"


def _speed(tasks: Sequence[_Timed]) -> tuple[dict[str, Any], list[str]]:
    """For programs, and for people."""
    rates = {}
    for name, score in _RATES.items():
        scored = [(s, each.task.metadata.unit) for each in tasks if (s := score(each)) is not None]
        rates[name] = mean_rate(*zip(*scored, strict=True)) if scored else None
    mean = _mean_speedup(tasks, _log_speedups(tasks))
    intervals = {name: [rate.low, rate.high] for name, rate in rates.items() if rate}
    figures = {
        **{name: rate and rate.value for name, rate in rates.items()},
        "speedup": mean and mean.value,
        "intervals": intervals | {"speedup": _bounds(mean)},
    }
    cells = [with_interval(rate, ".2f") for name, rate in rates.items() if name.isalpha()]
    return figures, [*cells, _times(mean)]


@dataclass(frozen=True)
class _Group:
    """The figures of some tasks, and their line in each table."""

    figures: dict[str, Any]
    speed: list[str]
    one_pass: list[str]


def _group(tasks: Sequence[_Timed]) -> _Group:
    figures, cells = _speed(tasks)
    suspect = sum(g.verdict is Verdict.SUSPECT for each in tasks for g in each.task.grades)
    figures |= {"tasks": len(tasks), "suspect": suspect, "skips_repeats": None, "one_pass": None}
    speed = [str(len(tasks)), *cells, str(suspect)]
    if any(each.one_pass is None for each in tasks):
        return _Group(figures, speed, ["-"] * len(cells))
    single, cells = _speed([replace(each, timings=each.one_pass or ()) for each in tasks])
    del single["CRR"], single["intervals"]["CRR"]
    figures |= {"skips_repeats": (skips := sum(each.skips for each in tasks)), "one_pass": single}
    return _Group(figures, speed, [*cells[1:], str(skips)])


def _as_in_the_paper(run: GradedRun) -> Findings:
    if not (samples := [each for task in run.tasks for each in _paper_samples(task)]):
        return Findings()
    rates = paper_rates(samples)
    cells = ["-" if rate is None else f"{100 * rate:.2f}" for rate in rates.values()]
    rows = [["tasks", *RATES], [str(len(run.tasks)), *cells]]
    note = "Any lower median counts as faster. RBR and CGRE leave out the samples with no code."
    return Findings({"paper": rates}, [Table("As the paper defines them, in %", rows, [note])])


def _all_timed(run: GradedRun) -> list[_Timed]:
    return [each for each in map(_timed, run.tasks) if each]


def _machines(run: GradedRun) -> list[str]:
    return sorted({t.machine for each in _all_timed(run) for t in each.timings if t.machine})


class OptimizationMetrics(Metrics):
    measures: ClassVar = {name: _measure(name) for name in ("FBR", "RBR", "CGRE")}

    def summarise(self, run: GradedRun) -> Findings:
        paper = _as_in_the_paper(run)
        if not (tasks := _all_timed(run)):
            return paper
        groups: dict[str, list[_Timed]] = {}
        for each in tasks:
            groups.setdefault(each.task.metadata.platform or "unknown", []).append(each)
        whole = _group(tasks)
        parts = {language: _group(groups[language]) for language in sorted(groups)}
        lines = [("all", whole), *parts.items()]
        flagged = [each.task.metadata.id for each in tasks if not each.has_gap]
        notes = [
            "CRR: correct. FBR: and shown to be faster than the baseline. RBR: and as fast as the "
            "reference. CGRE: the share of the gap between the two that is closed.",
            "The speed-up is the geometric mean over the tasks with a correct answer.",
        ]
        if flagged:
            named = ", ".join(flagged[:_MOST_NAMED]) + ", ..." * (len(flagged) > _MOST_NAMED)
            notes.append(f"CGRE leaves out {len(flagged)} whose reference is not faster: {named}")
        if machines := _machines(run):
            notes.append(f"Timed on {'; and on '.join(machines)}.")
        heading = ["language", "tasks", "CRR", "FBR", "RBR", "CGRE", "speed-up", "suspect"]
        rows = [heading, *([name, *group.speed] for name, group in lines)]
        tables = [Table("Speed, with 95% intervals", rows, notes)]
        if any(each.one_pass not in (None, each.timings) for each in tasks):
            heading = ["language", "FBR", "RBR", "CGRE", "speed-up", "skip repeats"]
            rows = [heading, *([name, *group.one_pass] for name, group in lines)]
            tables.append(Table("Speed of one pass", rows, [_ONE_PASS_NOTE]))
        figures = {
            **{name: value for name, value in whole.figures.items() if name != "tasks"},
            "by_language": {name: part.figures for name, part in parts.items()},
            "reference_not_faster": flagged,
            "machines": machines,
        }
        return Findings(figures | paper.figures, tables + paper.tables)

    def compare(self, first: GradedRun, second: GradedRun) -> Findings:
        tasks = _all_timed(first)
        ours, theirs = _log_speedups(tasks), _log_speedups(_all_timed(second))
        leads = {name: ours[name] - theirs[name] for name in ours.keys() & theirs.keys()}
        if not (ratio := _mean_speedup(tasks, leads)):
            return Findings()
        figures = {"tasks": len(leads), "ratio": ratio.value, "interval": _bounds(ratio)}
        rows = [
            ["correct in both", "A's speed-up over B's [95%]"],
            [str(len(leads)), _times(ratio)],
        ]
        return Findings({"speedup": figures}, [Table("Speed", rows)])

    def caveats(self, runs: Sequence[GradedRun]) -> list[str]:
        machines = {run.name: _machines(run) for run in runs}
        if len(set().union(*machines.values())) < 2:
            return []
        sides = "; ".join(f"{name} on {' and '.join(on)}" for name, on in machines.items() if on)
        return [f"speed-ups do not carry over between machines, and these were timed so: {sides}"]
