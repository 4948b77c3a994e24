from collections import Counter
from itertools import accumulate


def main() -> None:
    days, shortest, mean = map(int, input().split())
    surplus = [0, *accumulate(int(word) - mean for word in input().split())]
    starts: Counter[int] = Counter()
    total = 0
    for end in range(shortest, days + 1):
        starts[surplus[end - shortest]] += 1
        total += starts[surplus[end]]
    print(total)


if __name__ == "__main__":
    main()
