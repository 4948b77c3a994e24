"""A loop that mixes its variables, to follow forward or backward. Python checks the answer."""

from typing import Any, ClassVar, Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    AnswerForm,
    Numbers,
    PuzzleText,
    effort,
    listed,
    prime_from,
)
from evalkit.benchmarks.reasoning.families.levelled.recurrences import Recurrence
from evalkit.benchmarks.reasoning.families.puzzle import Wording, replaced
from evalkit.data.draws import Draws

_VARIABLES = "abcde"
# What is added to a variable, from two others. It can be subtracted again, so nothing is lost.
_TERMS = (
    "{y} * {z} + i",
    "({y} if {z} % 2 else {k} * {z})",
    "({y} * {k} if {y} < {z} else {z} - i)",
    "max({y}, {z}) * ({y} % {k})",
)
Statement = tuple[int, int, int, int, int]  # a place in _TERMS, three variables and a constant


class LoopOutput(Recurrence):
    family = "code_output"
    source = "synthetic_code"
    skills = ("code_understanding",)
    form: ClassVar[AnswerForm] = "list"
    asides = ("Version {0} of this file had {1} lines.", "Build {0} took {1} seconds.")

    modulus: int = Field(ge=2)
    body: tuple[Statement, ...]

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        lines = 3 + scale // 2
        size = min(lines, len(_VARIABLES))
        body = []
        for line in range(lines):
            x, y = line % size, (line - 1) % size
            z = draws.pick([each for each in range(size) if each not in (x, y)])
            body.append((draws.below(len(_TERMS)) if line else 0, x, y, z, draws.between(3, 9)))
        modulus = prime_from(draws.between(11, 29) + 20 * min(scale, 10))
        return cls(
            start=tuple(draws.below(modulus) for _ in range(size)),
            steps=1 + effort(scale) * 4 // (5 * lines),
            modulus=modulus,
            body=tuple(body),
        )

    def forward(self, state: Numbers, step: int) -> Numbers:
        for statement in self.body:
            state = self._changed(state, statement, step - 1, 1)
        return state

    def backward(self, state: Numbers, step: int) -> Numbers:
        for statement in reversed(self.body):
            state = self._changed(state, statement, step - 1, -1)
        return state

    def confirms(self, found: Numbers) -> bool:
        return self._called(self.start) == found

    def asked(self, found: Numbers) -> str:
        return listed(found)

    def text(self, wording: Wording) -> PuzzleText:
        question = wording.phrase("What does `{0}` return?", "Work out `{0}`.")
        call = f"mix({listed(self.start)})"
        return PuzzleText(self._shown(), (), f"{question.format(call)} Give the numbers in order.")

    def _changed(self, state: Numbers, statement: Statement, i: int, sign: int) -> Numbers:
        kind, x, y, z, k = statement
        y, z = state[y], state[z]
        terms = (y * z + i, y if z % 2 else k * z, y * k if y < z else z - i, max(y, z) * (y % k))
        return replaced(state, x, (state[x] + sign * terms[kind]) % self.modulus)

    def _source(self) -> str:
        names = listed(_VARIABLES[: len(self.start)])
        lines = [f"def mix({names}):", f"    for i in range({self.steps}):"]
        for kind, *places, k in self.body:
            x, y, z = (_VARIABLES[place] for place in places)
            lines.append(
                f"        {x} = ({x} + {_TERMS[kind].format(y=y, z=z, k=k)}) % {self.modulus}"
            )
        return "\n".join([*lines, f"    return {names}"])

    def _shown(self) -> str:
        return f"This function is in Python.\n\n```python\n{self._source()}\n```"

    def _called(self, arguments: Numbers) -> Numbers:
        names: dict[str, Any] = {}
        exec(self._source(), names)
        return tuple(names["mix"](*arguments))


class LoopInput(LoopOutput):
    """`start` is what the function returned."""

    family = "code_input"
    form = "arguments"

    def search(self) -> Numbers | None:
        return self.run(self.start, self.steps, 0)

    def confirms(self, found: Numbers) -> bool:
        return self._called(found) == self.start

    def text(self, wording: Wording) -> PuzzleText:
        return PuzzleText(
            self._shown(),
            (),
            f"A call {wording.phrase('returned', 'gave the result')} `({listed(self.start)})`. "
            f"Each argument was an integer from 0 to {self.modulus - 1}. Give them in order.",
        )
