import random
from collections.abc import Iterator
from itertools import pairwise


def case(times: list[int], rates: list[int]) -> tuple[list[object], object]:
    # The shoelace formula, on the polygon between the graph and the time axis.
    outline = [(times[0], 0), *zip(times, rates, strict=True), (times[-1], 0), (times[0], 0)]
    doubled = sum(x1 * y2 - x2 * y1 for (x1, y1), (x2, y2) in pairwise(outline))
    return [times, rates], abs(doubled) / 2


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    yield case([7], [9])
    yield case([0, 5], [0, 0])
    yield case([2, 5], [0, 1])
    yield case([0, 100000], [1000, 1000])
    for size in (2, 3, 5, 8, 13):
        yield case(sorted(rng.sample(range(40), size)), [rng.randint(0, 9) for _ in range(size)])
    yield case(sorted(rng.sample(range(100001), 5000)), [rng.randint(0, 1000) for _ in range(5000)])
