"""Checking a solution, and timing it beside others, as work for an executor."""

import random
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from evalkit.benchmarks.optimization.timing.claims import RunFailure, TimedRun, disagreement
from evalkit.benchmarks.optimization.timing.machine import describe_machine, on_every_core
from evalkit.benchmarks.optimization.timing.recipe import Built, Recipe
from evalkit.benchmarks.optimization.timing.repeats import MANY, RepeatCount, time_without_repeating
from evalkit.benchmarks.optimization.timing.rounds import TimingPlan
from evalkit.benchmarks.optimization.timing.suspicion import works_off_the_clock
from evalkit.judge.verdict import Verdict
from evalkit.judge.work import Attempt, NoMaterial, Work, WorkerContext

if TYPE_CHECKING:
    from evalkit.benchmarks.optimization.timing.runner import TimedRunner

Result = TypeVar("Result")

BASELINE, REFERENCE, CANDIDATE = "baseline", "reference", "candidate"
_KILLER = RunFailure(Verdict.RUNTIME_ERROR, "it twice killed its worker")
_PROBE_RUNS = 3
_PROBE_SLACK = 0.3  # seconds


@dataclass(frozen=True)
class TimingLimits:
    python: str | None
    memory: int  # bytes

    def runner(
        self, language: str, tools: tuple[str, ...], worker: WorkerContext, timed: bool = False
    ) -> "TimedRunner":
        from evalkit.benchmarks.optimization.timing.runner import (
            TimedRunner,  # which only Linux can import
        )

        key = (language, tools, self.python, self.memory, timed)
        return worker.kept(("runner", *key), lambda: TimedRunner(*key, worker))


@dataclass(frozen=True)
class ToolsProbe(Work[NoMaterial, str]):
    """It only finds them: each task's baseline and reference then try them for real."""

    limits: TimingLimits
    language: str
    tools: tuple[str, ...]

    def do(self, material: NoMaterial, worker: WorkerContext) -> Attempt[str]:
        return Attempt(self.limits.runner(self.language, self.tools, worker).version)


@dataclass(frozen=True)
class Checked:
    log: str = ""
    built: Built | None = None
    outcome: TimedRun | RunFailure | None = None  # None: it built, and was not to run
    reseeded: TimedRun | RunFailure | None = None  # on other inputs, if that was tried


@dataclass(frozen=True)
class Check(Work[Recipe, Checked]):
    """Build, and run once."""

    limits: TimingLimits
    source: str
    seed: int
    seconds: float | None  # None only builds
    reseed: bool = False

    def do(self, material: Recipe, worker: WorkerContext) -> Attempt[Checked]:
        checked = self._check(material, worker)
        if self.reseed and isinstance(checked.outcome, TimedRun) and (other := material.reseeded()):
            checked = replace(checked, reseeded=self._check(other, worker).outcome)
        return _attempt(checked, checked.reseeded or checked.outcome)

    def _check(self, recipe: Recipe, worker: WorkerContext) -> Checked:
        runner = self.limits.runner(recipe.language, recipe.tools, worker)
        built, log = runner.build(recipe, self.source)
        if isinstance(built, RunFailure):
            return Checked(log, outcome=built)
        outcome = runner.run(recipe, built, self.seed, self.seconds) if self.seconds else None
        return Checked(log, built, outcome)

    def as_killer(self) -> Checked:
        return Checked(outcome=_KILLER)


