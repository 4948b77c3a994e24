import random
from collections.abc import Iterator


def case(lane: int, lengths: list[int]) -> tuple[str, str]:
    # fewest[end] tries every possible last load of the first `end` vehicles.
    fewest = [0]
    for end in range(1, len(lengths) + 1):
        options = []
        for start in reversed(range(end)):
            if sum(lengths[start:end]) + end - start - 1 > lane:
                break
            options.append(fewest[start] + 1)
        fewest.append(min(options))
    return f"{len(lengths)} {lane}\n{' '.join(map(str, lengths))}\n", f"{fewest[-1]}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case(1, [1])
    yield case(9, [4, 4])
    yield case(7, [2, 2, 2])
    yield case(5, [5, 5, 5])
    for size in (5, 8, 12, 20, 40):
        yield case(rng.randint(8, 20), [rng.randint(1, 8) for _ in range(size)])
    yield case(1000, [rng.randint(1, 1000) for _ in range(20000)])
