# Keeps counting posters during the last, unfinished re-inking.
def main() -> None:
    count, wanted = map(int, input().split())
    presses = [tuple(map(int, input().split())) for _ in range(count)]

    def finished(time: int) -> int:
        total = 0
        for seconds, batch, rest in presses:
            cycles, left = divmod(time, seconds * batch + rest)
            total += cycles * batch + left // seconds
        return total

    low, high = 0, wanted * min(seconds + rest for seconds, _, rest in presses)
    while low < high:
        middle = (low + high) // 2
        if finished(middle) >= wanted:
            high = middle
        else:
            low = middle + 1
    print(low)


if __name__ == "__main__":
    main()
