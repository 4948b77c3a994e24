import random
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, combinations


def brute_force(weights: list[int]) -> int:
    loads = (weights[start:end] for start, end in combinations(range(len(weights) + 1), 2))
    return sum(2 * max(load) > sum(load) for load in loads)


def by_last_crate(weights: list[int]) -> int:
    """Sweep the load's end, keeping the crates that outweigh everything after them."""
    prefix = [0, *accumulate(weights)]
    leaders: list[int] = []
    total = 0
    for last in range(len(weights)):
        load = prefix[last + 1]
        leaders = [i for i in (*leaders, last) if 2 * weights[i] > load - prefix[i]]
        for i in leaders:
            total += i + 1 - bisect_right(prefix, load - 2 * weights[i])
    return total


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    small = [[1], [5, 5], [3, 5, 3], [1, 1, 2, 4, 8, 16], [10**9, 1, 10**9]]
    small += [
        [rng.randint(1, 2 ** rng.randint(1, 7)) for _ in range(size)]
        for size in (6, 10, 20, 40, 70)
    ]
    for weights in small:
        yield [weights], brute_force(weights)
    weights = [rng.randint(1, 10 ** rng.randint(1, 9)) for _ in range(60000)]
    yield [weights], by_last_crate(weights)
    # Every load that holds the giant counts, and so does each other crate alone.
    yield [[1] * 30000 + [10**9] + [1] * 29999], 30001 * 30000 + 59999
