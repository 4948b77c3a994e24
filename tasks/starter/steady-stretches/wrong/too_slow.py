# Right, but tries every stretch: quadratic time.
def main() -> None:
    days, shortest, mean = map(int, input().split())
    distances = list(map(int, input().split()))
    total = 0
    for first in range(days):
        ridden = 0
        for last in range(first, days):
            ridden += distances[last]
            length = last - first + 1
            if length >= shortest and ridden == mean * length:
                total += 1
    print(total)


if __name__ == "__main__":
    main()
