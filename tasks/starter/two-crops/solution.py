from collections import defaultdict

SOURCE, SINK = -1, -2


def max_flow(room: dict[int, dict[int, int]]) -> int:
    flow = 0
    while True:
        came_from = {SOURCE: SOURCE}
        queue = [SOURCE]
        for node in queue:
            for other, capacity in room[node].items():
                if capacity and other not in came_from:
                    came_from[other] = node
                    queue.append(other)
            if SINK in came_from:
                break
        else:
            return flow
        path = []
        node = SINK
        while node != SOURCE:
            path.append((came_from[node], node))
            node = came_from[node]
        amount = min(room[a][b] for a, b in path)
        for a, b in path:
            room[a][b] -= amount
            room[b][a] = room[b].get(a, 0) + amount
        flow += amount


class Solution:
    def best_profit(self, rye: list[list[int]], beans: list[list[int]], hedge: int) -> int:
        # Rye is the source's side of a cut, and the cut is what falls short of the ideal:
        # the better crop on every plot, with no hedges.
        height, width = len(rye), len(rye[0])
        room: dict[int, dict[int, int]] = defaultdict(dict)
        ideal = 0
        for r in range(height):
            for c in range(width):
                plot = r * width + c
                best = max(rye[r][c], beans[r][c])
                ideal += best
                room[SOURCE][plot] = best - beans[r][c]
                room[plot][SINK] = best - rye[r][c]
                if r:
                    room[plot][plot - width] = room[plot - width][plot] = hedge
                if c:
                    room[plot][plot - 1] = room[plot - 1][plot] = hedge
        return ideal - max_flow(room)
