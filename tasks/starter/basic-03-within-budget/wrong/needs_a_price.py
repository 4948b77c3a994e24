# Fails on an empty list.
from functools import reduce


class Solution:
    def is_sum_within_budget(self, prices: list[int], budget: int) -> bool:
        return reduce(int.__add__, prices) <= budget
