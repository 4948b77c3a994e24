import random
from collections.abc import Iterator


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    yield [[], 0], True
    yield [[1], 0], False
    yield [[5], 5], True
    for size, spare in [(2, -1), (3, 0), (4, 1), (6, -4), (8, 30), (100, 0), (100, -1)]:
        prices = [rng.randint(1, 100) for _ in range(size)]
        yield [prices, sum(prices) + spare], spare >= 0
