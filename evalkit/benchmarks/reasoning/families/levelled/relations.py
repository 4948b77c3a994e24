"""Relations that are defined by others, and two networks with the same structure."""

from collections.abc import Sequence
from typing import Any, Self

from evalkit.benchmarks.reasoning.families.levelled.base import (
    LevelledPuzzle,
    Numbers,
    PuzzleText,
    effort,
    listed,
)
from evalkit.benchmarks.reasoning.families.puzzle import PEOPLE, Wording, replaced
from evalkit.data.draws import Draws

_ROLES = ("mentor", "doctor", "lawyer")
_ASKED = 3
Edge = tuple[int, int]


class ContactChains(LevelledPuzzle):
    """Each relation is a permutation, so two people's chains never merge."""

    family = "relational"
    source = "synthetic_reasoning"
    skills = ("logical_deduction",)
    form = "words"
    words = PEOPLE
    asides = ("House {0} of the village has {1} windows.", "Field {0} has {1} sheep in it.")

    roles: tuple[Numbers, ...]  # for each of _ROLES, who has it for each person
    definitions: tuple[Numbers, ...]  # earlier relations, in the order in which they are followed

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        people = min(5 + 2 * scale, len(PEOPLE))
        definitions = []
        for new in range(len(_ROLES), len(_ROLES) + 1 + effort(scale) * 6 // (5 * people)):
            others = draws.sample(range(max(0, new - 5), new - 1), 1 + (scale > 4))
            definitions.append(tuple(draws.shuffled([new - 1, *others])))
        roles = tuple(_derangement(people, draws) for _ in _ROLES)
        return cls(roles=roles, definitions=tuple(definitions))

    def search(self) -> Numbers | None:
        tables = list(self.roles)
        for first, *others in self.definitions:
            table = tables[first]
            for other in others:
                table = tuple(tables[other][person] for person in table)
            tables.append(table)
        return tables[-1]

    def confirms(self, found: Numbers) -> bool:
        """From the other end: whose contact each person is."""
        whose = [{other: person for person, other in enumerate(role)} for role in self.roles]
        for parts in self.definitions:
            back = {person: person for person in range(len(found))}
            for part in reversed(parts):
                back = {person: whose[part][at] for person, at in back.items()}
            whose.append(back)
        return whose[-1] == {other: person for person, other in enumerate(found)}

    def asked(self, found: Numbers) -> str:
        return listed(PEOPLE[person] for person in found[:_ASKED])

    def altered(self, draws: Draws) -> Self:
        role = self.roles[at := draws.below(len(_ROLES))]
        a, b = draws.sample(range(len(role)), 2)
        if a == role[b] or b == role[a]:  # someone would be their own
            return self
        swapped = replaced(replaced(role, a, role[b]), b, role[a])
        return self.but(roles=replaced(self.roles, at, swapped))

    def text(self, wording: Wording) -> PuzzleText:
        numbers = wording.shuffled(map(str, range(1, len(self.definitions) + 1)))
        terms = [*_ROLES, *(f"K{number}" for number in numbers)]
        facts = [
            f"{PEOPLE[person]}'s "
            + listed(f"{r} is {PEOPLE[other]}" for r, other in zip(_ROLES, others, strict=True))
            + "."
            for person, others in enumerate(zip(*self.roles, strict=True))
        ]
        for term, parts in zip(terms[len(_ROLES) :], self.definitions, strict=True):
            chain = "'s ".join(terms[part] for part in parts)
            frames = ("Anyone's {0} is their {1}.", "A person's {1} is called their {0}.")
            facts.append(wording.phrase(*frames).format(term, chain))
        return PuzzleText(
            "The people of a village have words such as K1 for their contacts. A person can be "
            "their own contact.",
            facts,
            f"Who is the {terms[-1]} of the first, of the second and of the third of these people: "
            f"{listed(PEOPLE[:_ASKED])}? Give just the three names, in that order.",
        )


def _derangement(size: int, draws: Draws) -> Numbers:
    while True:
        order = draws.shuffled(range(size))
        if all(at != each for at, each in enumerate(order)):
            return tuple(order)


class TwinNetworks(LevelledPuzzle):
    """From scale 8, every node has four links, so only the cycles tell nodes apart."""

    family = "analogy"
    source = "synthetic_language"
    skills = ("analogical_reasoning",)
    form = "list"
    asides = ("Town {0} has {1} shops.", "Island {0} has {1} palm trees.")

    roads: tuple[Edge, ...]
    ferries: tuple[Edge, ...]

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        size = max(6 + 2 * scale, 18 * scale - 24)
        while True:
            tours = [draws.shuffled(range(size)) for _ in range(2)]
            edges = _sorted([(tour[at - 1], tour[at]) for tour in tours for at in range(size)])
            if scale < 8 or len(edges) == 2 * size:
                break
        roads = _sorted(draws.sample(edges, len(edges) - max(0, 8 - scale) // 2))
        twin = draws.shuffled(range(size))
        return cls(roads=roads, ferries=_sorted([(twin[a], twin[b]) for a, b in roads]))

    def search(self) -> Numbers | None:
        """Nodes are told apart by their surroundings, and then by their neighbours' colours."""
        size = 1 + max(b for _, b in (*self.roads, *self.ferries))
        near: list[set[int]] = [set() for _ in range(2 * size)]
        for a, b in (*self.roads, *((a + size, b + size) for a, b in self.ferries)):
            near[a].add(b)
            near[b].add(a)
        two_away = [set[int]().union(*(near[other] for other in each)) for each in near]
        colours = _numbered(
            [(len(a), len(b), len(a & b)) for a, b in zip(near, two_away, strict=True)]
        )
        before = -1
        while max(colours) > before:
            before = max(colours)
            around = [tuple(sorted(colours[other] for other in each)) for each in near]
            colours = _numbered(list(zip(colours, around, strict=True)))
        islands = {colour: island for island, colour in enumerate(colours[size:])}
        if not all(near) or len(islands) < size or islands.keys() != set(colours[:size]):
            return None
        return tuple(islands[colour] for colour in colours[:size])

    def confirms(self, found: Numbers) -> bool:
        return _sorted([(found[a], found[b]) for a, b in self.roads]) == self.ferries

    def asked(self, found: Numbers) -> str:
        return listed(island + 1 for island in found[:_ASKED])

    def altered(self, draws: Draws) -> Self:
        one, other = draws.below(_ASKED), draws.pick(self.roads)[1]
        swap = {one: other, other: one}
        return self.but(roads=_sorted([(swap.get(a, a), swap.get(b, b)) for a, b in self.roads]))

    def text(self, wording: Wording) -> PuzzleText:
        return PuzzleText(
            "Roads join numbered towns, and ferries join numbered islands. Each link goes both "
            'ways and is listed once: "1: 4 7" links 1 with 4 and with 7. The islands are '
            f"{wording.phrase('an exact analogue', 'a perfect likeness')} of the towns: each town "
            "has its own island, and two towns have a road just when their islands have a ferry."
            f"\n\nRoads:\n{_adjacency(self.roads)}\n\nFerries:\n{_adjacency(self.ferries)}",
            (),
            "Which islands are to the ferries as towns 1, 2 and 3 are to the roads? Give just the "
            "three islands' numbers, in that order.",
        )


def _sorted(edges: Sequence[Edge]) -> tuple[Edge, ...]:
    return tuple(sorted({(min(edge), max(edge)) for edge in edges}))


def _numbered(marks: Sequence[Any]) -> list[int]:
    numbers: dict[Any, int] = {}
    return [numbers.setdefault(mark, len(numbers)) for mark in marks]


def _adjacency(edges: Sequence[Edge]) -> str:
    lines: dict[int, str] = {}
    for a, b in edges:
        lines[a] = f"{lines.get(a, f'{a + 1}:')} {b + 1}"
    return "\n".join(lines.values())
