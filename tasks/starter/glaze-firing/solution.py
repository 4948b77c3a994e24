def main() -> None:
    sealed = 0.0
    unsealed = 0.0
    for _ in range(int(input())):
        minutes, percent, seals = map(int, input().split())
        # Every attempt at this firing first needs all the unsealed work before it.
        unsealed = (unsealed + minutes) * 100 / percent
        if seals:
            sealed += unsealed
            unsealed = 0.0
    print(sealed + unsealed)


if __name__ == "__main__":
    main()
