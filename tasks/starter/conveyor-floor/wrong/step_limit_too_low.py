# Takes any parcel that outlasts H + W steps to be moving for ever.
STEPS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}


def fate(grid: list[str], r: int, c: int) -> int:
    height, width = len(grid), len(grid[0])
    for _ in range(height + width):
        if grid[r][c] == "O":
            return 0
        down, right = STEPS[grid[r][c]]
        r, c = r + down, c + right
        if not (0 <= r < height and 0 <= c < width):
            return 1
    return 2


def main() -> None:
    height, width = map(int, input().split())
    grid = [input() for _ in range(height)]
    fates = [fate(grid, r, c) for r in range(height) for c in range(width)]
    print(fates.count(0), fates.count(1), fates.count(2))


if __name__ == "__main__":
    main()
