from itertools import pairwise


class Solution:
    def litres_pumped(self, times: list[int], rates: list[int]) -> float:
        readings = zip(times, rates, strict=True)
        return sum((end - start) * (a + b) for (start, a), (end, b) in pairwise(readings)) / 2
