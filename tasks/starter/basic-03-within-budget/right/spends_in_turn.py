class Solution:
    def is_sum_within_budget(self, prices: list[int], budget: int) -> bool:
        for price in prices:
            budget -= price
        return budget >= 0
