"""Times whole commands in turns, so that a drift in the machine's speed touches them all alike."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    seconds: float
    busy_cores: float
    verdicts: dict[tuple[str, int], bool]

    def differences(self, other: "Timing") -> set[tuple[str, int]]:
        return {each for each, passed in self.verdicts.items() if other.verdicts[each] != passed}


Contender = Callable[[Path], Timing]  # given the round's folder


def busy_seconds() -> float:
    """Of the whole machine, which must be otherwise idle."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def timed(command: list[object], folder: Path, cache: Path) -> Timing:
    """`command` writes an `_eval_all.json` file in `folder`."""
    environment = os.environ | {"EVALKIT_CACHE_DIR": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    started, busy = time.perf_counter(), busy_seconds()
    done = subprocess.run(
        [sys.executable, *map(str, command)], env=environment, capture_output=True
    )
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr.decode()[-2000:])
    rows = json.loads(next(folder.glob("*_eval_all.json")).read_text())
    verdicts = {(r["question_id"], n): v for r in rows for n, v in enumerate(r["graded_list"])}
    return Timing(seconds, (busy_seconds() - busy) / seconds, verdicts)


def in_turns(contenders: Mapping[str, Contender], rounds: int) -> dict[str, list[Timing]]:
    timings: dict[str, list[Timing]] = {name: [] for name in contenders}
    for number in range(1, rounds + 1):
        with tempfile.TemporaryDirectory() as folder:
            for name, run in contenders.items():
                timings[name].append(timing := run(Path(folder)))
                print(f"round {number}, {name}: {timing.seconds:.1f} s", file=sys.stderr)
    return timings


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The median, and the range."""
    ordered = sorted(values)
    low, middle, high = ordered[0], statistics.median(ordered), ordered[-1]
    return f"{middle:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


def compared(ours: list[Timing], theirs: list[Timing]) -> str:
    """Each ratio is taken within one round."""
    pairs = list(zip(ours, theirs, strict=True))
    ratios = spread(other.seconds / own.seconds for own, other in pairs)
    differing = sorted({sample for own, other in pairs for sample in own.differences(other)})
    return f"{ratios} times as fast; verdicts that ever differ: {differing or 'none'}"
