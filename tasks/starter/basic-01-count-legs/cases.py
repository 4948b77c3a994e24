import random
from collections.abc import Iterator


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    farms = [(0, 0), (1, 0), (0, 1)]
    farms += [(rng.randint(0, 30), rng.randint(0, 30)) for _ in range(5)]
    farms.append((1000, 1000))
    for hens, goats in farms:
        yield [hens, goats], len("LR" * hens + "LRLR" * goats)
