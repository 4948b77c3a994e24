class Solution:
    def can_bake_all(self, brick: list[int], steel: list[int], limit: int) -> bool:
        # saved[t]: the most steel minutes that t minutes of the brick oven can take over.
        saved = [0] * (limit + 1)
        for cost, gain in zip(brick, steel, strict=True):
            for time in range(limit, cost - 1, -1):
                if saved[time - cost] + gain > saved[time]:
                    saved[time] = saved[time - cost] + gain
        return sum(steel) - saved[limit] <= limit
