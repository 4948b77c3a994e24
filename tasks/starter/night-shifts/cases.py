import random
from collections.abc import Iterator
from datetime import datetime, timedelta


def case(shifts: list[tuple[int, int]]) -> tuple[str, str]:
    """Build the log from each shift's starting minute and its known length."""
    lines = [str(len(shifts))]
    for minute, length in shifts:
        start = datetime(2026, 1, 1) + timedelta(minutes=minute)
        lines.append(f"{start:%H:%M} {start + timedelta(minutes=length):%H:%M}")
    hours, minutes = divmod(sum(length for _, length in shifts), 60)
    return "\n".join(lines) + "\n", f"{hours}:{minutes:02}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case([(0, 1)])
    yield case([(1439, 1)])
    yield case([(480, 1440)])
    yield case([(1, 1439), (0, 1440), (600, 61)])
    for size in (1, 2, 4, 7, 15, 2000):
        yield case([(rng.randrange(1440), rng.randint(1, 1440)) for _ in range(size)])
