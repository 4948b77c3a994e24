from collections import defaultdict
from fractions import Fraction

from quantities import format_quantity, parse_quantity


class ShoppingList:
    def __init__(self) -> None:
        self._short: dict[tuple[str, str], Fraction] = defaultdict(Fraction)

    def add_recipe(self, ingredients: dict[str, str], serves: int, guests: int) -> None:
        if min(serves, guests) < 1:
            raise ValueError("serves and guests must be at least 1")
        parsed = {name: parse_quantity(text) for name, text in ingredients.items()}
        for name, (amount, unit) in parsed.items():
            self._short[name.strip().lower(), unit] += amount * guests / serves

    def have(self, name: str, quantity: str) -> None:
        amount, unit = parse_quantity(quantity)
        self._short[name.strip().lower(), unit] -= amount

    def lines(self) -> list[str]:
        return [
            f"{name}: {format_quantity(amount, unit)}"
            for (name, unit), amount in sorted(self._short.items())
            if amount > 0
        ]
