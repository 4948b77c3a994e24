# Ends a booking at arrival + duration even when the visitor had to wait.
import heapq


class Solution:
    def assign_benches(self, benches: int, visitors: list[list[int]]) -> list[int]:
        free = list(range(benches))
        busy: list[tuple[int, int]] = []
        booked = []
        for arrival, duration, patience in visitors:
            while busy and busy[0][0] <= arrival:
                heapq.heappush(free, heapq.heappop(busy)[1])
            if free:
                bench = heapq.heappop(free)
            elif busy[0][0] - arrival <= patience:
                _, bench = heapq.heappop(busy)
            else:
                booked.append(-1)
                continue
            heapq.heappush(busy, (arrival + duration, bench))
            booked.append(bench)
        return booked
