class Solution:
    def fold_quilt(self, quilt: list[list[int]]) -> list[list[int]]:
        half, odd = divmod(len(quilt[0]), 2)
        return [
            [row[c] + row[-1 - c] for c in range(half)] + row[half : half + odd] for row in quilt
        ]
