"""What a harness printed, checked from outside: the solution shares its process and its stdout."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from evalkit.benchmarks.optimization.timing.recipe import TIME_KEY
from evalkit.judge.verdict import Verdict, clip

_LOOSE = 0.02  # wider than any harness's tolerance
_CLOCK_SLACK = 2_000_000  # nanoseconds
_LONGEST_LINE = 4096  # characters before its time
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class RunFailure:
    verdict: Verdict
    error: str
    expected: str = ""
    output: str = ""
    # As in `Attempt`: reasons to think that the machine was to blame.
    cut_short: bool = False
    starved: bool = False
    killed: bool = False


@dataclass(frozen=True, kw_only=True)
class TimedRun:
    """One run that the harness passed. Times are in nanoseconds."""

    elapsed: int  # by the harness's clock, of the solution alone
    process: int  # by ours, from before the process started until it had ended
    seconds: float  # as the sandbox charges them
    memory: int
    values: Mapping[str, Any] = field(default_factory=dict)  # the rest of the harness's line

    @property
    def expected(self) -> dict[str, Any]:
        """A harness that leaves the comparison to evalkit prints only the actual values."""
        return _named(self.values, "expected_") or _named(self.values, "actual_")


def _named(values: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name.startswith(prefix)}


def harness_line(stdout: bytes, seal: str) -> dict[str, Any] | None:
    """Whatever else the solution printed is passed over, unless that too reports a time."""
    text = stdout.decode(errors="replace")
    if len(times := _times_in(text, seal)) != 1:
        return None
    start, earliest = times[0], max(0, times[0] - _LONGEST_LINE)
    while (start := text.rfind("{", earliest, start)) >= 0:
        with suppress(ValueError, RecursionError):
            line: dict[str, Any] = _DECODER.raw_decode(text, start)[0]
            if seal in line:
                return line
    return None


def _times_in(text: str, seal: str) -> list[int]:
    return [found.start() for found in re.finditer(rf'"({seal}|{TIME_KEY})"\s*:', text)]


def rejection(line: Mapping[str, Any]) -> RunFailure:
    def fields(prefix: str) -> str:
        return clip(", ".join(map(str, _named(line, prefix).values())))

    return RunFailure(
        Verdict.WRONG_ANSWER,
        "the harness rejected its result",
        fields("expected_"),
        fields("actual_"),
    )


def read_claim(
    stdout: bytes, seal: str, process: int, seconds: float, memory: int
) -> TimedRun | RunFailure:
    """For a process that ended well. Only the harness knows `seal`, the key of its time."""
    if not _times_in(stdout.decode(errors="replace"), seal):
        fault = "it exited before the harness had reported"
        return RunFailure(Verdict.RUNTIME_ERROR, fault, output=clip(stdout))
    if not (line := harness_line(stdout, seal)):
        fault = "the output is not the harness's one line"
        return RunFailure(Verdict.WRONG_ANSWER, fault, output=clip(stdout))
    # With a result and no expected one, it is for `disagreement` to judge.
    is_unjudged = bool(_named(line, "actual_")) and not _named(line, "expected_")
    if line.pop("ok", is_unjudged) is not True:
        return rejection(line)
    elapsed = line.pop(seal)
    # A harness may count CPU time, of which threads use more than passes.
    if type(elapsed) is not int or not 0 <= elapsed <= max(process, seconds * 1e9) + _CLOCK_SLACK:
        fault = f"it reported {clip(repr(elapsed))} ns, but its process took {process} ns"
        return RunFailure(Verdict.WRONG_ANSWER, fault)
    return TimedRun(
        elapsed=max(elapsed, 1), process=process, seconds=seconds, memory=memory, values=line
    )


def disagreement(run: TimedRun, baseline: TimedRun, is_exact: bool) -> RunFailure | None:
    """The two had the same inputs. Fields such as a compressed size may rightly differ."""
    for name, wanted in baseline.values.items():
        given = run.values.get(name)
        is_close = not is_exact and name.startswith("actual_") and _is_close(given, wanted)
        if name.startswith(("expected_", "actual_")) and given != wanted and not is_close:
            fault = f"its {name} is not the baseline's"
            return RunFailure(Verdict.WRONG_ANSWER, fault, clip(str(wanted)), clip(str(given)))
    return None


def _is_close(given: Any, wanted: Any) -> bool:
    if not all(type(each) in (int, float) and abs(each) < 1e300 for each in (given, wanted)):
        return False
    return bool(abs(given - wanted) <= _LOOSE * max(1, abs(wanted)))
