import random
from collections.abc import Iterator

Grid = list[list[int]]


def row_by_row(rye: Grid, beans: Grid, hedge: int) -> int:
    """Try every sowing of each row against every sowing of the last; for narrow farms."""
    width = len(rye[0])
    sowings = range(1 << width)
    best = [0] * len(sowings)
    for crops in zip(rye, beans, strict=True):
        best = [
            sum(crops[row >> c & 1][c] for c in range(width))
            - hedge * sum((row >> c & 1) != (row >> (c - 1) & 1) for c in range(1, width))
            + max(best[above] - hedge * (row ^ above).bit_count() for above in sowings)
            for row in sowings
        ]
    return max(best)


def case(rye: Grid, beans: Grid, hedge: int) -> tuple[list[object], object]:
    return [rye, beans, hedge], row_by_row(rye, beans, hedge)


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    def grid(height: int, width: int, most: int) -> Grid:
        return [rng.choices(range(most + 1), k=width) for _ in range(height)]

    yield case([[0]], [[0]], 1000)
    yield case([[3, 0], [0, 3]], [[0, 4], [4, 0]], 0)
    yield case([[0, 0, 5, 5]], [[4, 4, 0, 0]], 1000)
    yield case([[0], [9]], [[9], [0]], 2)
    for height, width in [(2, 2), (3, 3), (2, 5), (5, 4), (6, 5)]:
        yield case(grid(height, width, 20), grid(height, width, 20), rng.randint(2, 5))
    yield case(grid(20, 6, 1000), grid(20, 6, 1000), 170)
    # When all columns are alike, the best sowing of one column is best for each.
    rye, beans = grid(20, 1, 1000), grid(20, 1, 1000)
    wide = [[row * 20 for row in crop] for crop in (rye, beans)]
    yield [*wide, 250], 20 * row_by_row(rye, beans, 250)
