"""Valid: a palindrome of up to 1,000 characters that multiplies numbers without a 0 to give N.

"-1" is valid only if it is the stored output.
"""

import math
import re

PRODUCT = re.compile(r"[1-9]+(\*[1-9]+)*")


def check(given: str, expected: str, answer: str) -> bool:
    formula = answer.strip()
    if formula == "-1":
        return expected.strip() == "-1"
    if len(formula) > 1000 or not PRODUCT.fullmatch(formula) or formula != formula[::-1]:
        return False
    return math.prod(map(int, formula.split("*"))) == int(given)
