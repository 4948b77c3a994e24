"""Valid: a count below N, then that many swaps of positions i < j that sort the permutation.

The stored output is not read: the data set's is known to be wrong.
"""

import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    n, *values = map(int, given.split())
    head, *rest = answer.split(maxsplit=1)
    [count] = integers(head, 1)
    if not 0 <= count < n:
        return False
    positions = integers("".join(rest), 2 * count)
    for i, j in zip(positions[::2], positions[1::2], strict=True):
        if not 1 <= i < j <= n:
            return False
        values[i - 1], values[j - 1] = values[j - 1], values[i - 1]
    return values == sorted(values)
