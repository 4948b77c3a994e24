import random
from collections.abc import Iterator
from itertools import product

MODULUS = 1_000_000_007


def brute_force(beats: int, banned: list[str]) -> int:
    sounds = ("".join(loop) * (24 // beats + 2) for loop in product("ksh", repeat=beats))
    return sum(not any(word in sound for word in banned) for sound in sounds)


def by_last_two_beats(beats: int, banned: list[str]) -> int:
    """Closed walks in the de Bruijn graph; for banned strings of up to three letters."""
    pairs = [a + b for a, b in product("ksh", repeat=2)]
    step = {
        (a, b): int(a[1] == b[0] and not any(word in a + b[1] for word in banned))
        for a, b in product(pairs, repeat=2)
    }
    walks = {(a, b): int(a == b) for a, b in step}
    while beats:
        beats, odd = divmod(beats, 2)
        if odd:
            walks = {
                (a, b): sum(walks[a, c] * step[c, b] for c in pairs) % MODULUS for a, b in step
            }
        step = {(a, b): sum(step[a, c] * step[c, b] for c in pairs) % MODULUS for a, b in step}
    return sum(walks[a, a] for a in pairs) % MODULUS


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    small = [
        (1, []),
        (1, ["kkkkk"]),
        (4, ["k", "s", "h"]),
        (5, ["s", "ksh"]),
        (2, ["ksksk", "ksksk"]),
    ]
    for beats in (3, 5, 6, 7, 8):
        small.append((beats, ["".join(rng.choices("ksh", k=rng.randint(2, 5))) for _ in range(4)]))
    for beats, banned in small:
        yield [beats, banned], brute_force(beats, banned)
    # The proper 3-colourings of an even cycle. The long string holds a short one, so adds nothing.
    banned = ["kk", "ss", "hh", "kshkhskshskhkshskk"]
    yield [10**18, banned], (pow(2, 10**18, MODULUS) + 2) % MODULUS
    beats = rng.randint(10**17, 10**18)
    banned = rng.sample(["".join(word) for word in product("ksh", repeat=3)], 8)
    yield [beats, banned], by_last_two_beats(beats, banned)
