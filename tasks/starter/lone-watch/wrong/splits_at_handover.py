# Starts a new period when one sailor relieves another.
from collections import Counter
from itertools import pairwise


class Solution:
    def lone_periods(self, watches: list[list[int]]) -> list[list[int]]:
        change: Counter[int] = Counter()
        for start, end in watches:
            change[start] += 1
            change[end] -= 1
        moments = sorted(change)
        periods = []
        on_deck = 0
        for start, end in pairwise(moments):
            on_deck += change[start]
            if on_deck == 1:
                periods.append([start, end])
        return periods
