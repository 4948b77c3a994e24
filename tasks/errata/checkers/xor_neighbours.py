"""Valid: "Yes" and a label from 1 to 2**60-1 a vertex, so that each one's neighbours XOR to 0.

"No" is valid only if it is the stored output.
"""

import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    if answer.strip() == "No":
        return expected.strip() == "No"
    numbers = list(map(int, given.split()))
    n = numbers[0]
    verdict, rest = answer.split(maxsplit=1)
    labels = integers(rest, n)
    if verdict != "Yes" or not all(1 <= label < 2**60 for label in labels):
        return False
    around = [0] * n
    for u, v in zip(numbers[2::2], numbers[3::2], strict=False):
        around[u - 1] ^= labels[v - 1]
        around[v - 1] ^= labels[u - 1]
    return not any(around)
