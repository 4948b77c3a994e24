# Remembers whether a prefix sum was seen, not how often.
from itertools import accumulate


def main() -> None:
    days, shortest, mean = map(int, input().split())
    surplus = [0, *accumulate(int(word) - mean for word in input().split())]
    starts: set[int] = set()
    total = 0
    for end in range(shortest, days + 1):
        starts.add(surplus[end - shortest])
        total += surplus[end] in starts
    print(total)


if __name__ == "__main__":
    main()
