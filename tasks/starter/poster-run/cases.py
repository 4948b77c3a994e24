import random
from bisect import bisect_right
from collections.abc import Iterator

Press = tuple[int, int, int]


def finish(press: Press, number: int) -> int:
    seconds, batch, rest = press
    return number * seconds + (number - 1) // batch * rest


def case(presses: list[Press], wanted: int, answer: int) -> tuple[str, str]:
    text = "".join(f"{seconds} {batch} {rest}\n" for seconds, batch, rest in presses)
    return f"{len(presses)} {wanted}\n{text}", f"{answer}\n"


def listed(presses: list[Press], wanted: int) -> tuple[str, str]:
    times = sorted(finish(press, number) for press in presses for number in range(1, wanted + 1))
    return case(presses, wanted, times[wanted - 1])


def finished_by(press: Press, time: int) -> int:
    return bisect_right(range(1, time + 1), time, key=lambda number: finish(press, number))


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield listed([(1, 1, 0)], 1)
    yield listed([(2, 3, 100)], 3)
    yield listed([(2, 3, 100)], 4)
    yield listed([(4, 1, 1)] * 3, 4)
    for count in (2, 3, 4, 6, 9):
        presses = [(rng.randint(1, 9), rng.randint(1, 5), rng.randint(0, 30)) for _ in range(count)]
        yield listed(presses, rng.randint(5, 80))
    slowest = (1000, 1, 10**6)
    yield case([slowest], 10**12, finish(slowest, 10**12))
    # Choose a moment when a poster is finished, then ask for all that are done by then.
    presses = [
        (rng.randint(1, 1000), rng.randint(1, 1000), rng.randint(0, 10**6)) for _ in range(2000)
    ]
    answer = finish(presses[0], finished_by(presses[0], 10**11))
    yield case(presses, sum(finished_by(press, answer) for press in presses), answer)
