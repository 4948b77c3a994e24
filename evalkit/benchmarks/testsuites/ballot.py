"""How solutions are counted when they disagree about a test."""

import re
from collections.abc import Iterable
from functools import lru_cache

from evalkit.data.contests.solved import KnownSolution
from evalkit.judge.suite import digest_of

LEAST_TO_OUTVOTE = 2  # solutions, whatever the quorum

_STRING = r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
_PYTHON_COMMENT = re.compile(rf"""^\s*(?s:\"\"\".*?\"\"\"|'''.*?''')|{_STRING}|#.*""", re.MULTILINE)
_C_COMMENT = re.compile(rf"{_STRING}|//.*|/\*(?s:.*?)\*/")


@lru_cache(maxsize=4096)
def family(solution: KnownSolution) -> str:
    """Equal for copies that differ only in comments, layout and names. They share one vote."""
    comment = _PYTHON_COMMENT if solution.language.startswith("python") else _C_COMMENT
    code = comment.sub(lambda found: found[1] or " ", solution.program)
    names: dict[str, str] = {}
    renamed = re.sub(
        r"\b[^\W\d]\w*", lambda word: names.setdefault(word[0], f"v{len(names)}"), code
    )
    return digest_of("".join(renamed.split()))


def votes(solutions: Iterable[KnownSolution]) -> int:
    return len({*map(family, solutions)})


def is_known_right(solution: KnownSolution) -> bool:
    return bool(solution.is_right) and not solution.is_presumed
