from fractions import Fraction


def parse_quantity(text: str) -> tuple[Fraction, str]:
    raise NotImplementedError


def format_quantity(amount: Fraction, unit: str) -> str:
    raise NotImplementedError
