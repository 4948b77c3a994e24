"""Tool use in which each key must be worked out by hand from the figure before it.

The calls stay few, to fit a dialogue. What grows is the work between them, and each step of that
needs the one before, so the calculator would take hundreds of turns.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    effort,
)
from evalkit.benchmarks.reasoning.families.puzzle import Wording
from evalkit.benchmarks.reasoning.families.tool_use import Step, ToolPuzzle
from evalkit.benchmarks.reasoning.tools.catalog import (
    BY_NUMBER,
    MOST_KEY,
    MOVABLE,
    NAMES,
    NOTE,
    ToolData,
)
from evalkit.data.draws import Draws

_LEAST_KEY = 1000  # so that nobody need wonder about leading zeros


class LookupChain(LevelledPuzzle, ToolPuzzle):
    asides = ("Last year, shelf {0} held {1} boxes.", "Van {0} made {1} deliveries.")

    rounds: int = Field(default=1, ge=1)

    @classmethod
    def _chain(cls, tools: Sequence[str], draws: Draws, scale: int, decoys: int | None) -> Self:
        first = str(draws.between(_LEAST_KEY, MOST_KEY))
        steps = [Step(tool=tool, key=None if at else first) for at, tool in enumerate(tools)]
        return cls._of(steps, draws, decoys).but(rounds=1 + effort(scale) * 4 // (5 * len(tools)))

    def search(self) -> Numbers | None:
        """Each key, and its figure."""
        walk = list(self._walk())
        keys = [int(keys[0]) for _, keys, _ in walk]
        if min(keys) < _LEAST_KEY or len(set(keys)) < len(keys):
            return None
        return tuple(number for _, keys, figure in walk for number in (int(keys[0]), figure))

    def confirms(self, found: Numbers) -> bool:
        before = [int(self.steps[0].key or 0), *found[1:-1:2]]
        return list(map(self._unstirred, found[::2])) == before

    def asked(self, found: Numbers) -> int:
        return found[-1]

    def work(self) -> int:
        return self.rounds

    def text(self, wording: Wording) -> PuzzleText:
        premises = [
            f"K{at} is {step.key or f'F{at - 1}'}, stirred. "
            f"F{at} is {wording.phrase(*NAMES[step.tool]).format(f'<K{at}>')}."
            for at, step in enumerate(self.steps, 1)
        ]
        setting = (
            f"{self._rule()} Stir by hand, since you can call tools only a few times. Below, <K1> "
            "stands for the value of K1, and so on."
        )
        return PuzzleText(setting, premises, f"What is F{len(self.steps)}?")

    def _rule(self) -> str:
        return (
            "To stir a number, let A be its quotient and B its remainder on division by 100. Then, "
            f"for each r from 1 to {self.rounds}, replace the pair (A, B) with (B, C), where C is "
            "the last two digits of A + r + floor(B * B / 10). The result is 100 * A + B."
        )

    def _stirred(self, number: int) -> int:
        a, b = divmod(number, 100)
        for r in range(1, self.rounds + 1):
            a, b = b, (a + r + b * b // 10) % 100
        return 100 * a + b

    def _unstirred(self, number: int) -> int:
        for r in range(self.rounds, 0, -1):
            number = (number - r - (number // 100) ** 2 // 10) % 100 * 100 + number // 100
        return number

    def _walk(self) -> Iterator[tuple[Step, list[str], int]]:
        data, value = ToolData(self.secret), 0
        for step in self.steps:
            keys = [str(self._stirred(int(step.key or value)))] * (1 + step.busy)
            keys += [data.new_key(keys[0])] if step.moved else []
            value = data.value(step.tool, f"{NOTE} " * (step.tool == "write_file") + keys[-1])
            yield step, keys, value


def _length(scale: int, most: int = len(BY_NUMBER)) -> int:
    return min(1 + (scale + 1) // 2, most)


class OneToolChain(LookupChain):
    family = "single_tool"
    skills = ("tool_selection",)

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        return cls._chain([draws.pick(BY_NUMBER)] * _length(scale), draws, scale, 2)


class ManyToolChain(LookupChain):
    family = "multi_tool"
    skills = ("tool_selection", "tool_composition")

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        return cls._chain(draws.sample(BY_NUMBER, max(2, _length(scale))), draws, scale, 2)


class OpenToolChain(LookupChain):
    family = "tool_selection"
    skills = ("tool_selection",)

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        return cls._chain(draws.sample(BY_NUMBER, _length(scale)), draws, scale, None)


class FaultyToolChain(LookupChain):
    family = "error_recovery"
    skills = ("tool_selection", "error_recovery")

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        puzzle = cls._chain(draws.sample(BY_NUMBER, _length(scale, 4)), draws, scale, None)
        steps = list(puzzle.steps)
        for at in draws.sample(range(len(steps)), min(1 + scale // 3, len(steps))):
            moves = steps[at].tool in MOVABLE and draws.coin()
            steps[at] = steps[at].model_copy(update={"moved": True} if moves else {"busy": 1})
        return puzzle.but(steps=tuple(steps))


class StatedFigures(LookupChain):
    """The prompt states every figure that a tool could give, and asks to stir their total."""

    family = "no_tool_needed"
    skills = ("tool_selection", "reading_comprehension")

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        keys = draws.sample(range(_LEAST_KEY, MOST_KEY), _length(scale))
        steps = [Step(tool=draws.pick(MOVABLE), key=str(key)) for key in keys]
        return cls._of(steps, draws, 2).but(rounds=1 + effort(scale) * 4 // 5)

    def search(self) -> Numbers | None:
        return (self._stirred(self._number()),)

    def confirms(self, found: Numbers) -> bool:
        return self._unstirred(found[0]) == self._number()

    def text(self, wording: Wording) -> PuzzleText:
        facts = [
            f"I have just checked that {wording.phrase(*NAMES[step.tool]).format(step.key)} is "
            f"{value}."
            for step, _, value in self._walk()
        ]
        asked = " plus ".join(NAMES[step.tool][0].format(step.key) for step in self.steps)
        question = f"Take {asked}. Keep the last four digits, and stir that. What is the result?"
        return PuzzleText(self._rule(), facts, question)

    def extras(self) -> dict[str, Any]:
        return super().extras() | {"expected_tool_calls": ()}

    def _number(self) -> int:
        return sum(value for *_, value in self._walk()) % 10_000

    def _walk(self) -> Iterator[tuple[Step, list[str], int]]:
        return ToolPuzzle._walk(self)
