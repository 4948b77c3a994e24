# Divides in floating point, which loses the last digits of a large N.
def main() -> None:
    for _ in range(int(input())):
        bowls, stamps = map(int, input().split())
        print(bowls - int(bowls / (stamps + 1)))


if __name__ == "__main__":
    main()
