def main() -> None:
    for _ in range(int(input())):
        bowls, stamps = map(int, input().split())
        print(bowls - bowls // (stamps + 1))


if __name__ == "__main__":
    main()
