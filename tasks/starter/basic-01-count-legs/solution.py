class Solution:
    def count_legs(self, hens: int, goats: int) -> int:
        return 2 * hens + 4 * goats
