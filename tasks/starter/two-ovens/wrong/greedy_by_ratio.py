# Fills the brick oven greedily, best ratio of times first.
class Solution:
    def can_bake_all(self, brick: list[int], steel: list[int], limit: int) -> bool:
        in_brick = in_steel = 0
        for a, b in sorted(zip(brick, steel, strict=True), key=lambda tray: tray[0] / tray[1]):
            if in_brick + a <= limit:
                in_brick += a
            else:
                in_steel += b
        return in_steel <= limit
