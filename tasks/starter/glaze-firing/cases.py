import random
from collections.abc import Iterator
from fractions import Fraction
from math import fsum


def case(firings: list[tuple[int, int, int]]) -> tuple[str, str]:
    # A firing is attempted 1 / q times, where q is the chance of an unbroken
    # run of successes from it to the next seal or the end.
    terms = []
    chance = Fraction(1)
    for minutes, percent, seals in reversed(firings):
        chance = Fraction(percent, 100) * (1 if seals else chance)
        terms.append(float(minutes / chance))
    text = "".join(f"{minutes} {percent} {seals}\n" for minutes, percent, seals in firings)
    return f"{len(firings)}\n{text}", f"{fsum(terms):.9f}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case([(1, 100, 0)])
    yield case([(1, 75, 1)])
    yield case([(1, 50, 0), (100, 100, 0)])
    yield case([(100, 50, 0)] * 11 + [(100, 50, 1)])
    for size in (3, 5, 8, 15, 30, 3000):
        yield case(
            [
                (rng.randint(1, 100), rng.randint(50, 100), int(i % 12 == 11 or rng.random() < 0.2))
                for i in range(size)
            ]
        )
