# Right, but tries every load: quadratic time.
class Solution:
    def count_top_heavy(self, weights: list[int]) -> int:
        total = 0
        for start in range(len(weights)):
            load = heaviest = 0
            for weight in weights[start:]:
                load += weight
                heaviest = max(heaviest, weight)
                if 2 * heaviest > load:
                    total += 1
        return total
