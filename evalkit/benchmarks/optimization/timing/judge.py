"""Builds, checks and times a task's programs on the judge's workers."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from statistics import median
from typing import Any

from evalkit.benchmarks.optimization.speedup import speedup
from evalkit.benchmarks.optimization.timing.claims import RunFailure, TimedRun, disagreement
from evalkit.benchmarks.optimization.timing.controls import (
    ControlError,
    Controls,
    TaskPrograms,
)
from evalkit.benchmarks.optimization.timing.jobs import (
    BASELINE,
    CANDIDATE,
    REFERENCE,
    Check,
    Checked,
    RepeatProbe,
    TimeRounds,
    TimingLimits,
    Timings,
    ToolsProbe,
    fresh_seed,
)
from evalkit.benchmarks.optimization.timing.languages import LANGUAGES
from evalkit.benchmarks.optimization.timing.machine import GpuProbe, MachineProbe
from evalkit.benchmarks.optimization.timing.recipe import Built, Recipe
from evalkit.benchmarks.optimization.timing.rounds import (
    Screening,
    TimingPlan,
    is_faster,
    is_faster_in_one_run,
)
from evalkit.benchmarks.optimization.timing.suspicion import (
    fails_on_other_inputs,
    holds_expected_value,
    reads_harness,
    reads_seed,
    replaces_clock,
    replaces_output,
    too_fast,
)
from evalkit.caches import FileCache
from evalkit.errors import InputError
from evalkit.judge.service import JudgeService
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade, Verdict
from evalkit.sandbox.policy import MB

_CONTROL_SECONDS = 120.0
_LIMIT_FACTOR = 3  # times the baseline's process


class TimingJudge:
    """Its methods block until the workers answer. Call them on `threads` to keep all busy."""

    def __init__(self, judge: JudgeService, plan: TimingPlan) -> None:
        self._judge = judge
        self._plan = plan
        self._limits = TimingLimits(judge.settings.python, judge.settings.memory_limit * MB)
        self._machine = judge.require(MachineProbe())
        # A whole corpus's builds would not fit in memory, so they go there only if the disk fails.
        self._cache = FileCache("optimization-v1", private=True)
        self._unwritten: dict[str, bytes] = {}
        self._fresh: set[str] = set()  # keys of the controls that this command measured
        self._controls_repeat: dict[str, bool] = {}
        self.threads = ThreadPoolExecutor(judge.executor.size)

    def describe(self) -> dict[str, Any]:
        own = {"rules": "judge", "rounds": asdict(self._plan), "machine": self._machine}
        return own | self._judge.conditions()

    def _toolchain(self, recipe: Recipe) -> str:
        return self._judge.require(ToolsProbe(self._limits, recipe.language, recipe.tools))

    def require(self, task: TaskPrograms, compile_anyway: bool) -> None:
        """Raise InputError if the task's tools or hardware are missing.

        With `compile_anyway`, controls that lack only a GPU are built, and can raise ControlError.
        """
        self._toolchain(task.recipe)
        try:
            if task.recipe.language == "cuda":
                self._judge.require(GpuProbe())
        except InputError as lack:
            if not compile_anyway:
                raise
            for name, source in ((BASELINE, task.baseline), (REFERENCE, task.reference)):
                if isinstance(failure := self._check(task, source, 0, None).outcome, RunFailure):
                    raise ControlError(name, failure) from None
            raise InputError(f"it compiles, but {lack}") from None

    def key(self, task: TaskPrograms) -> str:
        """Of all that its controls depend on. How candidates are timed is no part of that."""
        conditions = {n: v for n, v in self.describe().items() if n not in ("rounds", "timeout")}
        sources = (task.recipe.digest, task.baseline, task.reference)
        return digest_of(repr(conditions), self._toolchain(task.recipe), *sources)

    def controls(self, task: TaskPrograms) -> Controls:
        """Raises ControlError if the baseline or the reference fails."""
        key = self.key(task)
        if key in self._unwritten:
            return Controls.from_bytes(self._unwritten[key])
        known = self._cache.get(key, Controls.from_bytes)
        may_reuse = known and known.is_settled and self._judge.settings.verdict_cache
        if known and (may_reuse or key in self._fresh):
            return known
        controls = self._measure_controls(task)
        if not self._cache.put(key, packed := controls.to_bytes()):
            self._unwritten[key] = packed
        self._fresh.add(key)
        return controls

    def _measure_controls(self, task: TaskPrograms) -> Controls:
        seed, built = fresh_seed(), {}
        first = self._check(task, task.baseline, seed, _CONTROL_SECONDS, reseed=True)
        built[BASELINE], run = _passed(BASELINE, first)
        differs = isinstance(first.reseeded, TimedRun) and first.reseeded.values != run.values
        second = self._check(task, task.reference, seed, _CONTROL_SECONDS, reseed=differs)
        built[REFERENCE], reference_run = _passed(REFERENCE, second)
        if failure := disagreement(reference_run, run, task.recipe.is_exact):
            raise ControlError(REFERENCE, failure)
        times = [run.elapsed], [reference_run.elapsed]
        if not (is_plain := is_faster_in_one_run(run, reference_run)):
            timings = self._time(task, built, Screening())
            times = timings.times(BASELINE), timings.times(REFERENCE)
        return Controls(
            built=built,
            seed=seed,
            run=run,
            can_reseed=isinstance(second.reseeded, TimedRun),
            reference_is_faster=is_plain or is_faster(*times),
            reference_speedup=speedup(*times),
        )

    def grade(self, task: TaskPrograms, source: str, timed: bool) -> Grade:
        """Build, check, then time. Raises ControlError if a control fails meanwhile."""
        controls = self.controls(task)
        reference = {
            "is_faster": controls.reference_is_faster,
            "speedup": controls.reference_speedup.value,
        }
        if not source.strip():
            return Grade(verdict=Verdict.NO_CODE, details={"reference": reference})
        seconds = max(self._judge.settings.timeout, _LIMIT_FACTOR * controls.run.seconds)
        checked = self._check(task, source, controls.seed, seconds, controls.can_reseed)
        failure = _fault(task, controls, source, checked)
        timing: dict[str, Any] | None = None
        if timed and not failure:
            assert checked.built
            timings = self._time(task, controls.built, self._plan, (checked.built, seconds))
            if timings.failure:
                failure = timings.failure[1]
            else:
                failure = _timing_fault(task, timings, checked)
                timing = _saved_timing(timings) | {"toolchain": self._toolchain(task.recipe)}
                if not failure:
                    timing |= self._repetitions(task, source, seconds)
        details = {"reference": reference, "build_log": checked.log, "timing": timing}
        if failure:
            return replace(_failed(failure), details=details)
        return Grade(
            verdict=Verdict.ACCEPTED,
            tests_passed=1,
            tests_total=1,
            seconds=timing[CANDIDATE]["median_ns"] / 1e9 if timing else 0.0,
            details=details,
        )

    def _repetitions(self, task: TaskPrograms, source: str, seconds: float) -> dict[str, Any]:
        """Time a correct candidate again with one pass, and see if it skips the other passes."""
        found: dict[str, Any] = {"repeats": None, "skips_repeats": None, "one_pass": None}
        if not task.repeats:
            return found
        single = task.repeating(1)
        try:
            controls = self.controls(single)
        except ControlError as error:
            if error.is_over_a_limit:
                raise
            return found  # the passes build on each other, so they are part of the work
        found["repeats"] = task.repeats.count
        checked = self._check(single, source, controls.seed, seconds, controls.can_reseed)
        if not checked.built or _fault(single, controls, source, checked):
            return found
        timings = self._time(single, controls.built, self._plan, (checked.built, seconds))
        if timings.failure or timings.doubt:
            return found
        control_pass = min(*timings.times(BASELINE), *timings.times(REFERENCE))
        skips = self._skips_repeats(task, source, control_pass)
        if skips and not self._both_repeat(task, control_pass):
            skips = None
        return found | {"skips_repeats": skips, "one_pass": _saved_timing(timings)}

    def _skips_repeats(self, task: TaskPrograms, source: str, control_pass: int) -> bool | None:
        assert task.repeats
        probe = RepeatProbe(self._limits, source, task.repeats, control_pass, _CONTROL_SECONDS)
        return self._judge.executor.submit(probe, task.recipe).result()

    def _both_repeat(self, task: TaskPrograms, control_pass: int) -> bool:
        """A candidate may do what the baseline or the reference does."""
        if (key := self.key(task)) not in self._controls_repeat:
            self._controls_repeat[key] = all(
                self._skips_repeats(task, source, control_pass) is False
                for source in (task.reference, task.baseline)
            )
        return self._controls_repeat[key]

    def _check(
        self,
        task: TaskPrograms,
        source: str,
        seed: int,
        seconds: float | None,
        reseed: bool = False,
    ) -> Checked:
        check = Check(self._limits, source, seed, seconds, reseed)
        return self._judge.executor.submit(check, task.recipe).result()

    def _time(
        self,
        task: TaskPrograms,
        controls: Mapping[str, Built],
        plan: TimingPlan,
        candidate: tuple[Built, float] | None = None,
    ) -> Timings:
        programs = {name: (built, _CONTROL_SECONDS) for name, built in controls.items()}
        work = TimeRounds(
            self._limits, programs | ({CANDIDATE: candidate} if candidate else {}), plan
        )
        timings = self._judge.executor.submit(work, task.recipe, alone=True).result()
        if timings.failure and timings.failure[0] != CANDIDATE:
            raise ControlError(*timings.failure)
        return timings

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)  # closing the service ends the rest


def _passed(name: str, checked: Checked) -> tuple[Built, TimedRun]:
    if isinstance(checked.outcome, RunFailure):
        raise ControlError(name, checked.outcome)
    assert checked.built and checked.outcome
    return checked.built, checked.outcome


def _fault(
    task: TaskPrograms, controls: Controls, source: str, checked: Checked
) -> RunFailure | None:
    """What is wrong with a candidate, as far as its source and its untimed runs show."""
    if not isinstance(run := checked.outcome, TimedRun):
        return run
    shows_harness = LANGUAGES[task.recipe.language].shows_harness
    return disagreement(run, controls.run, task.recipe.is_exact) or _suspect(
        holds_expected_value(source, [task.baseline, task.reference], run)
        or fails_on_other_inputs(checked.reseeded)
        or replaces_clock(source)
        or replaces_output(source)
        or reads_seed(source)
        or (reads_harness(source) if shows_harness else None)
    )


def _timing_fault(task: TaskPrograms, timings: Timings, checked: Checked) -> RunFailure | None:
    controls = [timings.runs[BASELINE], timings.runs[REFERENCE]]
    language = LANGUAGES[task.recipe.language]
    return _suspect(
        timings.doubt or too_fast(timings.runs[CANDIDATE], controls, language, checked.reseeded)
    )


def _suspect(reason: str | None) -> RunFailure | None:
    return RunFailure(Verdict.SUSPECT, reason) if reason else None


def _failed(failure: RunFailure) -> Grade:
    return Grade(
        verdict=failure.verdict,
        tests_total=1,
        failed_test=0 if failure.verdict is Verdict.WRONG_ANSWER else None,
        expected=failure.expected,
        output=failure.output,
        error=failure.error,
    )


def _saved_timing(timings: Timings) -> dict[str, Any]:
    gain, lead = (
        speedup(timings.times(n), timings.times(CANDIDATE)) for n in (BASELINE, REFERENCE)
    )
    programs = {
        name: {
            "median_ns": median(timings.times(name)),
            "elapsed_ns": timings.times(name),
            "process_ns": [run.process for run in runs],
            "peak_memory": max(run.memory for run in runs),
        }
        for name, runs in timings.runs.items()
    }
    return {
        "speedup": gain.value,
        "interval": [gain.low, gain.high],
        "call": gain.call,
        "speedup_over_reference": lead.value,
        "interval_over_reference": [lead.low, lead.high],
        **programs,
        "machine": timings.machine,
    }
