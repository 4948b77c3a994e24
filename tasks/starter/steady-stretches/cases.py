import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator


def brute_force(shortest: int, mean: int, days: list[int]) -> int:
    return sum(
        sum(days[start:end]) == mean * (end - start)
        for start in range(len(days))
        for end in range(start + shortest, len(days) + 1)
    )


def by_groups(shortest: int, mean: int, days: list[int]) -> int:
    groups = defaultdict(list, {0: [0]})
    ridden = 0
    for day, distance in enumerate(days, 1):
        ridden += distance
        groups[ridden - mean * day].append(day)
    return sum(
        len(group) - bisect_left(group, day + shortest)
        for group in groups.values()
        for day in group
    )


def case(shortest: int, mean: int, days: list[int]) -> tuple[str, str]:
    oracle = brute_force if len(days) <= 100 else by_groups
    text = f"{len(days)} {shortest} {mean}\n{' '.join(map(str, days))}\n"
    return text, f"{oracle(shortest, mean, days)}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case(1, 0, [0])
    yield case(1, 200, [199])
    yield case(4, 2, [1, 3, 0, 4])
    yield case(2, 5, [5] * 6)
    for size in (6, 10, 18, 30, 60):
        yield case(rng.randint(1, 5), 2, rng.choices(range(5), k=size))
    yield case(50, 100, rng.choices(range(201), k=100000))
    yield case(3, 9, [9] * 100000)
