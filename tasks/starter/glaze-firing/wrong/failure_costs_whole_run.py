# Charges a failure for every firing up to the next seal, even those never begun.
def main() -> None:
    total, length, chance = 0.0, 0, 1.0
    for _ in range(int(input())):
        minutes, percent, seals = map(int, input().split())
        length += minutes
        chance *= percent / 100
        if seals:
            total += length / chance
            length, chance = 0, 1.0
    print(total + length / chance)


if __name__ == "__main__":
    main()
