class Solution:
    def is_sum_within_budget(self, prices: list[int], budget: int) -> bool:
        return sum(prices) <= budget
