import math
import re
from fractions import Fraction

UNITS = {
    "g": (1, "g"),
    "kg": (1000, "g"),
    "ml": (1, "ml"),
    "tsp": (5, "ml"),
    "tbsp": (15, "ml"),
    "l": (1000, "ml"),
    "pc": (1, "pc"),
    "dozen": (12, "pc"),
}
THOUSANDS = {"g": "kg", "ml": "l"}
QUANTITY = re.compile(r"(\d+(?:\.\d+)?|(?:\d+\s+)?\d+/0*[1-9]\d*)\s+(\w+)")


def parse_quantity(text: str) -> tuple[Fraction, str]:
    match = QUANTITY.fullmatch(text.strip())
    if not match or match[2] not in UNITS:
        raise ValueError(f"not a quantity: {text!r}")
    amount = sum(map(Fraction, match[1].split()), Fraction())
    if not amount:
        raise ValueError("the amount is zero")
    factor, base = UNITS[match[2]]
    return amount * factor, base


def format_quantity(amount: Fraction, unit: str) -> str:
    whole = math.ceil(amount)
    if whole < 1000 or unit not in THOUSANDS:
        return f"{whole} {unit}"
    decimal = f"{whole // 1000}.{whole % 1000:03}".rstrip("0").rstrip(".")
    return f"{decimal} {THOUSANDS[unit]}"
