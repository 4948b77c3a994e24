"""Shortest sequences of moves. Nothing shows which move leads nearer, so they take search."""

from abc import abstractmethod
from collections.abc import Callable
from functools import reduce
from itertools import count
from string import ascii_lowercase
from typing import Any, Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    effort,
    listed,
    prime_from,
)
from evalkit.benchmarks.reasoning.families.puzzle import Wording
from evalkit.data.draws import Draws

_MOVES = range(3)
_BUTTONS = ("red", "green", "blue")
_HELPERS = ("fold", "twist", "riffle")
Frontier = dict[Any, list[Numbers]]  # each state, with at most two ways to it


class ShortestPlan(LevelledPuzzle):
    start: int | str
    goal: int | str
    length: int = Field(ge=1, le=200)

    @abstractmethod
    def moved(self, state: Any, move: int) -> Any: ...

    @abstractmethod
    def undone(self, state: Any, move: int) -> Any: ...

    def search(self) -> Numbers | None:
        """From both ends, in turn. Two plans of the least length leave no single answer."""
        ahead: Frontier = {self.start: [()]}
        behind: Frontier = {self.goal: [()]}
        for length in range(self.length):
            if ahead.keys() & behind.keys():
                return None
            if length % 2:
                behind = _widened(behind, self.undone)
            else:
                ahead = _widened(ahead, self.moved)
        plans = [a + b[::-1] for at in ahead for a in ahead[at] for b in behind.get(at, ())]
        return plans[0] if len(plans) == 1 else None

    def work(self) -> int:
        return int(3 ** (self.length // 2))

    def altered(self, draws: Draws) -> Self:
        plan = [draws.pick(_MOVES) for _ in range(self.length)]
        return self.but(goal=reduce(self.moved, plan, self.start))


def _widened(frontier: Frontier, step: Callable[[Any, int], Any]) -> Frontier:
    wider: Frontier = {}
    for state, plans in frontier.items():
        for move in _MOVES:
            wider.setdefault(step(state, move), []).extend((*plan, move) for plan in plans[:2])
    return wider


def _length(scale: int) -> int:
    """A search from both ends then visits about `effort` states."""
    return next(length for length in count(2) if 14 * 3**length >= effort(scale) ** 2)


class ButtonPlan(ShortestPlan):
    family = "planning"
    source = "synthetic_reasoning"
    skills = ("multi_step_planning",)
    form = "words"
    words = _BUTTONS
    asides = ("Safe {0}, which is another one, shows {1}.", "Hinge {0} was oiled {1} days ago.")

    modulus: int = Field(ge=2)
    buttons: tuple[tuple[int, int], ...]  # a factor, and what is added

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        length = _length(scale)
        modulus = prime_from(draws.between(3 ** (length + 1), 2 * 3 ** (length + 1)))
        buttons = tuple((factor, draws.between(1, 20)) for factor in draws.sample((2, 3, 5, 7), 3))
        start = draws.below(modulus)
        puzzle = cls(start=start, goal=start, length=length, modulus=modulus, buttons=buttons)
        return puzzle.altered(draws)

    def moved(self, state: int, move: int) -> int:
        factor, added = self.buttons[move]
        return (state * factor + added) % self.modulus

    def undone(self, state: int, move: int) -> int:
        factor, added = self.buttons[move]
        return (state - added) * pow(factor, -1, self.modulus) % self.modulus

    def confirms(self, found: Numbers) -> bool:
        """The whole plan as one map, built from its last press."""
        factor, added = 1, 0
        for times, plus in (self.buttons[move] for move in reversed(found)):
            factor, added = factor * times, added + factor * plus
        return (factor * int(self.start) + added) % self.modulus == self.goal

    def asked(self, found: Numbers) -> str:
        return listed(_BUTTONS[move] for move in found)

    def text(self, wording: Wording) -> PuzzleText:
        frames = (
            "The {0} button multiplies the number by {1} and then adds {2}.",
            "Pressing {0} turns the number n into {1}*n + {2}.",
        )
        return PuzzleText(
            f"A safe shows the number {self.start}, and opens when it shows {self.goal}. After "
            f"each press it keeps only the remainder on division by {self.modulus}.",
            [
                wording.phrase(*frames).format(name, *button)
                for name, button in zip(_BUTTONS, self.buttons, strict=True)
            ],
            "Find the shortest sequence of presses that opens it. There is only one. List the "
            "colour of every press, in order.",
        )


class MissingExpression(ShortestPlan):
    family = "code_generation"
    source = "synthetic_code"
    skills = ("code_generation", "code_understanding", "multi_step_planning")
    form = "calls"
    words = _HELPERS
    asides = ("Module {0} of the project has {1} lines.", "Ticket {0} has been open for {1} days.")

    cuts: tuple[int, int]

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        length = _length(scale)
        start = "".join(draws.sample(ascii_lowercase, min(4 + length, 26)))
        one, other = draws.sample(range(2, len(start) - 1), 2)
        return cls(start=start, goal=start, length=length, cuts=(one, other)).altered(draws)

    def moved(self, state: str, move: int) -> str:
        if move == 2:
            return state[1::2] + state[::2]
        head, tail = state[: self.cuts[move]], state[self.cuts[move] :]
        return tail[::-1] + head if move else tail + head[::-1]

    def undone(self, state: str, move: int) -> str:
        if move == 2:
            letters, half = list(state), len(state) // 2
            letters[1::2], letters[::2] = state[:half], state[half:]
            return "".join(letters)
        tail, head = state[: -self.cuts[move]], state[-self.cuts[move] :]
        return head + tail[::-1] if move else head[::-1] + tail

    def confirms(self, found: Numbers) -> bool:
        names: dict[str, Any] = {"s": self.start}
        exec(f"{self._helpers()}\nresult = {self.asked(found)}", names)
        return bool(names["result"] == self.goal)

    def asked(self, found: Numbers) -> str:
        return "".join(f"{_HELPERS[move]}(" for move in reversed(found)) + "s" + ")" * len(found)

    def text(self, wording: Wording) -> PuzzleText:
        return PuzzleText(
            f"The return statement of `encode` is {wording.phrase('missing', 'unfinished')}.\n\n"
            f"```python\n{self._helpers()}\ndef encode(s):\n    return ...\n\n"
            f'assert encode("{self.start}") == "{self.goal}"\n```',
            (),
            "Write the Python expression that makes the assertion pass. It must consist only of "
            "`s` and nested calls of the three helpers, with as few calls as possible. There is "
            "only one such expression.",
        )

    def _helpers(self) -> str:
        one, other = self.cuts
        return (
            f"def fold(s):\n    return s[{one}:] + s[:{one}][::-1]\n\n"
            f"def twist(s):\n    return s[{other}:][::-1] + s[:{other}]\n\n"
            "def riffle(s):\n    return s[1::2] + s[::2]\n"
        )
