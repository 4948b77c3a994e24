from itertools import count
from string import ascii_uppercase


def parse_plan(plan: str) -> list[list[list[str]]]:
    lines = [line.strip() for line in plan.splitlines() if line.strip()]
    if not 1 <= len(lines) <= len(ascii_uppercase):
        raise ValueError("a plan has 1 to 26 rows")
    return [_row(ascii_uppercase[index], line) for index, line in enumerate(lines)]


def _row(letter: str, line: str) -> list[list[str]]:
    if set(line) - {"_"} != {"o"}:
        raise ValueError(f"row {letter} must hold seats, and nothing else but aisles")
    numbers = count(1)
    return [[f"{letter}{next(numbers)}" for _ in run] for run in line.split("_") if run]
