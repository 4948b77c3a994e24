"""Valid: a permutation that joins each point P to a point Q so that no two segments cross.

No three points are collinear, so the shortest matching is one, and "-1" is never valid.
"""

import re
from itertools import combinations

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
Point = tuple[int, int]


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def turn(a: Point, b: Point, c: Point) -> int:
    """Positive if c lies to the left of the line from a to b, negative if to the right."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def check(given: str, expected: str, answer: str) -> bool:
    n, *coordinates = map(int, given.split())
    points = list(zip(coordinates[::2], coordinates[1::2], strict=False))
    partners = integers(answer, n)
    if sorted(partners) != list(range(1, n + 1)):
        return False
    segments = [(points[i], points[n + partner - 1]) for i, partner in enumerate(partners)]
    return not any(
        turn(a, b, c) * turn(a, b, d) < 0 and turn(c, d, a) * turn(c, d, b) < 0
        for (a, b), (c, d) in combinations(segments, 2)
    )
