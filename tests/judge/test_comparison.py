import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.judge.rules import RULES
from evalkit.judge.rules.contest import same_output, same_value
from evalkit.judge.suite import Case, Cases, Suite, Tolerance

EITHER = Tolerance(1e-6, 1e-6)
tokens = st.text("ab1.-", min_size=1, max_size=4)
lines = st.lists(st.lists(tokens, min_size=1, max_size=4), min_size=1, max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tokens, inner, max_size=2),
    max_leaves=6,
)


def text(rows, space=" ", end="\n"):
    return "".join(space.join(each) + end for each in rows).encode()


@given(lines, st.sampled_from([" ", "  ", "\t"]), st.sampled_from(["\n", " \n", "\r\n"]))
def test_spacing_is_free(rows, space, end):
    assert same_output(text(rows, space, end) + b"\n\n", text(rows).rstrip(), None)


@given(lines, lines)
def test_tokens_and_lines_are_not(rows, others):
    assert same_output(text(rows), text(others), None) == (rows == others)


@pytest.mark.parametrize(
    ("output", "expected", "tolerance", "same"),
    [
        ("0.250001", "0.25", EITHER, True),
        ("0.250002", "0.25", EITHER, False),
        ("2.5e-07", "0", EITHER, True),
        ("1", "1.0000000", EITHER, True),
        ("1000000.5", "1000000.0", EITHER, True),
        ("1000000.5", "1000000.0", Tolerance(absolute=1e-6), False),
        ("1e-9", "0.0", Tolerance(relative=1e-6), False),
        ("1000000007", "1000000008", EITHER, False),
        ("nan", "0.5", EITHER, False),
        ("1e999", "0.5", EITHER, False),
        ("0_5.0", "5.0", EITHER, False),
        ("0.5 0.5", "0.5", EITHER, False),
        ("Yes 0.5000001", "Yes 0.5", EITHER, True),
        ("0.50", "0.5", None, False),
        ("07", "7", None, False),
    ],
)
def test_numbers(output, expected, tolerance, same):
    assert same_output(output.encode(), expected.encode(), tolerance) == same


@given(values)
def test_a_value_equals_itself_and_not_its_wrapping(value):
    assert same_value(json.loads(json.dumps(value)), value, None)
    assert not same_value([value], value, None)


def test_an_integer_too_large_for_a_float_is_merely_wrong():
    assert not same_value(10**400, 1.0, None)


@given(st.binary(max_size=30) | st.text("0123456789.-esNaInf_ \n[]", max_size=9).map(str.encode))
def test_no_output_can_break_a_comparison(output):
    for rules in RULES.values():
        for function in (None, "f"):
            compare = rules.comparison(Suite(Cases(()), function, EITHER))
            assert compare(Case(b"", b"987654.25"), output) is False
