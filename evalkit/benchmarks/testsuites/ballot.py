"""How solutions are counted when they disagree about a test."""

from collections.abc import Iterable
from functools import lru_cache

from evalkit.data.contests.solved import KnownSolution
from evalkit.judge.suite import digest_of
from evalkit.source_code.sameness import essence

LEAST_TO_OUTVOTE = 2  # solutions, whatever the quorum

_READ_AS = {"c": "cpp", "python2": "python"}


@lru_cache(maxsize=4096)
def family(solution: KnownSolution) -> str:
    """Equal for copies of one program, which share one vote."""
    language = _READ_AS.get(solution.language, solution.language)
    return digest_of(ascii(essence(language, {"": solution.program})))


def votes(solutions: Iterable[KnownSolution]) -> int:
    return len({*map(family, solutions)})


def is_known_right(solution: KnownSolution) -> bool:
    return bool(solution.is_right) and not solution.is_presumed
