"""A zebra puzzle whose clues only relate two cards, and never give a place."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from string import ascii_uppercase
from typing import Annotated, Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    listed,
    stage_sizes,
)
from evalkit.benchmarks.reasoning.families.puzzle import Wording
from evalkit.data.draws import Draws

_MOST_SUITS = 7  # that are searched together
_MOST_LOCKERS = 10
# A test of the first card's locker minus the second's, and two ways to say it.
_RELATIONS: tuple[tuple[Callable[[int], bool], str, str], ...] = (
    (lambda gap: gap == 0, "{0} is in the same locker as {1}.", "{0} and {1} share a locker."),
    (lambda gap: gap == -1, "{0} is directly left of {1}.", "{1} is directly right of {0}."),
    (lambda gap: gap < 0, "{0} is somewhere left of {1}.", "{1} is somewhere right of {0}."),
    (lambda gap: abs(gap) == 1, "{0} is next to {1}.", "{0} and {1} are in adjacent lockers."),
    (lambda gap: abs(gap) == 2, "{0} and {1} are 2 apart.", "{1} is 2 away from {0}."),
    (lambda gap: abs(gap) == 3, "{0} and {1} are 3 apart.", "{1} is 3 away from {0}."),
)
_SHARES = (0, 1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5)  # few clues settle a card from its partner
Clue = tuple[int, int, int]  # a place in _RELATIONS, and two cards


class LockerCards(LevelledPuzzle):
    """A large one comes in stages that rest on earlier ones, so that it can be proved."""

    family = "constraint"
    source = "synthetic_reasoning"
    skills = ("logical_deduction",)
    form = "list"
    asides = ("Key {0} of the caretaker weighs {1} grams.", "Corridor {0} is {1} metres long.")

    lockers: int = Field(ge=3, le=_MOST_LOCKERS)
    suits: tuple[Annotated[int, Field(ge=1, le=_MOST_SUITS)], ...]  # in each stage
    stages: tuple[tuple[Clue, ...], ...]

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        lockers = min(4 + scale * 3 // 5, _MOST_LOCKERS)
        suits = stage_sizes(1 + (6 * scale + 4) // 10, _MOST_SUITS, 1)
        places: list[int] = []
        stages = []
        for count in suits:
            known = tuple(places)
            places += [place for _ in range(count) for place in draws.shuffled(range(lockers))]
            stages.append(_clues(draws, known, tuple(places), lockers))
        return cls(lockers=lockers, suits=suits, stages=tuple(stages))

    def search(self) -> Numbers | None:
        places: Numbers = ()
        for suits, clues in zip(self.suits, self.stages, strict=True):
            cards = len(places) + suits * self.lockers
            found = list(islice(_layouts(clues, places, cards, self.lockers), 2))
            if len(found) != 1:
                return None
            places = found[0]
        return places

    def confirms(self, found: Numbers) -> bool:
        row = list(range(self.lockers))
        suits = (sorted(found[at : at + len(row)]) for at in range(0, len(found), len(row)))
        clues = (clue for clues in self.stages for clue in clues)
        return all(suit == row for suit in suits) and all(_holds(clue, found) for clue in clues)

    def asked(self, found: Numbers) -> str:
        return listed(place + 1 for place in found[-self.lockers :])

    def altered(self, draws: Draws) -> Self:
        cards = self.lockers * sum(self.suits)
        one, other = draws.sample(range(cards - self.lockers, cards), 2)
        swap = {one: other, other: one}
        last = tuple((kind, swap.get(a, a), swap.get(b, b)) for kind, a, b in self.stages[-1])
        return self.but(stages=(*self.stages[:-1], last))

    def text(self, wording: Wording) -> PuzzleText:
        def name(card: int) -> str:
            return f"{_suit(card // self.lockers)}{card % self.lockers + 1}"

        suits = list(map(_suit, range(sum(self.suits))))
        return PuzzleText(
            f"Lockers 1 to {self.lockers} stand in a row, from left to right. Each suit of cards "
            f"({listed(suits)}) has {self.lockers} cards, such as A1 to A{self.lockers}. Each "
            "locker holds exactly one card of each suit. Distances are differences of locker "
            "numbers: lockers 1 and 3 are 2 apart.",
            [
                wording.phrase(*_RELATIONS[kind][1:]).format(name(a), name(b))
                for clues in self.stages
                for kind, a, b in clues
            ],
            f"Give the locker number of each of {suits[-1]}1 to {suits[-1]}{self.lockers}, in "
            "that order.",
        )


def _suit(number: int) -> str:
    return ascii_uppercase[number % 26] * (1 + number // 26)


def _holds(clue: Clue, places: Numbers) -> bool:
    return _RELATIONS[clue[0]][0](places[clue[1]] - places[clue[2]])


def _clues(draws: Draws, known: Numbers, places: Numbers, lockers: int) -> tuple[Clue, ...]:
    """A clue for each card, and then one against each other layout, until none is left."""
    new = range(len(known), len(places))

    def about(cards: Sequence[int]) -> Iterator[Clue]:
        while True:
            others = range(len(known)) if known and not draws.below(16) else new
            a, b = draws.shuffled([draws.pick(cards), draws.pick(others)])
            kinds = [kind for kind in range(len(_RELATIONS)) if _holds((kind, a, b), places)]
            if a != b and (kind := draws.pick(_SHARES)) in kinds:
                yield kind, a, b

    clues = [next(about([card])) for card in new[: len(new) - lockers]]
    while rivals := [
        each for each in islice(_layouts(clues, known, len(places), lockers), 2) if each != places
    ]:
        moved = [card for card in new if rivals[0][card] != places[card]]
        clues.append(next(clue for clue in about(moved) if not _holds(clue, rivals[0])))
    return tuple(dict.fromkeys(clues))


@cache
def _reach(kind: int, sign: int, lockers: int) -> list[int]:
    """For each set of lockers that one card may be in, as bits, those left to the other."""
    test, row = _RELATIONS[kind][0], range(lockers)
    return [
        sum(1 << b for b in row if any(bits >> a & 1 and test(sign * (a - b)) for a in row))
        for bits in range(1 << lockers)
    ]


def _layouts(clues: Sequence[Clue], known: Numbers, cards: int, lockers: int) -> Iterator[Numbers]:
    """Depth first, on the card with the fewest lockers left for the conflicts that it caused."""
    links: defaultdict[int, list[tuple[int, list[int]]]] = defaultdict(list)
    for kind, a, b in clues:
        links[a].append((b, _reach(kind, 1, lockers)))
        links[b].append((a, _reach(kind, -1, lockers)))
    weights = [1 + len(links.get(card, ())) for card in range(cards)]
    start = [1 << place for place in known] + [(1 << lockers) - 1] * (cards - len(known))
    stack = [(start, list(links))]
    while stack:
        options, changed = stack.pop()
        if (culprit := _narrow(options, changed, links, lockers)) is not None:
            weights[culprit] += 1
            continue
        unsettled = [card for card in range(len(known), cards) if options[card].bit_count() > 1]
        if not unsettled:
            yield tuple(bits.bit_length() - 1 for bits in options)
            continue
        card = min(unsettled, key=lambda card: options[card].bit_count() / weights[card])
        lowest = options[card] & -options[card]
        for bits in (options[card] ^ lowest, lowest):
            stack.append(([*options[:card], bits, *options[card + 1 :]], [card]))


def _narrow(
    options: list[int],
    changed: list[int],
    links: defaultdict[int, list[tuple[int, list[int]]]],
    lockers: int,
) -> int | None:
    """Strikes out what the changed cards rule out. Returns a card of the conflict, if one comes."""
    while changed:
        card = changed.pop()
        bits, first = options[card], card - card % lockers
        suit = range(first, first + lockers)
        limits = [(other, reach[bits]) for other, reach in links[card]]
        if bits.bit_count() == 1:
            limits += [(other, ~bits) for other in suit if other != card]
        once = twice = 0
        for other in suit:
            once, twice = once | options[other], twice | once & options[other]
        if once.bit_count() < lockers:
            return card
        if alone := once ^ twice:  # lockers that only one card of the suit can fill
            limits += [(other, alone) for other in suit if options[other] & alone]
        for other, allowed in limits:
            if options[other] & ~allowed:
                options[other] &= allowed
                if not options[other]:
                    return other
                changed.append(other)
    return None
