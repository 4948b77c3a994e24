"""What a total says of its parts: how likely one of them is, or whom a name must have meant."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    effort,
    listed,
)
from evalkit.benchmarks.reasoning.families.puzzle import PEOPLE, Wording
from evalkit.data.draws import Draws

_MOST_SPINNERS = 14
_COUNT_BYTES = 4  # they hold 3 ** _MOST_SPINNERS
_MOST_UNCLEAR = 32
# The first of each pair is the baker.
_DESCRIPTIONS = (
    *("The baker", "The tailor"),
    *("The younger {0}", "The older {0}"),
    *("The {0} who lives by the river", "The {0} who lives on the hill"),
    *("The {0} without a dog", "The {0} with a dog"),
)


class SpinnerReport(LevelledPuzzle):
    family = "probability"
    source = "synthetic_math"
    skills = ("mathematical_reasoning", "uncertainty_calibration")
    is_exact = True
    asides = ("In game {0} last week, the report was {1}.", "Table {0} has seen {1} games.")

    spinners: tuple[Numbers, ...] = Field(max_length=_MOST_SPINNERS)
    modulus: int = Field(ge=2)
    report: int
    honesty: int  # in tenths

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        count = min(2 + scale * 6 // 5, _MOST_SPINNERS)
        modulus = draws.between(4, 7) + effort(scale) * 3 // (2 * count) * (scale > 1)
        return cls(
            spinners=tuple(tuple(draws.sample(range(modulus), 3)) for _ in range(count)),
            modulus=modulus,
            report=draws.below(modulus),
            honesty=draws.between(6, 9),
        )

    def search(self) -> Numbers | None:
        """For each number of the first spinner, in how many outcomes the report is true."""
        ways = [1] + [0] * (self.modulus - 1)
        for spinner in self.spinners[1:]:
            ways = [sum(ways[at - each] for each in spinner) for at in range(self.modulus)]
        found = tuple(ways[self.report - each] for each in self.spinners[0])
        return None if 3 * found[0] == sum(found) else found  # the prior would be the answer

    def confirms(self, found: Numbers) -> bool:
        """The generating function of the plain sum, as the digits of one large number."""
        product = 1
        for spinner in self.spinners[1:]:
            product = sum(product << 8 * _COUNT_BYTES * each for each in spinner)
        digits = product.to_bytes(product.bit_length() // 8 + 1, "little")
        starts = ((self.report - each) % self.modulus * _COUNT_BYTES for each in self.spinners[0])
        places = (range(start, len(digits), self.modulus * _COUNT_BYTES) for start in starts)
        return found == tuple(
            sum(int.from_bytes(digits[at : at + _COUNT_BYTES], "little") for at in each)
            for each in places
        )

    def asked(self, found: Numbers) -> Fraction:
        outcomes, lie = 3 ** (len(self.spinners) - 1), Fraction(10 - self.honesty, self.modulus - 1)
        weights = [true * self.honesty + (outcomes - true) * lie for true in found]
        return Fraction(weights[0], sum(weights))

    def work(self) -> int:
        return self.modulus

    def altered(self, draws: Draws) -> Self:
        return self.but(report=draws.below(self.modulus))

    def text(self, wording: Wording) -> PuzzleText:
        frames = ("Spinner {0} has the numbers {1}.", "The numbers on spinner {0} are {1}.")
        return PuzzleText(
            f"{len(self.spinners)} independent spinners are each spun once. Each stops on one of "
            "its three numbers, with equal chances. The score is the remainder of their sum on "
            f"division by {self.modulus}. A witness reports the score with probability "
            f"{self.honesty}/10, and otherwise one of the {self.modulus - 1} other remainders, "
            "with equal chances.",
            [
                wording.phrase(*frames).format(number, listed(spinner))
                for number, spinner in enumerate(self.spinners, 1)
            ],
            f"The witness reports {self.report}. What is now the probability that spinner 1 "
            f"stopped on {self.spinners[0][0]}? Give an exact fraction.",
        )


class SharedLedger(LevelledPuzzle):
    family = "ambiguity"
    source = "synthetic_language"
    skills = ("ambiguity_resolution", "reading_comprehension")
    form = "set"
    asides = (
        "Note {0}: the baker thought of paying in {1}, but did not.",
        "Note {0}: the tailor promised the baker {1}, outside the bank.",
    )

    entries: tuple[tuple[int, int | None], ...]  # an amount, and a place in _DESCRIPTIONS
    change: int  # of the baker's balance

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        unclear = min(max(3, (effort(scale) ** 5).bit_length() // 2 - 4), _MOST_UNCLEAR)
        who = [None] * unclear + [draws.below(len(_DESCRIPTIONS)) for _ in range(1 + 2 * scale)]
        entries = tuple(
            (draws.between(2, 2 ** (unclear + 1)) * draws.pick((1, 1, -1)), each)
            for each in draws.shuffled(who)
        )
        return cls(entries=entries, change=0).altered(draws)

    def search(self) -> Numbers | None:
        """The sums of one half of the unclear entries are looked up among those of the other."""
        unclear = [at for at, (_, who) in enumerate(self.entries) if who is None]
        half = len(unclear) // 2
        low, high = (
            _sums([self.entries[at][0] for at in part]) for part in (unclear[:half], unclear[half:])
        )
        wanted, counts = self.change - self._change(()), Counter(low)
        if sum(counts[wanted - each] for each in high) != 1:
            return None
        upper = next(bits for bits, each in enumerate(high) if counts[wanted - each])
        bits = upper << half | low.index(wanted - high[upper])
        return tuple(at for place, at in enumerate(unclear) if bits >> place & 1)

    def confirms(self, found: Numbers) -> bool:
        return self._change(found) == self.change

    def asked(self, found: Numbers) -> str:
        return listed(at + 1 for at in found)

    def altered(self, draws: Draws) -> Self:
        unclear = [at for at, (_, who) in enumerate(self.entries) if who is None]
        return self.but(change=self._change([at for at in unclear if draws.coin()]))

    def text(self, wording: Wording) -> PuzzleText:
        (name,), entries = wording.names(PEOPLE, 1), []
        for number, (amount, who) in enumerate(self.entries, 1):
            subject = name if who is None else _DESCRIPTIONS[who].format(name)
            verbs = ("paid in", "deposited") if amount > 0 else ("took out", "withdrew")
            entries.append(f"Entry {number}: {subject} {wording.phrase(*verbs)} {abs(amount)}.")
        return PuzzleText(
            f"A bank has two customers called {name}: a baker and a tailor, each with an account. "
            "One lives on the hill and the other by the river. Only one has a dog, and that is not "
            "the one by the river. The tailor was born first, and the younger of the two has no "
            f'dog. An entry that says just "{name}" may mean either of them.',
            entries,
            f"Over all the entries, the baker's balance {'fell' if self.change < 0 else 'rose'} by "
            f'{abs(self.change)}. Which of the entries that say just "{name}" mean the baker? List '
            "the numbers of all those entries.",
        )

    def _change(self, unclear: Sequence[int]) -> int:
        """If these unclear entries are the baker's."""
        return sum(
            amount
            for at, (amount, who) in enumerate(self.entries)
            if (at in unclear if who is None else who % 2 == 0)
        )


def _sums(amounts: Sequence[int]) -> list[int]:
    """Of every subset, at the place whose bits say what is in it."""
    sums = [0]
    for amount in amounts:
        sums += [each + amount for each in sums]
    return sums
