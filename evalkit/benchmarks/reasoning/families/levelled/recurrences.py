"""Long calculations. Each step can be undone, so no slip fades, and each is checked in reverse.

A step also depends on its own number, so a state that comes back starts no cycle.
"""

import math
from abc import abstractmethod
from itertools import count
from typing import ClassVar, Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    effort,
    listed,
    prime_from,
)
from evalkit.benchmarks.reasoning.families.puzzle import Wording, replaced
from evalkit.data.draws import Draws


class Recurrence(LevelledPuzzle):
    start: Numbers
    steps: int = Field(ge=1)

    @abstractmethod
    def forward(self, state: Numbers, step: int) -> Numbers: ...

    @abstractmethod
    def backward(self, state: Numbers, step: int) -> Numbers: ...

    def run(self, state: Numbers, done: int, until: int) -> Numbers:
        """From the state after step `done` to that after step `until`, which may be earlier."""
        for step in range(done + 1, until + 1):
            state = self.forward(state, step)
        for step in range(done, until, -1):
            state = self.backward(state, step)
        return state

    def search(self) -> Numbers | None:
        return self.run(self.start, 0, self.steps)

    def confirms(self, found: Numbers) -> bool:
        return self.run(found, self.steps, 0) == self.start

    def asked(self, found: Numbers) -> int | str:
        return found[-1]

    def work(self) -> int:
        return self.steps

    def altered(self, draws: Draws) -> Self:
        at = draws.below(len(self.start))
        return self.but(start=replaced(self.start, at, draws.below(max(self.start) + 1)))


