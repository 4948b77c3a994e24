"""Valid: a length, then that many distinct vertices, each pointing to the next in a ring."""

import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    successor = list(map(int, given.split()))  # N comes first, so vertex v is at index v.
    n = successor[0]
    head, rest = answer.split(maxsplit=1)
    [length] = integers(head, 1)
    if not 2 <= length <= n:
        return False
    cycle = integers(rest, length)
    return (
        len(set(cycle)) == length
        and all(1 <= vertex <= n for vertex in cycle)
        and [successor[vertex] for vertex in cycle] == cycle[1:] + cycle[:1]
    )
