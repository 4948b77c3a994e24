import random
from collections.abc import Iterator


def piece(rng: random.Random, depth: int) -> tuple[str, str]:
    """A random pattern, built together with its stitches."""
    pattern = stitches = ""
    for _ in range(rng.randint(2, 3)):
        if depth and rng.random() < 0.7:
            inner, expanded = piece(rng, depth - 1)
            times = rng.randint(1, 12)
            pattern += f"({inner}){times}"
            stitches += expanded * times
        else:
            letter = rng.choice("kpyosm")
            pattern += letter
            stitches += letter
    return pattern, stitches


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    yield ["k", 0, 1], "k"
    yield ["(kp)2", 4, 3], ""
    yield ["(k)12p", 10, 5], "kkp"
    yield ["(((s)1)1)1", 0, 100], "s"
    for depth in (1, 2, 2, 3, 3):
        pattern, stitches = piece(rng, depth)
        done, count = rng.randrange(len(stitches)), rng.randint(5, 40)
        yield [pattern, done, count], stitches[done : done + count]
    yield ["(" * 40 + "kpy" + ")2" * 40 + "end", 3 * 2**40 - 4, 100], "ykpyend"
    # The window straddles the seam between two copies, far into the pattern.
    pieces = [piece(rng, 2) for _ in range(40)]
    pattern, stitches = ("".join(column) for column in zip(*pieces, strict=True))
    done = 987 * (len(stitches) * 10**6 + 1) - 50
    yield [f"(({pattern})1000000x)1000", done, 100], stitches[-49:] + "x" + stitches[:50]
