class Solution:
    def keep_positive_numbers(self, numbers: list[int]) -> list[int]:
        return [number for number in numbers if number > 0]
