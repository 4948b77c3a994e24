import random
from collections.abc import Iterator


def simulated(bowls: int, stamps: int) -> tuple[int, int, int]:
    paid = card = 0
    for _ in range(bowls):
        if card == stamps:
            card = 0
        else:
            card += 1
            paid += 1
    return bowls, stamps, paid


def constructed(rng: random.Random, most_stamps: int) -> tuple[int, int, int]:
    stamps = rng.randint(1, most_stamps)
    cards, extra = rng.randrange(10**18 // (stamps + 1)), rng.randint(0, stamps)
    paid = cards * stamps + extra
    return paid + cards, stamps, paid


def case(questions: list[tuple[int, int, int]]) -> tuple[str, str]:
    text = "".join(f"{bowls} {stamps}\n" for bowls, stamps, _ in questions)
    return f"{len(questions)}\n{text}", "".join(f"{paid}\n" for _, _, paid in questions)


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case([simulated(0, 1)])
    yield case([simulated(3, 3), simulated(4, 3)])
    yield case([simulated(bowls, 1) for bowls in range(1, 7)])
    yield case([simulated(10, 10**9)])
    for size in (2, 5, 10, 20):
        yield case([simulated(rng.randint(0, 100), rng.randint(1, 12)) for _ in range(size)])
    for most_stamps in (10, 10**9):
        yield case([constructed(rng, most_stamps) for _ in range(1000)])
