"""Valid: "Yes" and a grid with one A, B and C in each row and column, led by the given letters.

"No" is valid only if it is the stored output.
"""


def check(given: str, expected: str, answer: str) -> bool:
    size, *leaders = given.split()
    n = int(size)
    verdict, *rows = answer.split(maxsplit=n + 1)
    if verdict == "No":
        return not rows and expected.split() == ["No"]
    if verdict != "Yes" or len(rows) != n or any(len(row) != n for row in rows):
        return False
    columns = ["".join(column) for column in zip(*rows, strict=True)]
    lines = [line.replace(".", "") for line in rows + columns]
    if any(sorted(line) != ["A", "B", "C"] for line in lines):
        return False
    return "".join(line[0] for line in lines) == "".join(leaders)
