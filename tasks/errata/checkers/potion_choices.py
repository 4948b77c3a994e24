"""Valid: the stored K, then a 0 or 1 a potion, so that all monsters fall and at most K are held.

"-1" is valid if and only if it is the stored output.
The stored choices are not read: the data set's can be invalid.
"""

import re
from collections import Counter

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
FIND = 1


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    best = int(expected.split()[0])
    if best == -1:
        return answer.strip() == "-1"
    numbers = list(map(int, given.split()))
    kinds, potions = numbers[1::2], numbers[2::2]
    claimed, *choices = integers(answer, 1 + kinds.count(FIND))
    if claimed != best or not set(choices) <= {0, 1}:
        return False

    taken = iter(choices)
    bag: Counter[int] = Counter()
    held = peak = 0
    for kind, potion in zip(kinds, potions, strict=False):
        change = next(taken) if kind == FIND else -1
        bag[potion] += change
        if bag[potion] < 0:
            return False
        held += change
        peak = max(peak, held)
    return peak == best
