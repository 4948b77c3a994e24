"""Logic that takes search or elimination: clauses near the threshold, and parities."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Self

from pydantic import Field

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    listed,
    stage_sizes,
)
from evalkit.benchmarks.reasoning.families.puzzle import PEOPLE, Wording, replaced
from evalkit.data.draws import Draws

_WIDEST = 36  # clubs that are searched together
# How many of a clause's three literals are true. The mean is 1.5, so counting signs tells nothing.
_TRUE_LITERALS = (1, 1, 1, 1, 1, 2, 2, 3)
_MOST_ASKED = 30

Masks = tuple[int, int]  # the bits of a clause's plain and negated variables


class ClubRules(LevelledPuzzle):
    """3-SAT. A large one comes in stages that rest on earlier ones, so that it can be proved."""

    family = "syllogism"
    source = "synthetic_reasoning"
    skills = ("logical_deduction",)
    form = "set"
    asides = ("Club {0} meets in room {1}.", "Club {0} is {1} years old.")

    widths: tuple[Annotated[int, Field(ge=3, le=_WIDEST)], ...]  # the clubs of each stage
    stages: tuple[tuple[Numbers, ...], ...]  # of clauses, in which -4 is "not in club 4"

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        widths = stage_sizes(3 + 10 * scale // 3, _WIDEST, 3)
        truth, done, stages = 0, 0, []
        for width in widths:
            truth |= draws.below(1 << width) << done
            stages.append(_stage(draws, truth, done, width))
            done += width
        return cls(widths=widths, stages=tuple(stages))

    def search(self) -> Numbers | None:
        truth = done = 0
        for width, clauses in zip(self.widths, self.stages, strict=True):
            models = list(islice(_models(clauses, truth, done, width), 2))
            if len(models) != 1:
                return None
            truth, done = models[0], done + width
        return tuple(club for club in range(1, truth.bit_length() + 1) if truth >> club - 1 & 1)

    def confirms(self, found: Numbers) -> bool:
        """Breadth first, without propagation: every partial assignment that breaks no clause."""
        alive, decided = [0], 0
        for clauses in self.stages:
            waiting = list(map(_masks, clauses))
            for club, _ in Counter(abs(each) for one in clauses for each in one).most_common():
                if not decided & (bit := 1 << club - 1):
                    decided |= bit
                    alive += [each | bit for each in alive]
                for plain, negated in waiting:
                    if (both := plain | negated) & bit and both & decided == both:
                        alive = [each for each in alive if each & both != negated]
        return alive == [sum(1 << club - 1 for club in found)]

    def asked(self, found: Numbers) -> str:
        return listed(club for club in found if club > sum(self.widths[:-1]))

    def altered(self, draws: Draws) -> Self:
        club = sum(self.widths) - draws.below(self.widths[-1])
        last = [tuple(-x if abs(x) == club else x for x in one) for one in self.stages[-1]]
        return self.but(stages=(*self.stages[:-1], tuple(last)))

    def text(self, wording: Wording) -> PuzzleText:
        (name,), clubs = wording.names(PEOPLE, 1), sum(self.widths)
        first, rules = clubs - self.widths[-1] + 1, []
        for *given, last in (clause for clauses in self.stages for clause in clauses):
            group = " and ".join(_membership(-each) for each in given)
            every, none = f"All {group} are {_membership(last)}.", f"None {group} are "
            rules.append(wording.phrase(every, f"{none}{_membership(-last)}."))
        return PuzzleText(
            f"A town has clubs 1 to {clubs}, and {name} lives there. Each resident is in some "
            'clubs and outside the others. The rules below hold for all residents. "All in 1 and '
            'outside 2 are in 3" means that whoever is in club 1 but not in club 2 is in club 3.',
            rules,
            f"Which of the clubs {first} to {clubs} is {name} in? List them all.",
        )


def _membership(literal: int) -> str:
    return f"in {literal}" if literal > 0 else f"outside {-literal}"


def _stage(draws: Draws, truth: int, done: int, width: int) -> tuple[Numbers, ...]:
    """Random clauses that hold, and then one against each other model, until none is left."""

    def clause() -> Numbers:
        clubs = draws.sample(range(done + 1, done + width + 1), 3)
        true = draws.pick(_TRUE_LITERALS)
        signed = [
            club if (truth >> club - 1 & 1) == (at < true) else -club
            for at, club in enumerate(clubs)
        ]
        if done and not draws.below(4):  # a false literal, which only the earlier stages show
            earlier = draws.between(max(1, done - width + 1), done)
            signed.append(-earlier if truth >> earlier - 1 & 1 else earlier)
        return tuple(draws.shuffled(signed))

    clauses = [clause() for _ in range(max(0, 4 * width - 16))]
    while rivals := [m for m in islice(_models(clauses, truth, done, width), 2) if m != truth]:
        drawn = iter(clause, None)
        clauses.append(next(one for one in drawn if _left([_masks(one)], rivals[0], 0)))
    return tuple(clauses)


def _masks(clause: Numbers) -> Masks:
    return sum(1 << x - 1 for x in clause if x > 0), sum(1 << -x - 1 for x in clause if x < 0)


def _left(clauses: Iterable[Masks], true: int, free: int) -> list[Masks]:
    """The clauses that do not hold yet, with only their free variables."""
    false = ~(true | free)
    return [(p & free, n & free) for p, n in clauses if not (p & true or n & false)]


def _models(clauses: Sequence[Numbers], known: int, done: int, width: int) -> Iterator[int]:
    """Depth first, always on a shortest clause. The first `done` bits are those of `known`."""
    stack = [(list(map(_masks, clauses)), known & (1 << done) - 1, (1 << width) - 1 << done)]
    while stack:
        left, true, free = stack.pop()
        left = _left(left, true, free)
        choice = min((p | n for p, n in left), key=int.bit_count, default=free)
        if bit := choice & -choice:
            stack += [(left, true, free ^ bit), (left, true | bit, free ^ bit)]
        elif not left:
            yield true


class LampParities(LevelledPuzzle):
    """No statement settles a lamp until nearly all the others in it are known."""

    family = "propositional"
    source = "synthetic_reasoning"
    skills = ("logical_deduction",)
    form = "set"
    asides = ("Lamp {0} is rated at {1} watts.", "Lamp {0} was fitted {1} days ago.")

    groups: tuple[Numbers, ...]
    odd: Numbers  # 1 for each group in which an odd number of lamps is on

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        lamps, size = max(4, 7 * scale - 1), min(3 + scale // 4 * 2, 7)
        on = [draws.coin() for _ in range(lamps)]
        groups: list[Numbers] = []
        basis: list[int] = []
        while len(groups) < lamps:
            group = tuple(sorted(draws.sample(range(lamps), size)))
            if _extends(basis, sum(1 << lamp for lamp in group)):
                groups.append(group)
        return cls(groups=tuple(groups), odd=tuple(sum(on[x] for x in g) % 2 for g in groups))

    def search(self) -> Numbers | None:
        lamps = len(self.groups)
        pairs = zip(self.groups, self.odd, strict=True)
        rows = [sum(1 << lamp for lamp in group) | odd << lamps for group, odd in pairs]
        for lamp in range(lamps):
            at = next((at for at in range(lamp, lamps) if rows[at] >> lamp & 1), None)
            if at is None:
                return None
            pivot, rows[at] = rows[at], rows[lamp]
            rows = [row ^ pivot if row >> lamp & 1 else row for row in rows]
            rows[lamp] = pivot
        return tuple(row >> lamps for row in rows)

    def confirms(self, found: Numbers) -> bool:
        """It fits, and no set of lamps can be switched without changing some parity."""
        columns, basis = [0] * len(found), list[int]()
        for at, group in enumerate(self.groups):
            for lamp in group:
                columns[lamp] |= 1 << at
        fits = self.odd == tuple(sum(found[lamp] for lamp in group) % 2 for group in self.groups)
        return fits and all(_extends(basis, column) for column in columns)

    def asked(self, found: Numbers) -> str:
        return listed(lamp for lamp, is_on in enumerate(found[:_MOST_ASKED], 1) if is_on)

    def altered(self, draws: Draws) -> Self:
        at = draws.below(len(self.odd))
        return self.but(odd=replaced(self.odd, at, 1 - self.odd[at]))

    def text(self, wording: Wording) -> PuzzleText:
        frames = ("Of lamps {0}, an {1} number are on.", "An {1} number of lamps {0} are lit.")
        return PuzzleText(
            f"Each of the lamps 1 to {len(self.groups)} is on or off. Zero counts as even.",
            [
                wording.phrase(*frames).format(listed(x + 1 for x in group), ("even", "odd")[odd])
                for group, odd in zip(self.groups, self.odd, strict=True)
            ],
            f"Which of the lamps 1 to {min(len(self.groups), _MOST_ASKED)} are on? List them all.",
        )


def _extends(basis: list[int], vector: int) -> bool:
    """Adds the vector, unless it is an exclusive or of those that were added before."""
    for each in basis:
        vector = min(vector, vector ^ each)
    basis += [vector] * bool(vector)
    return bool(vector)
