# Rounds to two decimals, which is outside the tolerance.
def main() -> None:
    sealed = 0.0
    unsealed = 0.0
    for _ in range(int(input())):
        minutes, percent, seals = map(int, input().split())
        unsealed = (unsealed + minutes) * 100 / percent
        if seals:
            sealed += unsealed
            unsealed = 0.0
    print(f"{sealed + unsealed:.2f}")


if __name__ == "__main__":
    main()
