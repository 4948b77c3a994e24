"""Valid: for each case, "Yes" and a ring of its red and blue pieces on distinct squares.

A red piece is one straight step from the next, and a blue piece one diagonal step.
"No" is valid only for the cases where it is stored.
"""

import re
from itertools import islice

COORDINATE = re.compile(r"[1-9][0-9]{0,8}|1000000000")
STEPS = {"R": {(0, 1), (1, 0)}, "B": {(1, 1)}}


def is_ring(tokens: list[str], red: int, blue: int) -> bool:
    colours, rows, columns = tokens[::3], tokens[1::3], tokens[2::3]
    if len(tokens) != 3 * (red + blue) or (colours.count("R"), colours.count("B")) != (red, blue):
        return False
    if not all(map(COORDINATE.fullmatch, rows + columns)):
        return False
    squares = list(zip(map(int, rows), map(int, columns), strict=True))
    moves = zip(colours, squares, squares[1:] + squares[:1], strict=True)
    return len(set(squares)) == len(squares) and all(
        (abs(r - s), abs(c - d)) in STEPS[colour] for colour, (r, c), (s, d) in moves
    )


def check(given: str, expected: str, answer: str) -> bool:
    counts = list(map(int, given.split()))[1:]
    stored = [word for word in expected.split() if word in ("Yes", "No")]
    tokens = iter(answer.split(maxsplit=len(counts) + 3 * sum(counts)))
    for case, (red, blue) in enumerate(zip(counts[::2], counts[1::2], strict=False)):
        verdict = next(tokens, None)
        if verdict == "No" == stored[case]:
            continue
        if verdict != "Yes" or not is_ring(list(islice(tokens, 3 * (red + blue))), red, blue):
            return False
    return next(tokens, None) is None
