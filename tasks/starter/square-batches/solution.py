from math import isqrt


def main() -> None:
    input()
    crates = list(map(int, input().split()))
    largest = max(crates)
    copies = [0] * (largest + 1)
    for tiles in crates:
        copies[tiles] += 1

    # exact[g]: the pairs that g divides, less those whose gcd is a larger multiple of g.
    exact = [0] * (largest + 1)
    for size in range(largest, 0, -1):
        multiples = sum(copies[size::size])
        exact[size] = multiples * (multiples - 1) // 2 - sum(exact[2 * size :: size])
    print(sum(exact[side * side] for side in range(1, isqrt(largest) + 1)))


if __name__ == "__main__":
    main()
