"""Valid: a list of the stored integers or strings, each as often, in any order."""

from collections import Counter


def check(given: list[object], expected: list[int | str], answer: object) -> bool:
    if not isinstance(answer, list) or len(answer) != len(expected):
        return False
    # Exact types, since True and 1.0 both equal 1.
    return all(type(item) in (int, str) for item in answer) and Counter(answer) == Counter(expected)
