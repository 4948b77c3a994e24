# Right, but takes the gcd of every pair: quadratic time.
from itertools import combinations
from math import gcd, isqrt


def main() -> None:
    input()
    total = 0
    for a, b in combinations(map(int, input().split()), 2):
        size = gcd(a, b)
        if isqrt(size) ** 2 == size:
            total += 1
    print(total)


if __name__ == "__main__":
    main()
