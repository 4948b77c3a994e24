"""Valid: positive integers x and y whose cubes differ by N, the larger first.

"-1" is valid if there are none. The stored output is not read: the data set's can have y = 0.
"""

import math
import re

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def integers(text: str, count: int) -> list[int]:
    tokens = text.split(maxsplit=count)
    if len(tokens) != count or not all(map(INTEGER.fullmatch, tokens)):
        raise ValueError(f"expected {count} integers")
    return list(map(int, tokens))


def has_solution(n: int) -> bool:
    """With d = x - y, n = d * (3*y*y + 3*d*y + d*d), so d divides n and d**3 < n."""
    for d in range(1, round(math.cbrt(n)) + 1):
        if n % d == 0 and d**3 < n:
            y = (math.isqrt(12 * (n // d) - 3 * d * d) - 3 * d) // 6
            if (y + d) ** 3 - y**3 == n:
                return True
    return False


def check(given: str, expected: str, answer: str) -> bool:
    if answer.strip() == "-1":
        return not has_solution(int(given))
    x, y = integers(answer, 2)
    return x > y > 0 and x**3 - y**3 == int(given)
