import random
from collections.abc import Iterator


def case(grid: list[str]) -> tuple[str, str]:
    # Pointer doubling moves every parcel more steps than there are cells.
    height, width = len(grid), len(grid[0])
    size = height * width
    bag, floor = size, size + 1
    target = []
    for index, cell in enumerate("".join(grid)):
        r = index // width + (cell == "D") - (cell == "U")
        c = index % width + (cell == "R") - (cell == "L")
        inside = r in range(height) and c in range(width)
        target.append(bag if cell == "O" else r * width + c if inside else floor)
    target += [bag, floor]
    for _ in range(size.bit_length()):
        target = [target[place] for place in target]
    ends = target[:size]
    text = f"{height} {width}\n" + "\n".join(grid) + "\n"
    return text, f"{ends.count(bag)} {ends.count(floor)} {sum(end < size for end in ends)}\n"


def snake(side: int) -> list[str]:
    """One belt through every cell of a square with an even side, ending in a chute."""
    grid = ["R" * (side - 1) + "D", "D" + "L" * (side - 1)] * (side // 2)
    return [*grid[:-1], "O" + grid[-1][1:]]


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case(["O"])
    yield case(["U"])
    yield case(["LRRLO"])
    yield case(snake(4))
    for height, width in [(3, 3), (6, 1), (4, 7), (8, 5), (12, 12), (200, 200)]:
        yield case(["".join(rng.choices("UUDDLLRRO", k=width)) for _ in range(height)])
    yield case(snake(200))
