from operator import mul

MODULUS = 1_000_000_007


def multiply(a: list[list[int]], b: list[list[int]]) -> list[list[int]]:
    columns = list(zip(*b, strict=True))
    return [[sum(map(mul, row, column)) % MODULUS for column in columns] for row in a]


class Solution:
    def count_pleasant_loops(self, beats: int, banned: list[str]) -> int:
        # A state is the longest suffix of the sound so far that begins a banned string.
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
        # A loop settles into exactly one closed walk, so the trace counts the loops.
        return sum(row[i] for i, row in enumerate(power)) % MODULUS
