from itertools import pairwise


def main() -> None:
    _, most = map(int, input().split())
    line = sorted((int(word), child) for child, word in enumerate(input().split(), 1))
    for (light, first), (heavy, second) in pairwise(line):
        if heavy - light <= most:
            print(first, second)
            return
    print(-1)


if __name__ == "__main__":
    main()
