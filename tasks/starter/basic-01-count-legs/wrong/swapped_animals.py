# Gives the hens four legs and the goats two.
class Solution:
    def count_legs(self, hens: int, goats: int) -> int:
        return 4 * hens + 2 * goats
