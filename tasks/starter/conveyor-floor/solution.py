STEPS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}


def main() -> None:
    height, width = map(int, input().split())
    grid = [input() for _ in range(height)]
    feeders: dict[tuple[int, int], list[tuple[int, int]]] = {}
    delivered, dropped = [], []
    for r, row in enumerate(grid):
        for c, cell in enumerate(row):
            if cell == "O":
                delivered.append((r, c))
                continue
            down, right = STEPS[cell]
            if 0 <= r + down < height and 0 <= c + right < width:
                feeders.setdefault((r + down, c + right), []).append((r, c))
            else:
                dropped.append((r, c))

    # A cell feeds only one other, so walking backwards never meets a cell twice.
    for cells in (delivered, dropped):
        for place in cells:
            cells.extend(feeders.get(place, []))
    print(len(delivered), len(dropped), height * width - len(delivered) - len(dropped))


if __name__ == "__main__":
    main()
