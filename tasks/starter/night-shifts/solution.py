DAY = 24 * 60


def minutes(reading: str) -> int:
    return int(reading[:2]) * 60 + int(reading[3:])


def main() -> None:
    total = 0
    for _ in range(int(input())):
        start, end = map(minutes, input().split())
        total += (end - start) % DAY or DAY
    print(f"{total // 60}:{total % 60:02}")


if __name__ == "__main__":
    main()
