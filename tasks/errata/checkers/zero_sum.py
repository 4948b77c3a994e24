"""Valid: "Yes" and one integer from each range, summing to zero; "No" if there are none."""

import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def check(given: str, expected: str, answer: str) -> bool:
    n, *bounds = map(int, given.split())
    lows, highs = bounds[::2], bounds[1::2]
    if not sum(lows) <= 0 <= sum(highs):
        return answer.strip() == "No"
    verdict, rest = answer.split(maxsplit=1)
    values = integers(rest, n)
    return (
        verdict == "Yes"
        and sum(values) == 0
        and all(lows[i] <= value <= highs[i] for i, value in enumerate(values))
    )
