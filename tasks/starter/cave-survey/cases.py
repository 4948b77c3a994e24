import heapq
import random
from collections.abc import Iterator

Tunnel = tuple[int, int]


def search_every_walk(tunnels: list[Tunnel]) -> list[int]:
    exits: list[list[Tunnel]] = [[] for _ in range(len(tunnels) + 2)]
    for child, (parent, length) in enumerate(tunnels, 2):
        exits[parent].append((child, length))
        exits[child].append((parent, length))
    best: dict[int, int] = {}
    seen = set()
    queue = [(0, 1, 1 << 1)]
    while queue:
        distance, chamber, visited = heapq.heappop(queue)
        if (chamber, visited) in seen:
            continue
        seen.add((chamber, visited))
        best.setdefault(visited.bit_count(), distance)
        for other, length in exits[chamber]:
            heapq.heappush(queue, (distance + length, other, visited | 1 << other))
    return list(best.values())


def case(tunnels: list[Tunnel], answer: list[int] | None = None) -> tuple[str, str]:
    text = "".join(f"{parent} {length}\n" for parent, length in tunnels)
    return f"{len(tunnels) + 1}\n{text}", " ".join(
        map(str, answer or search_every_walk(tunnels))
    ) + "\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case([])
    yield case([(1, 10**6)])
    yield case([(1, 4), (1, 5), (3, 1), (4, 1)])
    for size in (5, 7, 9, 11, 12, 13):
        yield case([(rng.randint(1, i), rng.randint(1, 20)) for i in range(1, size)])
    # A star: take the shortest tunnels, and crawl all but the longest of them twice.
    lengths = [rng.randint(1, 10**6) for _ in range(599)]
    ordered = [0, *sorted(lengths)]
    yield case(
        [(1, length) for length in lengths], [2 * sum(ordered[:k]) + ordered[k] for k in range(600)]
    )
    # Equal tunnels: those on one deepest path are crawled once, and the rest twice.
    parents = [rng.randint(max(1, i - 8), i) for i in range(1, 600)]
    depths = [0]
    for parent in parents:
        depths.append(depths[parent - 1] + 1)
    deepest = max(depths)
    yield case(
        [(parent, 7) for parent in parents], [7 * (2 * k - min(k, deepest)) for k in range(600)]
    )
