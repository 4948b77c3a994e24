# Changes one plot at a time while that helps, and stops at a local optimum.
from itertools import product


class Solution:
    def best_profit(self, rye: list[list[int]], beans: list[list[int]], hedge: int) -> int:
        plots = list(product(range(len(rye)), range(len(rye[0]))))
        is_rye = {(r, c): rye[r][c] >= beans[r][c] for r, c in plots}

        def earned(r: int, c: int, crop: bool) -> int:
            return rye[r][c] if crop else beans[r][c]

        def hedges(r: int, c: int, crop: bool) -> int:
            around = [(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)]
            return hedge * sum(is_rye.get(other, crop) != crop for other in around)

        improved = True
        while improved:
            improved = False
            for (r, c), crop in is_rye.items():
                now = earned(r, c, crop) - hedges(r, c, crop)
                if earned(r, c, not crop) - hedges(r, c, not crop) > now:
                    is_rye[r, c] = not crop
                    improved = True
        doubled = sum(
            2 * earned(r, c, crop) - hedges(r, c, crop) for (r, c), crop in is_rye.items()
        )
        return doubled // 2
