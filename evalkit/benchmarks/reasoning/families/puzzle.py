"""What a family of tasks supplies, and how one of its puzzles becomes a task."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Self, TypeVar

from evalkit.benchmarks.reasoning.record import (
    Answer,
    Difficulty,
    Part,
    ReasoningTask,
    Specification,
    in_decimals,
)
from evalkit.data.draws import Draws

PEOPLE = (
    *("Amara", "Bruno", "Chen", "Dalia", "Emeka", "Farah", "Goran", "Hana", "Imran", "Jonas"),
    *("Keiko", "Lucia", "Mateo", "Nadia", "Oskar", "Priya", "Quentin", "Rosa", "Sanjay", "Tariq"),
    *("Ulla", "Viktor", "Wanda", "Ximena", "Yusuf", "Zofia"),
)
_HEADS = ("Bran", "Crel", "Dov", "Fim", "Glor", "Jast", "Kren", "Lum", "Mord", "Plin", "Tev", "Zar")
_JOINS = ("a", "e", "i", "o", "u")
_TAILS = ("bek", "dor", "gan", "lip", "mot", "nak", "pod", "rin", "tam", "vel", "wick", "zol")
# Words that nobody knows anything about, so that only the prompt can tell.
INVENTED = tuple(head + join + tail for head in _HEADS for join in _JOINS for tail in _TAILS)

LEVELS: tuple[Difficulty, ...] = ("easy", "medium", "hard", "very_hard")
Item = TypeVar("Item")


class Wording:
    """The choices of phrase, name and order that put a puzzle into words.

    Version 0 is a task's own wording, and every other version avoids each phrase that it uses.
    All versions are drawn alike, so a paraphrase is on average no harder than its original.
    """

    def __init__(self, seed: int, version: int = 0) -> None:
        self._phrases = Draws("phrases", seed)
        self._own = Draws("take", seed, version)
        self._version = version

    def phrase(self, *ways: str) -> str:
        shift = self._own.between(1, len(ways) - 1) if self._version else 0
        return ways[(self._phrases.below(len(ways)) + shift) % len(ways)]

    def names(self, options: Sequence[str], count: int) -> list[str]:
        """They differ between versions, so they must not be possible answers."""
        return self._own.sample(options, count)

    def invented(self, count: int) -> list[str]:
        """No two begin or end alike, since telling near spellings apart is not what is tested."""
        parts = zip(self.names(_HEADS, count), self.names(_TAILS, count), strict=True)
        return [head + self._own.pick(_JOINS) + tail for head, tail in parts]

    def number(self, low: int, high: int) -> int:
        """It differs between versions, so it must not bear on the answer."""
        return self._own.between(low, high)

    def shuffled(self, sentences: Iterable[str]) -> list[str]:
        return self._own.shuffled(sentences)


@dataclass(frozen=True)
class Solution:
    value: bool | int | Fraction | str
    explanation: str = ""


class Puzzle(Part):
    """A family is a subclass. Its fields are bounded, since they are also read from files."""

    family: ClassVar[str]
    source: ClassVar[str]
    skills: ClassVar[tuple[str, ...]]
    truths: ClassVar[tuple[str, str]] = ("No", "Yes")
    decimals: ClassVar[int | None] = None
    is_exact: ClassVar[bool] = False  # the answer is a fraction

    @classmethod
    @abstractmethod
    def draw(cls, draws: Draws, level: int) -> Self:
        """`level` is a place in LEVELS. A puzzle with no solution is drawn again."""

    @abstractmethod
    def solve(self) -> Solution | None:
        """None unless there is exactly one answer."""

    @abstractmethod
    def render(self, wording: Wording) -> str: ...

    @abstractmethod
    def altered(self, draws: Draws) -> Self:
        """With one premise changed. It may have the same answer, or none."""

    def explain(self, solution: Solution, wording: Wording) -> str:
        """For an explanation that uses the wording's names."""
        return solution.explanation

    def candidates(self) -> Sequence[str]:
        """If the answer is a name: those that are equally likely, before any reasoning."""
        return ()

    def extras(self) -> dict[str, Any]:
        """Further fields of the task."""
        return {}

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def replaced(items: Sequence[Item], place: int, item: Item) -> tuple[Item, ...]:
    return (*items[:place], item, *items[place + 1 :])


def task_of(
    puzzle: Puzzle,
    difficulty: Difficulty,
    wording: int,
    version: int = 0,
    *,
    level: int | None = None,
) -> ReasoningTask | None:
    """None if the puzzle has no single answer."""
    if not (solution := puzzle.solve()):
        return None
    value, places = solution.value, puzzle.decimals
    if isinstance(value, bool):
        reference, form = puzzle.truths[value], "boolean"
        answer = Answer(type="boolean", value=str(value).lower())
    elif isinstance(value, str):
        reference, form, answer = value, "free_text", Answer(type="text", value=value)
    elif written := str(value) if puzzle.is_exact else _written(Fraction(value), places):
        reference, form = written, "numeric"
        answer = Answer(type="number", value=written, decimals=places)
    else:
        return None
    fields = {
        "source": puzzle.source,
        "source_metadata": {"task_type": puzzle.family},
        "prompt": puzzle.render(Wording(wording, version)),
        "format": form,
        "reference_answer": reference,
        "reference_explanation": puzzle.explain(solution, Wording(wording, version)),
        "required_skills": puzzle.skills,
        "difficulty": difficulty,
        "level": level,
        "answer": answer,
        "specification": Specification(wording=wording, puzzle=puzzle.model_dump(mode="json")),
    }
    return ReasoningTask.model_validate(fields | puzzle.extras()).completed()


def with_choices(task: ReasoningTask, choices: Sequence[str]) -> ReasoningTask:
    return task.completed(format="multiple_choice", choices=tuple(choices), answer=None)


def _written(value: Fraction, places: int | None) -> str | None:
    """None for a fraction where a whole number is due, or where ways of rounding disagree."""
    if places is None:
        return str(value) if value.denominator == 1 else None
    return None if (value * 10**places).denominator == 2 else in_decimals(value, places)
