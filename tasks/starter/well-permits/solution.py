import heapq


def main() -> None:
    villages, count = map(int, input().split())
    supply = list(map(int, input().split()))
    demand = list(map(int, input().split()))
    pipes = [tuple(map(int, input().split())) for _ in range(count)]
    answer = [0 if supply[i] >= demand[i] else -1 for i in range(villages)]
    # Each group of joined villages keeps those that still lack water in a heap.
    waiting = [[(demand[i], i)] if answer[i] else [] for i in range(villages)]
    parent = list(range(villages))

    def find(village: int) -> int:
        while parent[village] != village:
            parent[village] = parent[parent[village]]
            village = parent[village]
        return village

    for u, v, level in sorted(pipes, key=lambda pipe: pipe[2]):
        big, small = find(u - 1), find(v - 1)
        if big == small:
            continue
        if len(waiting[big]) < len(waiting[small]):
            big, small = small, big
        parent[small] = big
        supply[big] += supply[small]
        heap = waiting[big]
        for entry in waiting[small]:
            heapq.heappush(heap, entry)
        while heap and heap[0][0] <= supply[big]:
            answer[heapq.heappop(heap)[1]] = level
    print(*answer, sep="\n")


if __name__ == "__main__":
    main()
