import random
from collections.abc import Iterator

Pipe = tuple[int, int, int]


def flood_every_level(supply: list[int], demand: list[int], pipes: list[Pipe]) -> list[int]:
    answer = [-1] * len(supply)
    neighbours: list[list[int]] = [[] for _ in supply]
    for level in sorted({0, *(needs for _, _, needs in pipes)}):
        for u, v, needs in pipes:
            if needs == level:
                neighbours[u - 1].append(v - 1)
                neighbours[v - 1].append(u - 1)
        seen = set()
        for first in range(len(supply)):
            if first in seen:
                continue
            seen.add(first)
            group = [first]
            for village in group:
                for other in neighbours[village]:
                    if other not in seen:
                        seen.add(other)
                        group.append(other)
            water = sum(supply[village] for village in group)
            for village in group:
                if answer[village] == -1 and water >= demand[village]:
                    answer[village] = level
    return answer


def case(
    supply: list[int], demand: list[int], pipes: list[Pipe], answer: list[int] | None = None
) -> tuple[str, str]:
    lines = [(len(supply), len(pipes)), supply, demand, *pipes]
    text = "".join(" ".join(map(str, line)) + "\n" for line in lines)
    return text, "".join(
        f"{level}\n" for level in answer or flood_every_level(supply, demand, pipes)
    )


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case([5], [5], [])
    yield case([0], [1], [])
    yield case([1, 1], [2, 2], [(1, 2, 9), (2, 1, 4)])
    yield case([1, 1, 1], [4, 3, 2], [(1, 2, 1), (2, 3, 2), (3, 1, 3)])
    for size, count, kinds in [
        (4, 4, 4),
        (7, 9, 5),
        (12, 14, 20),
        (25, 40, 30),
        (60, 80, 60),
        (10000, 20000, 5),
    ]:
        levels = rng.sample(range(1, 10**9 + 1), kinds)
        pipes = []
        for _ in range(count):
            u, v = rng.sample(range(1, size + 1), 2)
            pipes.append((u, v, rng.choice(levels)))
        demand = [rng.randint(1, rng.choice([20, 6 * size])) for _ in range(size)]
        yield case(rng.choices(range(10), k=size), demand, pipes)
    # A chain of one-litre wells, in which level x joins the first x villages.
    demand = rng.choices(range(2, 10001), k=10000)
    pipes = [(village, village - 1, village) for village in range(2, 10001)]
    rng.shuffle(pipes)
    yield case([1] * 10000, demand, pipes, [max(pair) for pair in enumerate(demand, 1)])
