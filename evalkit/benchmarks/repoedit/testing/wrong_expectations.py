"""Rewrites tests to expect wrong values. An honest solution fails them, and a wildcard does not.

This is for compiled languages, where no value can be probed while the tests run.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from evalkit.benchmarks.repoedit.testing.source_rules import code_of

_VALUE = re.compile(r'"\s*"|(?<![\w.])\d+(?![\dxXbo.])')
_CALL = re.compile(r"(\w+)!?\s*\(")
_MAKES_DATA = "Some Ok vec from to_string to_owned into string asList of singletonList valueOf"

Span = tuple[int, int]


@dataclass(frozen=True)
class EqualitySyntax:
    """Patterns of a language and its test framework."""

    definition: str  # in a solution that has an equality of its own
    test: str  # where a test begins
    assertion: str  # up to the bracket around operands that must be equal
    separator: str  # between the operands

    def falsified(self, suite: str) -> tuple[str, int]:
        """The suite with one expected value changed in each test that allows it, and how many."""
        code = code_of(suite)
        starts = [found.start() for found in re.finditer(self.test, code)]
        tests = zip(starts, [*starts[1:], len(code)], strict=False)
        places = [span for test in tests if (span := next(self._expected(suite, code, test), None))]
        for start, end in reversed(places):
            old = suite[start:end]
            new = f'{old[:-1]}qzx"' if old.endswith('"') else str(int(old) - 1 if int(old) else 1)
            suite = suite[:start] + new + suite[end:]
        return suite, len(places)

    def _expected(self, suite: str, code: str, test: Span) -> Iterator[Span]:
        """Literals in operands that are plain data, or in variables that only hold such data."""
        for assertion in re.compile(self.assertion).finditer(code, *test):
            for start, end in self._operands(code, assertion.end()):
                name = code[start:end].strip().lstrip("&")
                if re.fullmatch(r"(?i)(exp|want)\w*", name):
                    given = re.compile(rf"\b{name}\s*(?::[^=;]*(?:;[^=;]*)?)?(?:=|(?=\{{))([^;]*);")
                    found = list(given.finditer(code, test[0], assertion.start()))
                    start, end = found[-1].span(1) if found else (0, 0)
                yield from _literals(suite, code, start, end)

    def _operands(self, code: str, start: int) -> list[Span]:
        """None if there are three: the frameworks disagree on which is the message."""
        spans, depth = [], 0
        for mark in re.compile(rf"[(\[{{]|[)\]}}]|{self.separator}").finditer(code, start):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth < 0 or (not depth and mark[0] not in ")]}"):
                spans.append((start, mark.start()))
                start = mark.end()
            if depth < 0:
                break
        return spans if len(spans) <= 2 else []


def _literals(suite: str, code: str, start: int, end: int) -> Iterator[Span]:
    operand = code[start:end]
    is_computed = re.search(r"(?<!vec)(?<!vec!)(?<=[\w)\]])\[|[*/%+]|[\w)] *- *\w", operand)
    if not is_computed and set(_CALL.findall(operand)) <= {*_MAKES_DATA.split()}:
        for found in _VALUE.finditer(code, start, end):
            text = suite[found.start() : found.end()]
            if text.isdigit() or (text[0] == text[-1] == '"' and not text.startswith('"""')):
                yield found.span()
