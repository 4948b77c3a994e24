import random
from collections.abc import Iterator


def case(most: int, weights: list[int]) -> tuple[str, str]:
    # Two weights in one bucket are close enough, and so may be two in neighbouring buckets.
    given = f"{len(weights)} {most}\n{' '.join(map(str, weights))}\n"
    buckets: dict[int, int] = {}
    for child, weight in enumerate(weights, 1):
        own = weight // (most + 1)
        for other in filter(None, map(buckets.get, (own - 1, own, own + 1))):
            if abs(weights[other - 1] - weight) <= most:
                return given, f"{other} {child}\n"
        buckets[own] = child
    return given, "-1\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case(0, [7, 7])
    yield case(3, [10, 50, 13])
    yield case(1, [9, 1, 5, 20, 4])
    for size in (3, 5, 8, 12, 40):
        yield case(rng.randint(0, 6), [rng.randint(1, 100) for _ in range(size)])
    yield case(49, rng.sample(range(1, 1000000, 50), 20000))
    yield case(0, [rng.randint(1, 1000000) for _ in range(20000)])
