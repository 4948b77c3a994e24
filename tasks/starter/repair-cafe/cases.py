import random
from collections.abc import Iterator


def case(benches: int, visitors: list[list[int]]) -> tuple[list[object], object]:
    free_at = [0] * benches
    booked = []
    for arrival, duration, patience in visitors:
        start = max(arrival, min(free_at))
        bench = -1
        if start <= arrival + patience:
            bench = next(number for number, time in enumerate(free_at) if time <= start)
            free_at[bench] = start + duration
        booked.append(bench)
    return [benches, visitors], booked


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    yield case(1, [[0, 1, 0]])
    yield case(3, [[0, 2, 0], [2, 2, 0], [9, 1, 0]])
    yield case(1, [[0, 5, 0], [1, 5, 4], [1, 5, 8], [1, 5, 9]])
    yield case(2, [[0, 4, 0]] * 2 + [[1, 1, 3]] * 3)
    for benches, size in [(1, 6), (2, 10), (3, 16), (4, 30), (5, 60), (12, 20000)]:
        arrivals = sorted(rng.choices(range(size), k=size))
        yield case(
            benches,
            [[time, rng.randint(1, 2 * benches + 1), rng.randint(0, 3)] for time in arrivals],
        )
    # The benches fill in order, then come free in reverse order.
    first = [[0, 10**9 - bench, 0] for bench in range(10000)]
    second = [[1, 10**9, 10**9]] * 10000
    yield [10000, first + second], [*range(10000), *reversed(range(10000))]
