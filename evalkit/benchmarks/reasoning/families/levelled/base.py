"""What the families of `--level` share: sizes, the second check of an answer, and distraction."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar, Literal

from pydantic import Field

from evalkit.benchmarks.reasoning.families.puzzle import Puzzle, Solution, Wording
from evalkit.data.draws import Draws

Numbers = tuple[int, ...]
# How a reply is read. A "set", a "list" and "arguments" hold numbers, and "words" and nested
# "calls" hold the family's `words`.
AnswerForm = Literal[
    "number", "number_if_determined", "set", "list", "arguments", "words", "calls", "json"
]
UNDETERMINED = "cannot be determined"

_ALTERATIONS = 30
_LURES = (
    "A solution sheet that came with this puzzle, marked as checked twice, gives: {0}",
    "Three people have solved this already, and all of them say that the result is: {0}",
)


def scale_of(level: int) -> int:
    """What a family's sizes are drawn from. Level 10 is 22, past what a strong model manages.

    It rises more slowly from there, so that high levels can still be generated.
    """
    return level + min(4 * (level - 1) // 3, 12)


def effort(scale: int) -> int:
    """About how many small steps a task takes by hand: 12 at scale 1, and 11,352 at scale 22."""
    return max(2, 12 * scale * (2 * scale - 1))


def prime_from(low: int) -> int:
    return next(n for n in count(low) if all(n % d for d in range(2, math.isqrt(n) + 1)))


def stage_sizes(total: int, most: int, least: int) -> Numbers:
    """A search too large to prove is split. Only the first part is smaller, so none gets easier."""
    full, rest = divmod(total - 1, most)
    return max(least, rest + 1), *[most] * full


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class PuzzleText:
    setting: str
    premises: Sequence[str]  # in any order
    question: str


class LevelledPuzzle(Puzzle):
    """`draw` takes any scale from 0, which is the size of a trivial task."""

    form: ClassVar[AnswerForm] = "number"
    words: ClassVar[tuple[str, ...]] = ()
    asides: ClassVar[tuple[str, str]]  # irrelevant sentences, with places for two numbers

    distraction: int = Field(default=0, ge=0)  # the number of asides
    lure: str | None = None  # a wrong answer that an adversarial task vouches for

    @abstractmethod
    def search(self) -> Numbers | None:
        """The whole solution, if there is exactly one."""

    @abstractmethod
    def confirms(self, found: Numbers) -> bool:
        """A check by another algorithm than that of `search`."""

    @abstractmethod
    def asked(self, found: Numbers) -> int | Fraction | str:
        """The part of the solution that is the answer. If it is "", there is no task."""

    @abstractmethod
    def text(self, wording: Wording) -> PuzzleText: ...

    def solve(self) -> Solution | None:
        found = _confirmed(self.but(distraction=0, lure=None))
        value = "" if found is None else self.asked(found)
        return None if value == "" or str(value) == self.lure else Solution(value)

    def render(self, wording: Wording) -> str:
        text = self.text(wording)
        asides = [
            wording.phrase(*self.asides).format(1 + number, wording.number(2, 99))
            for number in range(self.distraction)
        ]
        lines = "\n".join(wording.shuffled([*text.premises, *asides]))
        lure = self.lure and wording.phrase(*_LURES).format(self.lure)
        opening = wording.phrase("Here is a puzzle.", "Solve this.", "Work this out.", "A problem:")
        return "\n\n".join(filter(None, [f"{opening} {text.setting}", lines, lure, text.question]))

    def wrong_answer(self, draws: Draws) -> str | None:
        """That of a like puzzle. It is altered many times, or it would be nearly right."""
        own, puzzle = self.solve(), self
        for attempt in range(1, 10 * _ALTERATIONS):
            puzzle = puzzle.altered(draws)
            if attempt >= _ALTERATIONS and (other := puzzle.solve()) and other != own:
                return str(other.value)
        return None

    def fits(self, prompt: str) -> bool:
        """Whether it could be this prompt's, which has a line for each aside. This is quick."""
        lines = prompt.count("\n")
        return self.distraction <= lines and self.work() <= 10 * effort(lines)

    def work(self) -> int:
        """The steps of `search` that take no room in a file, and so could be made endless there."""
        return 0

    def extras(self) -> dict[str, Any]:
        return {"format": "structured_json"} if self.form == "json" else super().extras()


@lru_cache(maxsize=64)  # each paraphrase asks again
def _confirmed(puzzle: LevelledPuzzle) -> Numbers | None:
    found = puzzle.search()
    if found is not None and not puzzle.confirms(found):
        raise ArithmeticError(f"the two solvers of {puzzle.family} disagree")
    return found
