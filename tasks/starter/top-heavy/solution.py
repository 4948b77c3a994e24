from bisect import bisect_left
from itertools import accumulate


class Solution:
    def count_top_heavy(self, weights: list[int]) -> int:
        prefix = [0, *accumulate(weights)]
        total = 0
        for heavy, weight in enumerate(weights):
            # Each crate that reaches back over a given start more than doubles the sum
            # from that start, so a start is visited at most about 30 times in all.
            for start in range(heavy, -1, -1):
                spare = weight - (prefix[heavy] - prefix[start])
                if spare <= 0:
                    break
                total += bisect_left(prefix, prefix[heavy + 1] + spare) - heavy - 1
        return total
