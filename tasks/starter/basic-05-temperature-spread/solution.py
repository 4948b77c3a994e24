class Solution:
    def max_minus_min(self, temperatures: list[int]) -> int:
        return max(temperatures) - min(temperatures)
