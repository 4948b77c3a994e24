import random
from collections.abc import Iterator


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    shapes = [(1, 1), (1, 2), (4, 1), (1, 3)]
    shapes += [(rng.randint(2, 5), rng.randint(2, 8)) for _ in range(4)]
    shapes += [(60, 59), (60, 60)]
    for height, width in shapes:
        quilt = [[rng.randint(1, 99) for _ in range(width)] for _ in range(height)]
        folded = [[0] * ((width + 1) // 2) for _ in range(height)]
        for r, row in enumerate(quilt):
            for c, thickness in enumerate(row):
                folded[r][min(c, width - 1 - c)] += thickness
        yield [quilt], folded
