import random
import re
from collections.abc import Iterator


def case(watches: list[list[int]], scale: int = 1) -> tuple[list[object], object]:
    """Count the sailors at every tick, then stretch time by `scale`."""
    on_deck = [0] * max((end for _, end in watches), default=0)
    for start, end in watches:
        for tick in range(start, end):
            on_deck[tick] += 1
    marks = "".join("x" if sailors == 1 else "." for sailors in on_deck)
    periods = [[run.start() * scale, run.end() * scale] for run in re.finditer("x+", marks)]
    return [[[start * scale, end * scale] for start, end in watches]], periods


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    yield case([])
    yield case([[0, 1]], scale=10**9)
    yield case([[3, 5], [0, 3], [5, 6]])
    yield case([[1, 4]] * 3)
    yield case([[0, 10], [2, 4], [4, 7]])
    for size, scale in [(3, 1), (5, 1), (8, 1), (14, 7), (30, 1000), (20000, 9973)]:
        starts = [rng.randrange(5 * size) for _ in range(size)]
        yield case([[start, start + rng.randint(1, 10)] for start in starts], scale)
