# Uses causeways that take longer to walk than they stay dry.
import heapq


def main() -> None:
    islands, count, period = map(int, input().split())
    exits: list[list[tuple[int, int, int, int]]] = [[] for _ in range(islands + 1)]
    for _ in range(count):
        u, v, walk, opens, closes = map(int, input().split())
        exits[u].append((v, walk, opens, closes))
        exits[v].append((u, walk, opens, closes))

    settled = set()
    queue = [(0, 1)]
    while queue:
        time, island = heapq.heappop(queue)
        if island == islands:
            print(time)
            return
        if island in settled:
            continue
        settled.add(island)
        phase = time % period
        for other, walk, opens, closes in exits[island]:
            start = period + opens if phase + walk > closes else max(phase, opens)
            heapq.heappush(queue, (time - phase + start + walk, other))
    print(-1)


if __name__ == "__main__":
    main()
