"""Valid: positions i < j < k whose values add up to X.

"-1" is valid only if it is the stored output.
"""

import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    if answer.strip() == "-1":
        return expected.strip() == "-1"
    i, j, k = integers(answer, 3)
    tokens = given.split()
    n, target, values = int(tokens[0]), int(tokens[1]), tokens[2:]
    return 1 <= i < j < k <= n and sum(int(values[at - 1]) for at in (i, j, k)) == target
