"""Instructions to follow to the letter, round after round, and a report in a set form."""

import json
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

_MOVES = (
    "Reverse the order of the first N cards, where N is one less than the last card's number.",
    "Take the first card's number N. Of the other cards, move the first to the end, N times.",
    "If the first card is even, swap the second and the last. If not, swap the second and third.",
    "Move the last card to the front.",
    "If the round's number is a multiple of 3, reverse the whole row.",
    "If the first card is greater than the last, reverse the cards between them.",
)


class CardDrill(Recurrence):
    family = "instructions"
    source = "synthetic_language"
    skills = ("instruction_following", "structured_output")
    form = "json"
    asides = (
        "Cancelled instruction {0}, not to be followed: move the first card to the end {1} times.",
        "Instruction {0} of another game, not of this one: reverse the row in round {1}.",
    )

    moves: Numbers

    @classmethod
    def draw(cls, draws: Draws, scale: int) -> Self:
        moves = draws.shuffled([0, 1, 3, *draws.sample((2, 4, 5), min(scale // 2, 3))])
        cards = draws.shuffled(range(1, 7 + min(scale, 10)))
        return cls(start=tuple(cards), steps=1 + effort(scale) // 11, moves=tuple(moves))

    def forward(self, state: Numbers, step: int) -> Numbers:
        for move in self.moves:
            state = _moved(state, move, step, 1)
        return state

    def backward(self, state: Numbers, step: int) -> Numbers:
        for move in reversed(self.moves):
            state = _moved(state, move, step, -1)
        return state

    def asked(self, found: Numbers) -> str:
        odd = [card for card in found if card % 2]
        ends = {"first": found[0], "last": found[-1]}
        return json.dumps({"row": found, "ends": ends, "odd": "-".join(map(str, odd))})

    def altered(self, draws: Draws) -> Self:
        a, b = draws.sample(self.start, 2)
        return self.but(start=tuple({a: b, b: a}.get(card, card) for card in self.start))

    def text(self, wording: Wording) -> PuzzleText:
        moves = "\n".join(f"{at}. {_MOVES[move]}" for at, move in enumerate(self.moves, 1))
        return PuzzleText(
            f"Numbered cards lie in a row, from first to last: {listed(self.start)}. "
            f"{wording.phrase('Play', 'Carry out')} rounds 1 to {self.steps}. In each round, "
            f"follow these instructions in order:\n{moves}",
            (),
            f"{wording.phrase('Describe', 'Report')} the final row as one JSON object with exactly "
            'these keys: "row", an array of the numbers in order; "ends", an object with the '
            'numbers "first" and "last"; "odd", a string of the odd numbers in the order of the '
            "row, joined by hyphens without spaces.",
        )


def _moved(row: Numbers, move: int, step: int, way: int) -> Numbers:
    """With `way` -1 the move is undone. Most moves undo themselves."""
    first, last = row[0], row[-1]
    match move:
        case 0:
            return row[: last - 1][::-1] + row[last - 1 :]
        case 1:
            cut = 1 + way * first % (len(row) - 1)
            return first, *row[cut:], *row[1:cut]
        case 2:
            other = 2 if first % 2 else len(row) - 1
            return replaced(replaced(row, 1, row[other]), other, row[1])
        case 3:
            return row[-way:] + row[:-way]
        case 4:
            return row if step % 3 else row[::-1]
    return (first, *row[-2:0:-1], last) if first > last else row
