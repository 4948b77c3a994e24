# Loses the middle column of an odd width.
class Solution:
    def fold_quilt(self, quilt: list[list[int]]) -> list[list[int]]:
        half = len(quilt[0]) // 2
        return [[row[c] + row[-1 - c] for c in range(half)] for row in quilt]
