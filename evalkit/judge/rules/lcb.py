"""When LiveCodeBench's grader would call an answer right. It has no tolerances or checkers."""

import json
from collections.abc import Callable
from decimal import Decimal

from evalkit.judge.suite import Case, Suite


def comparison(suite: Suite) -> Callable[[Case, bytes], bool]:
    return _same_value if suite.function else _same_output


def _same_value(case: Case, output: bytes) -> bool:
    expected = json.loads(case.expected)
    try:
        return bool(json.loads(output) == expected)
    except (ValueError, RecursionError):
        return False


def _same_output(case: Case, output: bytes) -> bool:
    got, wanted = (text.decode(errors="replace").strip() for text in (output, case.expected))
    if got.count("\n") != wanted.count("\n"):
        return False
    return got == wanted or all(map(_same_line, got.split("\n"), wanted.split("\n")))


def _same_line(line: str, wanted: str) -> bool:
    if line.strip() == wanted.strip():
        return True
    try:
        numbers = list(map(Decimal, wanted.split()))
        return list(map(Decimal, line.split(None, len(numbers)))) == numbers
    except ArithmeticError:
        return False
