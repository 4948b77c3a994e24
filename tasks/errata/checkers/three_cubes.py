"""Valid: "Yes" and corners, within 100 of zero, of three cubes that overlap in the given volumes.

"No" is valid only if it is the stored output.
"""

import math
import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
SIDE = 7


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def shared_volume(*corners: list[int]) -> int:
    return math.prod(max(0, min(axis) + SIDE - max(axis)) for axis in zip(*corners, strict=True))


def check(given: str, expected: str, answer: str) -> bool:
    if answer.strip() == "No":
        return expected.strip() == "No"
    verdict, rest = answer.split(maxsplit=1)
    coordinates = integers(rest, 9)
    if verdict != "Yes" or any(abs(value) > 100 for value in coordinates):
        return False
    a, b, c = coordinates[:3], coordinates[3:6], coordinates[6:]
    thrice = shared_volume(a, b, c)
    twice = shared_volume(a, b) + shared_volume(b, c) + shared_volume(a, c) - 3 * thrice
    once = 3 * SIDE**3 - 2 * twice - 3 * thrice
    return [once, twice, thrice] == list(map(int, given.split()))
