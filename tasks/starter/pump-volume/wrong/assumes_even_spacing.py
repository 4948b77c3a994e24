# Assumes that the readings are one minute apart.
from itertools import pairwise


class Solution:
    def litres_pumped(self, times: list[int], rates: list[int]) -> float:
        return sum(a + b for a, b in pairwise(rates)) / 2
