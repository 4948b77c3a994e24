import random
from collections.abc import Iterator


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    yield [[]], []
    yield [[0]], []
    yield [[7, 7, 0, 7]], [7, 7, 7]
    yield [[-100, 100]], [100]
    for size in (1, 2, 4, 7, 50):
        kept = [rng.randint(1, 100) for _ in range(size)]
        numbers = kept.copy()
        for _ in range(size):
            numbers.insert(rng.randint(0, len(numbers)), rng.randint(-100, 0))
        yield [numbers], kept
