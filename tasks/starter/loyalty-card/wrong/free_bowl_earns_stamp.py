# Makes every K-th bowl free instead of every (K + 1)-th.
def main() -> None:
    for _ in range(int(input())):
        bowls, stamps = map(int, input().split())
        print(bowls - bowls // stamps)


if __name__ == "__main__":
    main()
