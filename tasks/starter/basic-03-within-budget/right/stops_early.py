from itertools import accumulate


class Solution:
    def is_sum_within_budget(self, prices: list[int], budget: int) -> bool:
        return not any(spent > budget for spent in accumulate(prices))
