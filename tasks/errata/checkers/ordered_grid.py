"""Valid: N rows of N bits whose rows rise strictly in the order P and columns in the order Q."""

from itertools import pairwise


def rises(lines: list[str], order: list[int]) -> bool:
    return all(lines[i - 1] < lines[j - 1] for i, j in pairwise(order))


def check(given: str, expected: str, answer: str) -> bool:
    n, *orders = map(int, given.split())
    rows = answer.split(maxsplit=n)
    if len(rows) != n or any(len(row) != n or row.strip("01") for row in rows):
        return False
    columns = ["".join(column) for column in zip(*rows, strict=True)]
    return rises(rows, orders[:n]) and rises(columns, orders[n:])
