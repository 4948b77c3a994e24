"""Valid: N bits that mark the confused, so that some choice of liars explains every testimony.

"-1" is valid only if it is the stored output.
"""


def check(given: str, expected: str, answer: str) -> bool:
    confused = answer.strip()
    if confused == "-1":
        return expected.strip() == "-1"
    numbers = list(map(int, given.split()))
    n = numbers[0]
    if len(confused) != n or confused.strip("01"):
        return False

    # A testimony says whether the two villagers differ in honesty; confusion reverses it.
    links: list[list[tuple[int, int]]] = [[] for _ in range(n + 1)]
    for speaker, subject, claim in zip(numbers[2::3], numbers[3::3], numbers[4::3], strict=False):
        differ = claim ^ int(confused[speaker - 1])
        links[speaker].append((subject, differ))
        links[subject].append((speaker, differ))

    liar: dict[int, int] = {}
    for start in range(1, n + 1):
        if start in liar:
            continue
        liar[start] = 0
        pending = [start]
        while pending:
            villager = pending.pop()
            for other, differ in links[villager]:
                if other not in liar:
                    liar[other] = liar[villager] ^ differ
                    pending.append(other)
                elif liar[other] != liar[villager] ^ differ:
                    return False
    return True
