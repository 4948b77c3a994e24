def main() -> None:
    _, low, high = map(int, input().split())
    is_open = False
    total = 0
    for reading in map(int, input().split()):
        if reading >= high:
            is_open = True
        elif reading <= low:
            is_open = False
        total += is_open
    print(total)


if __name__ == "__main__":
    main()
