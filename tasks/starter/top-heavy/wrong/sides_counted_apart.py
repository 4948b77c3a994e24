# Limits each side of the heavy crate separately, not their sum.
from bisect import bisect_left, bisect_right
from itertools import accumulate


class Solution:
    def count_top_heavy(self, weights: list[int]) -> int:
        prefix = [0, *accumulate(weights)]
        total = 0
        for heavy, weight in enumerate(weights):
            starts = heavy + 1 - bisect_right(prefix, prefix[heavy] - weight)
            ends = bisect_left(prefix, prefix[heavy + 1] + weight) - heavy - 1
            total += starts * ends
        return total
