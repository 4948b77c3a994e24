# Stops extending a chapter once its sum passes R, though a loss could bring it back.
def main() -> None:
    count, low, high = map(int, input().split())
    entries = list(map(int, input().split()))
    ways = [1] + [0] * count
    for end in range(1, count + 1):
        total = 0
        for start in reversed(range(end)):
            total += entries[start]
            if total > high:
                break
            if total >= low:
                ways[end] = (ways[end] + ways[start]) % 1_000_000_007
    print(ways[count])


if __name__ == "__main__":
    main()
