# Grows the visited set by the shortest tunnel, missing bargains behind a long one.
import heapq


def main() -> None:
    chambers = int(input())
    below: list[list[tuple[int, int]]] = [[] for _ in range(chambers + 1)]
    for child in range(2, chambers + 1):
        parent, length = map(int, input().split())
        below[parent].append((child, length))
    queue = [(0, 0, 1)]
    total = deepest = 0
    answers = []
    while queue:
        length, depth, chamber = heapq.heappop(queue)
        total += length
        deepest = max(deepest, depth)
        answers.append(2 * total - deepest)
        for child, step in below[chamber]:
            heapq.heappush(queue, (step, depth + step, child))
    print(*answers)


if __name__ == "__main__":
    main()
