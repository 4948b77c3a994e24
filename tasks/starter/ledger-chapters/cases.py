import random
from collections.abc import Iterator
from itertools import pairwise, product

MODULUS = 1_000_000_007


def every_cutting(low: int, high: int, entries: list[int]) -> int:
    total = 0
    for chosen in product((False, True), repeat=len(entries) - 1):
        cuts = [0, *(place for place, cut in enumerate(chosen, 1) if cut), len(entries)]
        total += all(low <= sum(entries[start:end]) <= high for start, end in pairwise(cuts))
    return total


def every_chapter_sum(low: int, high: int, entries: list[int]) -> int:
    """Quick only when few sums are allowed."""
    ways_at = {0: 1}
    balance = ways = 0
    for entry in entries:
        balance += entry
        ways = sum(ways_at.get(balance - total, 0) for total in range(low, high + 1)) % MODULUS
        ways_at[balance] = ways_at.get(balance, 0) + ways
    return ways


def case(low: int, high: int, entries: list[int], ways: int | None = None) -> tuple[str, str]:
    if ways is None:
        ways = (every_cutting if len(entries) <= 12 else every_chapter_sum)(low, high, entries)
    return f"{len(entries)} {low} {high}\n{' '.join(map(str, entries))}\n", f"{ways}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case(0, 0, [0])
    yield case(-3, -1, [1])
    yield case(1, 2, [-8, 9])
    yield case(0, 0, [0] * 40)
    for size in (5, 8, 10, 12, 80):
        entries = rng.choices(range(-5, 6), k=size - 1)
        yield case(rng.randint(-4, -1), rng.randint(1, 5), [*entries, -sum(entries)])
    entries = rng.choices(range(-6, 7), k=19999)
    yield case(-5, 7, [*entries, -sum(entries)])
    # No chapter can leave these bounds, so every set of cuts counts.
    entries = rng.choices(range(-(10**6), 10**6 + 1), k=20000)
    yield case(-(10**12), 10**12, entries, pow(2, 19999, MODULUS))
