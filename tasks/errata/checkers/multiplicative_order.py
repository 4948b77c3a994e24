"""Valid: for each N, integers A and M from 1 to 10**18 such that A has order N modulo M."""

import math
import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def prime_blocks(limit: int) -> dict[int, list[int]]:
    """The primes up to a limit, in blocks keyed by product: one gcd rules out a whole block."""
    composite = {k for p in range(2, math.isqrt(limit) + 1) for k in range(p * p, limit + 1, p)}
    primes = [p for p in range(2, limit + 1) if p not in composite]
    blocks = [primes[start : start + 64] for start in range(0, len(primes), 64)]
    return {math.prod(block): block for block in blocks}


def prime_factors(number: int, blocks: dict[int, list[int]]) -> set[int]:
    factors = set()
    for product, primes in blocks.items():
        if math.gcd(product, number) > 1:
            for prime in primes:
                while number % prime == 0:
                    factors.add(prime)
                    number //= prime
    return factors | {number} if number > 1 else factors


def check(given: str, expected: str, answer: str) -> bool:
    orders = list(map(int, given.split()))[1:]
    numbers = integers(answer, 2 * len(orders))
    if not all(1 <= number <= 10**18 for number in numbers):
        return False
    blocks = prime_blocks(math.isqrt(max(orders)))
    for order, base, modulus in zip(orders, numbers[::2], numbers[1::2], strict=True):
        one = 1 % modulus
        if pow(base, order, modulus) != one:
            return False
        if any(pow(base, order // prime, modulus) == one for prime in prime_factors(order, blocks)):
            return False
    return True
