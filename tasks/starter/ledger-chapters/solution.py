from bisect import bisect_left, bisect_right
from itertools import accumulate

MODULUS = 1_000_000_007


def main() -> None:
    _, low, high = map(int, input().split())
    balances = list(accumulate(map(int, input().split())))
    values = sorted({0, *balances})
    # A Fenwick tree over balances, of the ways to end a chapter at that balance.
    tree = [0] * (len(values) + 1)

    def add(balance: int, ways: int) -> None:
        index = bisect_right(values, balance)
        while index < len(tree):
            tree[index] += ways
            index += index & -index

    def first(count: int) -> int:
        total = 0
        while count:
            total += tree[count]
            count &= count - 1
        return total

    ways = 1
    add(0, ways)
    for balance in balances:
        start = bisect_left(values, balance - high)
        stop = bisect_right(values, balance - low)
        ways = (first(stop) - first(start)) % MODULUS
        add(balance, ways)
    print(ways)


if __name__ == "__main__":
    main()
