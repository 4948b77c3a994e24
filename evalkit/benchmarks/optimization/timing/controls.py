"""A task's controls: its baseline and its reference, against which candidates are measured."""

import gzip
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace

from evalkit.benchmarks.optimization.speedup import Speedup
from evalkit.benchmarks.optimization.timing.claims import RunFailure, TimedRun
from evalkit.benchmarks.optimization.timing.recipe import Built, Recipe
from evalkit.benchmarks.optimization.timing.repeats import RepeatCount
from evalkit.errors import JudgeError
from evalkit.judge.verdict import Verdict

_HIDDEN_GAIN = 1.1  # the least speed-up that is worth measuring again for


@dataclass(frozen=True)
class TaskPrograms:
    """The sources of a task's controls, and how to build and run any solution."""

    recipe: Recipe
    baseline: str
    reference: str
    repeats: RepeatCount | None = None

    def repeating(self, count: int) -> "TaskPrograms":
        """The same task, with a harness that asks for `count` repetitions."""
        assert self.repeats
        return replace(self, recipe=self.repeats.changed(self.recipe, count), repeats=None)


@dataclass(frozen=True, kw_only=True)
class Controls:
    """Both programs, built and checked."""

    built: Mapping[str, Built]  # the baseline's, then the reference's
    seed: int
    run: TimedRun  # the baseline's, on that seed
    can_reseed: bool  # both also pass on other inputs, with another result
    reference_is_faster: bool
    reference_speedup: Speedup

    @property
    def is_settled(self) -> bool:
        """Otherwise noise may have hidden a gain, which a later command should look for again."""
        return self.reference_is_faster or self.reference_speedup.high < _HIDDEN_GAIN

    def to_bytes(self) -> bytes:
        return gzip.compress(pickle.dumps(self), compresslevel=1)

    @staticmethod
    def from_bytes(data: bytes) -> "Controls":
        controls: Controls = pickle.loads(gzip.decompress(data))
        return controls


class ControlError(JudgeError):
    def __init__(self, name: str, failure: RunFailure) -> None:
        said = " ".join(failure.error.split())[:200]
        super().__init__(f"its {name} fails: {failure.verdict} {said}".strip())
        self.is_over_a_limit = failure.verdict in (Verdict.TIME_LIMIT, Verdict.MEMORY_LIMIT)
