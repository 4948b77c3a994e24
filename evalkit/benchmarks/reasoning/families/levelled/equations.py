"""Linear systems: to solve, to test for sufficiency, and to infer from experiments."""

from operator import mul
from typing import ClassVar, Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    UNDETERMINED,
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    listed,
    prime_from,
)
from evalkit.benchmarks.reasoning.families.puzzle import Wording, replaced
from evalkit.data.draws import Draws

_PRIME = 1_000_003  # far above any value, so that elimination needs no fractions
_FACTORS = (-5, -4, -3, -2, -1, 1, 2, 3, 4, 5)
Terms = tuple[tuple[int, int], ...]  # unknowns, each with its factor


class LinearSystem(LevelledPuzzle):
    family = "algebra"
    source = "synthetic_math"
    skills: ClassVar[tuple[str, ...]] = ("mathematical_reasoning",)
    asides = ("y{0} is {1} more than an unknown z{0}.", "w{0} is less than {1}.")

    unknowns: int = Field(ge=2)
    equations: tuple[Terms, ...]
    totals: Numbers
    target: int = Field(ge=0)

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        unknowns = 2 + 3 * scale - (scale > 0)
        return cls._of([0] * unknowns, draws.below(unknowns), draws, scale)

    @classmethod
    def _of(cls, slack: list[int], target: int, draws: Draws, scale: int) -> Self:
        """Adding `slack` to the unknowns changes no equation's total."""
        size = len(slack)
        values = [draws.between(-99 - 90 * min(scale, 10), 99 + 90 * min(scale, 10)) for _ in slack]
        spared = slack.index(1) if any(slack) else None
        equations = []
        for own in (each for each in range(size) if each != spared):
            while True:
                used = sorted({own, *draws.sample(range(size), min(2 + scale // 2, 5))})
                terms = tuple((each, draws.pick(_FACTORS)) for each in used)
                if not _total(terms, slack):
                    break
            equations.append(terms)
        totals = tuple(_total(terms, values) for terms in equations)
        return cls(unknowns=size, equations=tuple(equations), totals=totals, target=target)

    def search(self) -> Numbers | None:
        """One solution, and then the direction in which it can move, or zeros."""
        size, rows = self.unknowns, []
        for terms, total in zip(self.equations, self.totals, strict=True):
            factors = dict(terms)
            rows.append([factors.get(each, 0) for each in range(size)] + [total])
        pivots: dict[int, list[int]] = {}
        for column in range(size):
            if pivot := next((row for row in rows if row[column]), None):
                rows.remove(pivot)
                inverse = pow(pivot[column], -1, _PRIME)
                pivots[column] = pivot = [each * inverse % _PRIME for each in pivot]
                for row in rows:
                    if factor := row[column]:
                        pairs = zip(row[column:], pivot[column:], strict=True)
                        row[column:] = [(a - factor * b) % _PRIME for a, b in pairs]
        if rows:
            return None
        values, slack = [0] * size, [int(each not in pivots) for each in range(size)]
        for column, row in reversed(pivots.items()):
            values[column] = (row[size] - sum(map(mul, row, values))) % _PRIME
            slack[column] = -sum(map(mul, row, slack)) % _PRIME
        return tuple(each - _PRIME * (2 * each > _PRIME) for each in values + slack)

    def confirms(self, found: Numbers) -> bool:
        values, slack = list(found[: self.unknowns]), list(found[self.unknowns :])
        fits = self.totals == tuple(_total(terms, values) for terms in self.equations)
        return fits and not any(_total(terms, slack) for terms in self.equations)

    def asked(self, found: Numbers) -> int | str:
        return found[self.target]

    def work(self) -> int:
        return self.unknowns

    def altered(self, draws: Draws) -> Self:
        other = draws.below(self.unknowns)
        swap = {self.target: other, other: self.target}
        swapped = (sorted((swap.get(x, x), f) for x, f in terms) for terms in self.equations)
        return self.but(equations=tuple(map(tuple, swapped)))

    def text(self, wording: Wording) -> PuzzleText:
        equations = []
        for terms, total in zip(self.equations, self.totals, strict=True):
            side = " + ".join(f"{factor}*x{each + 1}" for each, factor in terms)
            side = side.replace("1*", "").replace("+ -", "- ")
            equations.append(wording.phrase(f"{side} = {total}", f"{total} = {side}"))
        question = wording.phrase("What is x{0}?", "Find x{0}.").format(self.target + 1)
        return PuzzleText(f"x1 to x{self.unknowns} are integers.", equations, question)


class OpenSystem(LinearSystem):
    """There is always one equation too few. It leaves half of the unknowns open."""

    family = "sufficiency"
    skills = ("abstention", "uncertainty_calibration", "mathematical_reasoning")
    form = "number_if_determined"

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        order = draws.shuffled(range(max(4, 2 + 3 * scale)))
        loose = order[: len(order) // 2]
        slack = [draws.pick((-1, 1)) * (each in loose) for each in range(len(order))]
        slack[loose[-1]] = 1
        return cls._of(slack, order[-1] if draws.below(4) else order[0], draws, scale)

    def asked(self, found: Numbers) -> str:
        """Always text, since the kind of answer that a prompt asks for would tell which it is."""
        return UNDETERMINED if found[self.unknowns + self.target] else str(found[self.target])

    def text(self, wording: Wording) -> PuzzleText:
        text = super().text(wording)
        note = (
            f'If the equations allow it more than one value, answer "{UNDETERMINED}". That is a '
            "claim about the equations, and not the same as not knowing."
        )
        return PuzzleText(text.setting, text.premises, f"{text.question} {note}")


def _total(terms: Terms, values: list[int]) -> int:
    return sum(factor * values[each] for each, factor in terms)


class DialExperiments(LevelledPuzzle):
    """Experiments show total effects. The question is about what is left when paths are cut."""

    family = "causal"
    source = "synthetic_reasoning"
    skills = ("causal_inference",)
    asides = (
        "On day {0}, when nobody was experimenting, the first and last dials both rose by {1}.",
        "In old log {0}, made without any experiment, the last dial tends to be {1} above dial 1.",
    )

    modulus: int = Field(ge=2)
    effects: tuple[Numbers, ...]  # of each dial but the last, on every later one
    held: Numbers

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        dials = 3 + 4 * scale - (scale > 0)
        modulus = prime_from(draws.between(11, 29) + 9 * min(scale, 10) ** 2)
        effects = [tuple(draws.below(modulus) for _ in range(n)) for n in range(dials - 1, 0, -1)]
        held = draws.sample(range(1, dials - 1), dials - 2 - (dials + 3) // 8)
        return cls(modulus=modulus, effects=tuple(effects), held=tuple(sorted(held)))

    def search(self) -> Numbers | None:
        """To hold a dial is to push it back by as much as it would have moved."""
        moves = [1, *self.effects[0]]
        for dial in self.held:
            push = moves[dial]
            for later, effect in enumerate((1, *self.effects[dial]), dial):
                moves[later] = (moves[later] - push * effect) % self.modulus
        return tuple(moves)

    def confirms(self, found: Numbers) -> bool:
        """Recovers the direct links into each dial, and runs the machine."""
        moves = [1]
        for dial in range(1, len(found)):
            links: list[int] = []
            for cause in reversed(range(dial)):
                effects = self.effects[cause]
                indirect = sum(map(mul, effects, links))
                links.insert(0, (effects[dial - cause - 1] - indirect) % self.modulus)
            moves.append(0 if dial in self.held else sum(map(mul, moves, links)) % self.modulus)
        return tuple(moves) == found

    def asked(self, found: Numbers) -> int:
        return found[-1]

    def altered(self, draws: Draws) -> Self:
        row = self.effects[dial := draws.pick((0, *self.held))]
        row = replaced(row, draws.below(len(row)), draws.below(self.modulus))
        return self.but(effects=replaced(self.effects, dial, row))

    def text(self, wording: Wording) -> PuzzleText:
        dials, frames = len(self.effects) + 1, ("Test of dial {0}: {1}", "Turning dial {0}: {1}")
        return PuzzleText(
            f"A machine has dials 1 to {dials}. Each shows a remainder modulo {self.modulus}, and "
            "all changes are modulo that too. Unless it is turned or clamped, a dial changes by a "
            "fixed, unknown multiple of the change of each lower-numbered dial, all added up. In "
            "each test, one dial was turned up by 1 and none was clamped. The test lists how much "
            "each higher-numbered dial went up, in order.",
            [
                wording.phrase(*frames).format(dial, " ".join(map(str, row)))
                for dial, row in enumerate(self.effects, 1)
            ],
            f"Now these dials are clamped, so that they cannot move: "
            f"{listed(dial + 1 for dial in self.held)}. Dial 1 is turned up by 1. By how much does "
            f"dial {dials} go up? Give a number from 0 to {self.modulus - 1}.",
        )
