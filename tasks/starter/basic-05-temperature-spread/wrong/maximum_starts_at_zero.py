# Starts the maximum at zero, which is wrong when every value is negative.
class Solution:
    def max_minus_min(self, temperatures: list[int]) -> int:
        highest = 0
        for value in temperatures:
            highest = max(highest, value)
        return highest - min(temperatures)
