"""Valid: an N by N grid with T at its centre and 1 to N*N-1 along a path of adjacent cells."""

from itertools import pairwise


def check(given: str, expected: str, answer: str) -> bool:
    n = int(given)
    cells = answer.split(maxsplit=n * n)
    if len(cells) != n * n or cells[n * n // 2] != "T":
        return False
    place = {cell: divmod(index, n) for index, cell in enumerate(cells)}
    parts = [str(part) for part in range(1, n * n)]
    if not all(part in place for part in parts):
        return False
    path = [place[part] for part in parts]
    return all(abs(r - s) + abs(c - d) == 1 for (r, c), (s, d) in pairwise(path))
