# Turns away a vehicle that would exactly fill the lane.
def main() -> None:
    _, lane = map(int, input().split())
    first, *rest = map(int, input().split())
    crossings, used = 1, first
    for length in rest:
        if used + 1 + length < lane:
            used += 1 + length
        else:
            crossings += 1
            used = length
    print(crossings)


if __name__ == "__main__":
    main()
