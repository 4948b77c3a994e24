import random
from collections.abc import Iterator


def shortest_time(brick: list[int], steel: list[int]) -> int:
    loads = [(0, 0)]
    for a, b in zip(brick, steel, strict=True):
        loads = [(x + a, y) for x, y in loads] + [(x, y + b) for x, y in loads]
    return min(map(max, loads))


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    yield [[3], [9], 3], True
    yield [[4], [4], 3], False
    yield [[3, 3, 2, 2, 2], [3, 3, 2, 2, 2], 6], True
    yield [[3, 2, 3, 2, 2], [3, 2, 3, 2, 2], 6], True
    for size in (5, 9, 13):
        brick, steel = ([rng.randint(1, 40) for _ in range(size)] for _ in range(2))
        best = shortest_time(brick, steel)
        yield [brick, steel, best], True
        yield [brick, steel, best - 1], False
    # Each tray is quickest in its planned oven and the plan loads both ovens equally,
    # so no schedule beats it.
    quick = [rng.randint(50, 130) for _ in range(50)]
    trays = [(time, time + rng.randint(0, 5)) for time in quick]
    trays += [(time + rng.randint(0, 5), time) for time in quick]
    rng.shuffle(trays)
    brick, steel = [a for a, _ in trays], [b for _, b in trays]
    yield [brick, steel, sum(quick)], True
    yield [brick, steel, sum(quick) - 1], False
