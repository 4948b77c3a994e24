UNREACHED = 10**18


def combine(ours: list[int], theirs: list[int], toll: int) -> list[int]:
    """Least cost for each number of chambers, when `theirs` may be entered for `toll`."""
    best = ours + [UNREACHED] * len(theirs)
    for i, a in enumerate(ours):
        for j, b in enumerate(theirs, i + 1):
            if a + b + toll < best[j]:
                best[j] = a + b + toll
    return best


def main() -> None:
    chambers = int(input())
    tunnels = [tuple(map(int, input().split())) for _ in range(chambers - 1)]
    # Entry k is the cost of visiting k more chambers below this one: in `back` she
    # returns to it, and in `away` she stops anywhere.
    back = [[0] for _ in range(chambers + 1)]
    away = [[0] for _ in range(chambers + 1)]
    for child in range(chambers, 1, -1):
        parent, length = tunnels[child - 2]
        stops_here = combine(back[parent], away[child], length)
        stops_elsewhere = combine(away[parent], back[child], 2 * length)
        away[parent] = list(map(min, stops_here, stops_elsewhere))
        back[parent] = combine(back[parent], back[child], 2 * length)
    print(*away[1])


if __name__ == "__main__":
    main()
