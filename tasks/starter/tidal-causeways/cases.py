import random
from collections import defaultdict, deque
from collections.abc import Iterator

Causeway = tuple[int, int, int, int, int]


def minute_by_minute(islands: int, period: int, causeways: list[Causeway]) -> int:
    arrivals = {(0, 1)}
    reached = set()
    for time in range(2 * period * islands):
        reached |= {island for when, island in arrivals if when == time}
        if islands in reached:
            return time
        for u, v, walk, opens, closes in causeways:
            if opens <= time % period <= closes - walk:
                arrivals |= {(time + walk, b) for a, b in ((u, v), (v, u)) if a in reached}
    return -1


def bellman_ford(islands: int, period: int, causeways: list[Causeway]) -> int:
    exits = defaultdict(list)
    for u, v, *rest in causeways:
        exits[u].append((v, *rest))
        exits[v].append((u, *rest))
    best = {1: 0}
    queue = deque([1])
    while queue:
        island = queue.popleft()
        for other, walk, opens, closes in exits[island]:
            tide = -((closes - walk - best[island]) // period) * period
            arrival = max(best[island], tide + opens) + walk
            if arrival <= tide + closes and arrival < best.get(other, arrival + 1):
                best[other] = arrival
                queue.append(other)
    return best.get(islands, -1)


def case(islands: int, period: int, causeways: list[Causeway]) -> tuple[str, str]:
    oracle = minute_by_minute if islands <= 20 else bellman_ford
    text = "".join(" ".join(map(str, causeway)) + "\n" for causeway in causeways)
    return f"{islands} {len(causeways)} {period}\n{text}", f"{oracle(islands, period, causeways)}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case(2, 2, [])
    yield case(2, 10, [(2, 1, 4, 3, 7)])
    yield case(2, 10, [(1, 2, 5, 3, 7)])
    yield case(3, 10, [(1, 2, 4, 0, 9), (2, 3, 3, 1, 7)])
    yield case(2, 10, [(1, 2, 1, 8, 9), (1, 2, 6, 0, 9)])
    sizes = [(4, 6, 12), (6, 9, 15), (8, 12, 20), (12, 20, 24), (20, 35, 30), (4000, 12000, 10**6)]
    for islands, count, period in sizes:
        causeways = []
        for _ in range(count):
            # Joining only nearby islands makes the route long.
            u = rng.randrange(1, islands)
            v = min(islands, u + rng.randint(1, 3 + islands // 100))
            opens, closes = sorted(rng.sample(range(period), 2))
            causeways.append((u, v, rng.randint(1, closes - opens + 1), opens, closes))
        yield case(islands, period, causeways)
    yield case(4000, 10**6, [(u, u + 1, 600000, 5, 700000) for u in range(1, 4000)])
