"""A chain that needs facts which the prompt does not give: the periodic table, above all."""

from string import ascii_lowercase
from typing import Self

from evalkit.benchmarks.reasoning.families.levelled.base import (
    Numbers,
    PuzzleText,
    effort,
    listed,
)
from evalkit.benchmarks.reasoning.families.levelled.recurrences import Recurrence
from evalkit.benchmarks.reasoning.families.puzzle import Wording, replaced
from evalkit.data.draws import Draws

_SYMBOLS = (  # noqa: SIM905
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
    "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb "
    "Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm "
    "Bk Cf Es Fm"
).split()
_WORTHS = [sum(1 + ascii_lowercase.index(c) for c in symbol.lower()) for symbol in _SYMBOLS]
_FACTS = {
    5: "the number of rings on the Olympic flag",
    6: "the number of legs of an insect",
    7: "the number of sides of a heptagon",
    9: "the number of the Muses in Greek myth",
    11: "the number of the Apollo mission that first landed people on the Moon",
    12: "the number of faces of a dodecahedron",
    14: "the number of lines in a sonnet",
    15: "the number of players that a rugby union team fields",
    20: "the number of faces of an icosahedron",
    24: "the number of letters in the modern Greek alphabet",
    32: "the freezing point of water in degrees Fahrenheit",
    36: "the number of inches in a yard",
    40: "the value of the Roman numeral XL",
    45: "the last two digits of the year in which the Second World War ended",
    46: "the number of chromosomes in a typical human body cell",
    50: "the number of stars on the flag of the United States",
    52: "the number of cards in a bridge deck",
    64: "the number of squares on a chessboard",
    66: "the last two digits of the year of the Battle of Hastings",
    88: "the number of keys on a standard piano",
    89: "the last two digits of the year in which the Bastille was stormed",
}


class ElementChain(Recurrence):
    family = "knowledge"
    source = "synthetic_language"
    skills = ("factual_recall", "knowledge_integration")
    form = "list"
    asides = ("Shelf {0} of the laboratory holds {1} jars.", "Sample {0} weighs {1} grams.")

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        return cls(start=tuple(draws.sample(list(_FACTS), 3)), steps=1 + effort(scale) * 2 // 3)

    def forward(self, state: Numbers, step: int) -> Numbers:
        return *state[1:], (state[0] + _WORTHS[state[2] - 1] + step - 1) % 100 + 1

    def backward(self, state: Numbers, step: int) -> Numbers:
        worth = sum(ord(letter) - ord("@") for letter in _SYMBOLS[state[1] - 1].upper())
        return (state[2] - worth - step) % 100 or 100, *state[:2]

    def asked(self, found: Numbers) -> str:
        return listed(found)

    def altered(self, draws: Draws) -> Self:
        return self.but(start=replaced(self.start, draws.below(3), draws.pick(list(_FACTS))))

    def text(self, wording: Wording) -> PuzzleText:
        return PuzzleText(
            f"A list {wording.phrase('starts with', 'at first holds')} three numbers: "
            f"{'; '.join(_FACTS[each] for each in self.start)}. In each step (1, 2, 3 and so on), "
            "take the chemical element whose atomic number is the last number of the list. Add up "
            "the places in the alphabet of the letters of its symbol (A is 1, Z is 26). Add the "
            "third number from the end of the list, and the step's own number. Subtract 100 until "
            "the sum is from 1 to 100, and write it at the end of the list.",
            (),
            f"{wording.phrase('Give', 'State')} the last three numbers of the list after step "
            f"{self.steps}, in order.",
        )
