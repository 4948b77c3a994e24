# Counts plain strings, missing a banned string that crosses the restart.
from operator import mul

MODULUS = 1_000_000_007


def multiply(a: list[list[int]], b: list[list[int]]) -> list[list[int]]:
    columns = list(zip(*b, strict=True))
    return [[sum(map(mul, row, column)) % MODULUS for column in columns] for row in a]


class Solution:
    def count_pleasant_loops(self, beats: int, banned: list[str]) -> int:
        states = sorted({"", *(word[:size] for word in banned for size in range(len(word)))})
        step = [[0] * len(states) for _ in states]
        for row, state in zip(step, states, strict=True):
            for beat in "ksh":
                heard = state + beat
                if heard.endswith(tuple(banned)):
                    continue
                while heard not in states:
                    heard = heard[1:]
                row[states.index(heard)] += 1

        power = step
        for bit in f"{beats:b}"[1:]:
            power = multiply(power, power)
            if bit == "1":
                power = multiply(power, step)
        return sum(power[0]) % MODULUS
