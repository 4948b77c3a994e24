import random
from collections.abc import Iterator


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    logs = [[0], [-7], [-3, -12, -8], [50, -50]]
    logs += [[rng.randint(-50, 50) for _ in range(size)] for size in (2, 3, 5, 9, 100)]
    for log in logs:
        yield [log], max(a - b for a in log for b in log)
