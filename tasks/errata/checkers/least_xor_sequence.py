"""Valid: N non-negative integers that meet every XOR constraint and have the stored sum.

"-1" is valid if and only if it is the stored output.
"""

import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    if expected.strip() == "-1":
        return answer.strip() == "-1"
    numbers = list(map(int, given.split()))
    values = integers(answer, numbers[0])
    constraints = zip(numbers[2::3], numbers[3::3], numbers[4::3], strict=False)
    return (
        min(values) >= 0
        and sum(values) == sum(map(int, expected.split()))
        and all(values[x - 1] ^ values[y - 1] == z for x, y, z in constraints)
    )
