import random
import re
from collections.abc import Iterator


def case(low: int, high: int, readings: list[int]) -> tuple[str, str]:
    marks = "".join("H" if value >= high else "L" if value <= low else "-" for value in readings)
    total = sum(map(len, re.findall("H[^L]*", marks)))
    return f"{len(readings)} {low} {high}\n{' '.join(map(str, readings))}\n", f"{total}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case(0, 1, [1])
    yield case(0, 1, [0])
    yield case(-50, 50, [50, 0, -50, 0])
    yield case(10, 20, [15, 30, 15, 15])
    for size in (5, 8, 13, 21, 40):
        yield case(
            rng.randint(-4, -1), rng.randint(0, 4), [rng.randint(-6, 6) for _ in range(size)]
        )
    yield case(-40, 40, [rng.randint(-50, 50) for _ in range(20000)])
