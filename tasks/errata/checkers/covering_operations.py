"""Valid: the stored cost, then a 0, 1 or 2 a range, which together cover 1 to N at that cost.

1 covers the range, 2 covers all but the range, and each costs one.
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
    best = int(expected.split()[0])
    if best == -1:
        return answer.strip() == "-1"
    numbers = list(map(int, given.split()))
    n, m = numbers[0], numbers[1]
    cost, *operations = integers(answer, 1 + m)
    if not set(operations) <= {0, 1, 2} or not cost == best == m - operations.count(0):
        return False

    spans = []
    for operation, left, right in zip(operations, numbers[2::2], numbers[3::2], strict=False):
        if operation == 1:
            spans.append((left, right))
        elif operation == 2:
            spans += [(1, left - 1), (right + 1, n)]
    covered = 0
    for left, right in sorted(spans):
        if left <= covered + 1:
            covered = max(covered, right)
    return covered == n
