"""Valid: just the books that book 1 depends on, once each, every one after its prerequisites."""

import re
from itertools import islice

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    numbers = map(int, given.split())
    n = next(numbers)
    needs = {book: list(islice(numbers, next(numbers))) for book in range(1, n + 1)}
    required: set[int] = set()
    pending = [1]
    while pending:
        found = set(needs[pending.pop()]) - required
        required |= found
        pending += found

    order = integers(answer, len(required))
    position = {book: index for index, book in enumerate(order)}
    return position.keys() == required and all(
        position[earlier] < position[book] for book in order for earlier in needs[book]
    )
