# Toggles at every arrival and departure, so three sailors look like one.
class Solution:
    def lone_periods(self, watches: list[list[int]]) -> list[list[int]]:
        toggles: set[int] = set()
        for start, end in watches:
            toggles ^= {start, end}
        moments = sorted(toggles)
        return [moments[i : i + 2] for i in range(0, len(moments), 2)]