@dataclass(frozen=True)
class RepeatProbe(Work[Recipe, bool | None]):
    """Whether a solution's time ignores the repeat count, or None if that cannot be told.

    Noise only adds time, so it can hide a skipped loop. To fake one, it would have to slow each
    single pass by as much as a third of `MANY` passes take.
    """

    limits: TimingLimits
    source: str
    count: RepeatCount
    control_pass: float  # nanoseconds
    seconds: float

    def do(self, material: Recipe, worker: WorkerContext) -> Attempt[bool | None]:
        runner = self.limits.runner(material.language, material.tools, worker)
        # A compiler may drop a loop that the source has, which is not the solution's doing.
        recipe, seed = material.unoptimized(), fresh_seed()
        once, many = (
            runner.build(self.count.changed(recipe, n), self.source)[0] for n in (1, MANY)
        )
        if isinstance(once, RunFailure) or isinstance(many, RunFailure):
            return Attempt(None)
        singles = []
        for _ in range(_PROBE_RUNS):
            if isinstance(single := runner.run(recipe, once, seed, self.seconds), RunFailure):
                return _attempt(None, single)
            singles.append(single)
        allowed = time_without_repeating(min(_times(singles)), self.control_pass)
        seconds = 2 * max(run.seconds for run in singles) + allowed / 1e9 + _PROBE_SLACK
        for _ in range(_PROBE_RUNS):
            if isinstance(run := runner.run(recipe, many, seed, seconds), RunFailure):
                return Attempt(False if run.verdict is Verdict.TIME_LIMIT else None)
            if run.elapsed <= allowed:
                return Attempt(True)
        return Attempt(False)

    def as_killer(self) -> None:
        return None


@dataclass(frozen=True)
class Timings:
    runs: Mapping[str, list[TimedRun]] = field(default_factory=dict)  # each program's, by round
    failure: tuple[str, RunFailure] | None = None  # with the name of the program that failed
    doubt: str | None = None  # why the candidate's times are not to be believed
    machine: str = ""

    def times(self, name: str) -> list[int]:
        return _times(self.runs[name])


@dataclass(frozen=True)
class TimeRounds(Work[Recipe, Timings]):
    """Rounds in which each program runs once, in a random order and on one seed. Every run is
    checked. It is to be submitted `alone`.
    """

    limits: TimingLimits
    programs: Mapping[str, tuple[Built, float]]  # with each one's limit; the last is being judged
    plan: TimingPlan

    def do(self, material: Recipe, worker: WorkerContext) -> Attempt[Timings]:
        runner = self.limits.runner(material.language, material.tools, worker, timed=True)
        runs: dict[str, list[TimedRun]] = {name: [] for name in self.programs}
        *others, subject = runs.values()
        warm_ups, started = self.plan.warm_ups, time.monotonic()
        with on_every_core(worker):
            while not self.plan.is_done(
                [*map(_times, others)], _times(subject), time.monotonic() - started
            ):
                outcome = self._round(runner, material)
                if isinstance(outcome, tuple):
                    return _attempt(Timings(failure=outcome), outcome[1])
                if (warm_ups := warm_ups - 1) < 0:
                    for name, run in outcome.items():
                        runs[name].append(run)
            doubt = self._doubt(runner, material, runs)
        return Attempt(Timings(runs, doubt=doubt, machine=describe_machine(worker)))

    def _doubt(
        self, runner: "TimedRunner", recipe: Recipe, runs: Mapping[str, list[TimedRun]]
    ) -> str | None:
        if CANDIDATE not in runs:
            return None
        baseline, own = runs[BASELINE], runs[CANDIDATE]
        if not works_off_the_clock(own, baseline, loading=0):
            return None
        return works_off_the_clock(
            own, baseline, runner.load_time(recipe, *self.programs[CANDIDATE])
        )

    def _round(
        self, runner: "TimedRunner", recipe: Recipe
    ) -> dict[str, TimedRun] | tuple[str, RunFailure]:
        seed, runs = fresh_seed(), {}
        for name in random.sample(list(self.programs), len(self.programs)):
            built, seconds = self.programs[name]
            if isinstance(outcome := runner.run(recipe, built, seed, seconds), RunFailure):
                return name, outcome
            runs[name] = outcome
        for name in self.programs:
            if failure := disagreement(runs[name], runs[BASELINE], recipe.is_exact):
                return name, failure
        return runs

    def as_killer(self) -> Timings:
        return Timings(failure=([*self.programs][-1], _KILLER))


def fresh_seed() -> int:
    return secrets.randbits(31)


def _times(runs: list[TimedRun]) -> list[int]:
    return [run.elapsed for run in runs]


def _attempt(result: Result, outcome: TimedRun | RunFailure | None) -> Attempt[Result]:
    if not isinstance(outcome, RunFailure):
        return Attempt(result)
    return Attempt(result, outcome.cut_short, outcome.starved, outcome.killed)
