import random
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from math import comb, gcd, isqrt


def brute_force(crates: list[int]) -> int:
    return sum(isqrt(gcd(a, b)) ** 2 == gcd(a, b) for a, b in combinations(crates, 2))


def by_liouville(crates: list[int]) -> int:
    # Liouville's function sums to 1 over the divisors of a square, and to 0 otherwise.
    limit = max(crates) + 1
    factor = list(range(limit))
    for divisor in range(2, isqrt(limit) + 1):
        for multiple in range(2 * divisor, limit, divisor):
            factor[multiple] = divisor
    sign = [1, 1]
    for number in range(2, limit):
        part = factor[number]
        sign.append(-1 if part == number else sign[part] * sign[number // part])
    counter = Counter(crates)
    copies = [counter[number] for number in range(limit)]
    return sum(sign[d] * comb(sum(copies[d::d]), 2) for d in range(1, limit))


def case(crates: list[int]) -> tuple[str, str]:
    oracle = brute_force if len(crates) <= 200 else by_liouville
    return f"{len(crates)}\n{' '.join(map(str, crates))}\n", f"{oracle(crates)}\n"


def cases(rng: random.Random) -> Iterator[tuple[str, str]]:
    yield case([1])
    yield case([1, 1, 1])
    yield case([8, 8, 16, 16])
    yield case([59536, 59536, 60000])
    for size, largest in [(5, 20), (10, 40), (25, 100), (60, 1000)]:
        yield case(rng.choices(range(1, largest + 1), k=size))
    yield case(rng.choices(range(12, 60001, 12), k=150))
    yield case(rng.choices(range(1, 60001), k=60000))