class LongArithmetic(Recurrence):
    family = "arithmetic"
    source = "synthetic_math"
    skills: ClassVar[tuple[str, ...]] = ("mathematical_reasoning",)
    asides = ("Page {0} of the clerk's book has {1} lines.", "The clerk's pen {0} cost {1} cents.")

    digits: int = Field(ge=2, le=6)

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        digits = min(3 + scale // 3, 6)
        start = tuple(draws.between(10 ** (digits - 1), 10**digits - 1) for _ in range(2))
        return cls(start=start, steps=1 + effort(scale) // 6, digits=digits)

    def forward(self, state: Numbers, step: int) -> Numbers:
        older, newer = state
        return newer, (older + newer**2 // 10 ** (self.digits // 2) + step) % 10**self.digits

    def backward(self, state: Numbers, step: int) -> Numbers:
        square = f"{state[0] * state[0]:012}"[: -(self.digits // 2)]
        return (state[1] - int(square) - step) % 10**self.digits, state[0]

    def text(self, wording: Wording) -> PuzzleText:
        question = wording.phrase("What number is written in step {0}?", "Find step {0}'s number.")
        return PuzzleText(self._rule(wording), (), question.format(self.steps))

    def _rule(self, wording: Wording) -> str:
        return (
            f"A clerk's list {wording.phrase('starts with', 'at first holds')} {self.start[0]} and "
            f"then {self.start[1]}. In each step (1, 2, 3 and so on) the clerk squares the last "
            f"number of the list, divides by {10 ** (self.digits // 2)} and rounds down, adds the "
            "number before the last, and adds the step's own number. The remainder of that sum on "
            f"division by {10**self.digits} is written at the end of the list."
        )


class FlawedWorking(LongArithmetic):
    family = "self_correction"
    skills = ("self_correction", "mathematical_reasoning")
    form = "list"

    slip: Numbers = (1, 1)  # the step at which the draft goes wrong, and by how much

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        puzzle = super().draw(draws, scale)
        steps = 3 + puzzle.steps * 3 // 4
        size = draws.between(1, 9) * 10 ** draws.below(puzzle.digits - 1)
        return puzzle.but(steps=steps, slip=(draws.between(1, steps - 1), size))

    def asked(self, found: Numbers) -> str:
        return listed([self.slip[0], found[-1]])

    def confirms(self, found: Numbers) -> bool:
        draft = [*self.start, *self._draft()]
        wrong = [
            step
            for step in range(1, self.steps + 1)
            if self.backward((draft[step], draft[step + 1]), step)[0] != draft[step - 1]
        ]
        return wrong == [self.slip[0]] and super().confirms(found)

    def text(self, wording: Wording) -> PuzzleText:
        draft = "; ".join(f"{step}: {value}" for step, value in enumerate(self._draft(), 1))
        return PuzzleText(
            f"{self._rule(wording)}\n\nSuppose that this is your own first attempt, by step. It "
            f"has one slip, which spoils what follows.\n{draft}",
            (),
            f"{wording.phrase('Correct', 'Mend')} the attempt. Give two numbers: the first step "
            f"that is wrong, and then the right number for step {self.steps}.",
        )

    def _draft(self) -> list[int]:
        state, written = self.start, []
        for step in range(1, self.steps + 1):
            older, newer = self.forward(state, step)
            state = older, (newer + self.slip[1] * (step == self.slip[0])) % 10**self.digits
            written.append(state[1])
        return written


class PowerChain(Recurrence):
    family = "number_theory"
    source = "synthetic_math"
    skills = ("mathematical_reasoning",)
    asides = ("Exercise {0} of the same book is worth {1} marks.", "Chapter {0} has {1} pages.")

    prime: int = Field(ge=2)
    exponent: int

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        low, bits = 10 ** min(2 + scale // 2, 7), min(1 + scale, 9)
        prime = prime_from(draws.between(low, 4 * low))
        powers = count(draws.between(2**bits, 2 ** (bits + 1)))
        exponent = next(each for each in powers if math.gcd(each, prime - 1) == 1)
        start = (draws.between(2, prime - 2),)
        return cls(start=start, steps=max(scale, 1), prime=prime, exponent=exponent)

    def forward(self, state: Numbers, step: int) -> Numbers:
        return (pow(state[0] + step, self.exponent, self.prime),)

    def backward(self, state: Numbers, step: int) -> Numbers:
        root = pow(state[0], pow(self.exponent, -1, self.prime - 1), self.prime)
        return ((root - step) % self.prime,)

    def text(self, wording: Wording) -> PuzzleText:
        return PuzzleText(
            f"{wording.phrase('Let', 'Suppose that')} x(0) = {self.start[0]}. For k = 1, 2, 3 and "
            f"so on, x(k) is the remainder of (x(k-1) + k)^{self.exponent} on division by the "
            f"prime {self.prime}.",
            (),
            wording.phrase("What is x({0})?", "Find x({0}).").format(self.steps),
        )


class TankHistory(Recurrence):
    """The past must be inferred from the outcome, then changed, and then played again."""

    family = "counterfactual"
    source = "synthetic_reasoning"
    skills = ("counterfactual_reasoning", "causal_inference")
    form = "list"
    asides = ("Valve {0} was last painted {1} weeks ago.", "Pipe {0} is {1} metres long.")

    # `start` is what was seen at the end, since the true start is not told.
    capacity: int = Field(ge=2)
    day: int = Field(ge=0)
    forced: Numbers  # a tank, and its level

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        capacity, day = prime_from(draws.between(11, 19) + 8 * min(scale, 10)), draws.between(1, 9)
        return cls(
            start=tuple(draws.below(capacity) for _ in range(3)),
            steps=day + 1 + effort(scale) // 8,
            capacity=capacity,
            day=day,
            forced=(draws.below(3), draws.below(capacity)),
        )

    def forward(self, state: Numbers, step: int) -> Numbers:
        a, b, c = state
        a = (a + b * c) % self.capacity
        b = (b + a * c + step) % self.capacity
        return a, b, (c + a * b) % self.capacity

    def backward(self, state: Numbers, step: int) -> Numbers:
        levels = list(state)
        for tank in (2, 1, 0):
            inflow = levels[tank - 1] * levels[tank - 2] + step * (tank == 1)
            levels[tank] = (levels[tank] - inflow) % self.capacity
        return tuple(levels)

    def search(self) -> Numbers | None:
        then = self.run(self.start, self.steps, self.day)
        changed = replaced(then, *self.forced)
        return None if changed == then else (*then, *self.run(changed, self.day, self.steps))

    def confirms(self, found: Numbers) -> bool:
        then, imagined = found[:3], found[3:]
        leads_here = self.run(then, self.day, self.steps) == self.start
        return leads_here and self.run(imagined, self.steps, self.day) == replaced(
            then, *self.forced
        )

    def asked(self, found: Numbers) -> str:
        return listed(found[3:])

    def text(self, wording: Wording) -> PuzzleText:
        tank, level = "ABC"[self.forced[0]], self.forced[1]
        return PuzzleText(
            "Tanks A, B and C each hold a whole number of litres. Every day three things happen, "
            "in this order, each using the levels at that moment: A gains B times C; B gains A "
            "times C, plus the number of the day; C gains A times B. After each gain, the tank "
            f"overflows, and keeps only the remainder on division by {self.capacity}. Nobody "
            f"{wording.phrase('touched', 'interfered with')} the tanks, and at the end of day "
            f"{self.steps}, A, B and C held {listed(self.start)}.",
            (),
            f"{wording.phrase('Suppose', 'Imagine')} that at the end of day {self.day} someone "
            f"had set {tank} to {level}, with everything before that as it really was. What would "
            f"A, B and C have held at the end of day {self.steps}? Give the numbers in order.",
        )
