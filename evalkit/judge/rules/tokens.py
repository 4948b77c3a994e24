"""Comparison by tokens, as Kattis's default output validator does it."""

import math
import re

from evalkit.judge.suite import Tokens, Tolerance

_INTEGER = re.compile(rb"[+-]?\d+")
# What C's scanf reads as a finite number.
_DECIMAL = re.compile(rb"[+-]?(\d++\.?+\d*+|\.\d++)(e[+-]?\d++)?", re.IGNORECASE)
_HEXADECIMAL = re.compile(rb"[+-]?0x([\da-f]++\.?+[\da-f]*+|\.[\da-f]++)(p[+-]?\d++)?", re.I)
_TOKEN = re.compile(rb"\S+")


def same_tokens(output: bytes, expected: bytes, rule: Tokens, tolerance: Tolerance | None) -> bool:
    if not rule.case_sensitive:
        output, expected = output.lower(), expected.lower()
    if output == expected:
        return True
    wanted = expected.split()
    tokens = output.split(None, len(wanted))  # a flood is not split to its end
    if len(tokens) != len(wanted):
        return False
    if rule.space_change_sensitive and _TOKEN.split(output) != _TOKEN.split(expected):
        return False
    if tokens == wanted or not tolerance:
        return tokens == wanted
    return all(_is_close(*pair, rule, tolerance) for pair in zip(tokens, wanted, strict=True))


def _is_close(token: bytes, wanted: bytes, rule: Tokens, tolerance: Tolerance) -> bool:
    if token == wanted:
        return True
    if rule.exact_integers and _INTEGER.fullmatch(token) and _INTEGER.fullmatch(wanted):
        return False
    numbers = _number(token), _number(wanted)
    return all(map(math.isfinite, numbers)) and tolerance.accepts(*numbers)


def _number(token: bytes) -> float:
    if _DECIMAL.fullmatch(token):
        return float(token)
    try:
        return float.fromhex(token.decode()) if _HEXADECIMAL.fullmatch(token) else math.nan
    except OverflowError:
        return math.inf
