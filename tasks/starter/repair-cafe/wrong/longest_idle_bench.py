# Picks the bench that has been free longest, not the lowest-numbered.
import heapq


class Solution:
    def assign_benches(self, benches: int, visitors: list[list[int]]) -> list[int]:
        queue = [(0, bench) for bench in range(benches)]
        booked = []
        for arrival, duration, patience in visitors:
            free_at, bench = queue[0]
            if free_at - arrival > patience:
                booked.append(-1)
            else:
                heapq.heapreplace(queue, (max(free_at, arrival) + duration, bench))
                booked.append(bench)
        return booked
