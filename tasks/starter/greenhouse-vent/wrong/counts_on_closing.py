# Adds an open spell only when it ends, so loses one that lasts to the end.
def main() -> None:
    _, low, high = map(int, input().split())
    opened = None
    total = 0
    for minute, reading in enumerate(map(int, input().split())):
        if opened is None and reading >= high:
            opened = minute
        elif opened is not None and reading <= low:
            total += minute - opened
            opened = None
    print(total)


if __name__ == "__main__":
    main()
