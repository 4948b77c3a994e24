"""Replies in the `whole` format as models write them, with more in their fences than the files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.benchmarks.repoedit.exercises import read_exercises
from evalkit.benchmarks.repoedit.whole import parse_whole, render_whole
from evalkit.folders import TASKS
from tests.benchmarks.repoedit.made import RIGHT, STUB, WRONG

ONE = {"twice.py": STUB}
TWO = ONE | {"half.py": "def half(n):\n    pass\n"}
HALF = "def half(n):\n    return n // 2\n"
USAGE = "from twice import double\nprint(double(2))\n"
OUTPUTS = [
    "AssertionError: None != 4\n",
    'Traceback (most recent call last):\n  File "twice.py", line 1\ndef double(n)\n',
    "    def test_two(self):\n>       assert double(2) == 4\nE       assert None == 4\n",
    "FAILED twice_test.py::test_two - assert None == 4\n",
    "error[E0308]: mismatched types\n --> src/lib.rs:2:5\n",
    "# twice [twice.test]\n./twice.go:3:2: undefined: n\n",
    "--- FAIL: TestTwo (0.00s)\n",
    "twice.h:3:1: error: expected ';'\n",
    "org.opentest4j.AssertionFailedError: expected: <4> but was: <0>\n",
    "  ● two\n\n    Expected: 4\n",
    ">>> double(2)\n4\n",
    "$ pytest\n2 passed\n",
    "--- a/twice.py\n+++ b/twice.py\n",
]
SNIPPETS = ["it gave None where 4 is right\n", "    return n + 2\n", "import maths\n", WRONG]


def fenced(text, tag=""):
    return f"```{tag}\n{text}```\n"


@pytest.mark.parametrize("known", [ONE, TWO, list(ONE)])
@pytest.mark.parametrize("quoted", OUTPUTS + SNIPPETS)
@pytest.mark.parametrize("between", ["", "\nHere is the fix:\n", "\nSo `twice.py` becomes:\n\n"])
def test_a_quote_below_the_name_and_then_unnamed_code_is_malformed(known, quoted, between):
    edits = parse_whole(f"twice.py\n{fenced(quoted)}{between}{fenced(RIGHT)}", known)
    assert not edits.files
    assert "twice.py" in edits.error


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("above", ["twice.py\n", "", "In `twice.py`:\n"])
def test_output_is_never_saved(output, above):
    alone = parse_whole(above + fenced(output), ONE)
    assert (alone.files, bool(alone.error)) == ({}, True)
    edits = parse_whole(f"{above}{fenced(output)}\ntwice.py\n{fenced(RIGHT)}", ONE)
    assert (edits.files, edits.error) == ({"twice.py": RIGHT}, "")


NAMES = ["twice.py", "**twice.py**", "`twice.py`:", "### twice.py\n", "File: twice.py"]
NAMES += ["1. **`twice.py`** (updated)", "Here is the complete `twice.py`:\n"]
BEFORE = ["", "I see the bug.\n\n", *(f"It failed with:\n{fenced(each)}" for each in OUTPUTS)]
AFTER = [f"\nIt printed:\n{fenced(each, 'text')}" for each in [*OUTPUTS, "4\n"]]
AFTER += [f"\n{above}\n{fenced(USAGE, 'python')}" for above in ("", "Usage:", "Use `twice.py` so:")]
AFTER += [f"The key line is:\n{fenced('    return 2 * n' + chr(10))}", fenced("pytest -q\n", "sh")]
AFTER += [f"A test:\n{fenced('def test_it():' + chr(10) + '    assert double(1) == 2' + chr(10))}"]
AFTER += [f"It works with `half.py` too:\n{fenced(USAGE)}"]


@given(
    st.sampled_from([ONE, TWO]),
    st.sampled_from(BEFORE),
    st.sampled_from(NAMES),
    st.lists(st.sampled_from(AFTER), max_size=3),
)
def test_what_surrounds_the_file_is_passed_over(known, before, name, after):
    edits = parse_whole(f"{before}{name}\n{fenced(RIGHT, 'python')}{''.join(after)}", known)
    assert (edits.files, edits.error) == ({"twice.py": RIGHT}, "")


@pytest.mark.parametrize(
    ("reply", "known", "expected"),
    [
        (f"Here is the code:\n{fenced(RIGHT)}Usage:\n{fenced(USAGE)}", ONE, {"twice.py": RIGHT}),
        (f"It was:\n{fenced(WRONG)}twice.py\n{fenced(RIGHT)}", ONE, {"twice.py": RIGHT}),
        (f"It gave\n{fenced(SNIPPETS[0])}so:\n{fenced(RIGHT)}", ONE, {"twice.py": RIGHT}),
        (
            f"twice.py\n{fenced(RIGHT)}New file `half.py`:\n{fenced(HALF)}",
            ONE,
            {"twice.py": RIGHT, "half.py": HALF},
        ),
        (f"notes.txt\n{fenced(OUTPUTS[0])}", ONE, {"notes.txt": OUTPUTS[0]}),
        (f"It was:\n{fenced(WRONG)}It is now:\n{fenced(RIGHT)}", ONE, None),
        (f"twice.py\n{fenced(WRONG)}No, wait.\n\ntwice.py\n{fenced(RIGHT)}", ONE, None),
        (f"twice.py\n{fenced(RIGHT)}And the other:\n{fenced(HALF)}", TWO, None),
        (f"The fault is:\n{fenced(SNIPPETS[1])}", ONE, None),
        (f"twice.py\n{fenced(SNIPPETS[0])}", {"twice.py": ""}, None),
        (f"twice.py\n{fenced('import maths' + chr(10) + RIGHT)}Fixed:\n{fenced(RIGHT)}", ONE, None),
    ],
)
def test_which_block_is_the_file(reply, known, expected):
    edits = parse_whole(reply, known)
    assert (edits.files, bool(edits.error)) == (expected or {}, expected is None)


@pytest.mark.parametrize(
    "layout",
    [
        "Here is the updated `{path}`:\n```\n{text}```\n",
        "### {path}\n\nIt is short.\n\n```\n{text}```\n",
        "```\n# {path}\n{text}```\n",
    ],
)
@pytest.mark.parametrize("known", [ONE, TWO])
def test_a_second_file_is_not_lost(layout, known):
    files = {"twice.py": RIGHT, "half.py": HALF}
    edits = parse_whole("".join(layout.format(path=p, text=t) for p, t in files.items()), known)
    assert edits.files.keys() == files.keys()
    assert all(edits.files[path].endswith(text) for path, text in files.items())


@pytest.mark.parametrize("above", ["twice.py", "Here is all of `twice.py`:", "For `a_test.py`:"])
def test_a_name_without_its_folder_or_of_the_tests_means_the_file(above):
    edits = parse_whole(f"{above}\n{fenced(RIGHT)}", {"src/twice.py": STUB})
    assert edits.files == {"src/twice.py": RIGHT}


@pytest.mark.parametrize("above", ["", "Here it is, in the style of `other.py`:"])
def test_a_stray_name_does_not_take_the_code_from_an_empty_stub(above):
    code = f"# solution.py\n{RIGHT}"
    assert parse_whole(f"{above}\n{fenced(code)}", {"twice.py": ""}).files == {"twice.py": code}


@pytest.mark.parametrize("first", ["ERROR: str = 'e'\n", "expected: list[int] = []\n"])
def test_a_typed_variable_is_not_output(first):
    assert parse_whole(f"twice.py\n{fenced(first + RIGHT)}", ONE).files == {
        "twice.py": first + RIGHT
    }


def test_each_language_is_told_from_a_quote():
    for exercise in read_exercises(TASKS / "exercises"):
        assert (
            parse_whole(render_whole(exercise.reference), exercise.stubs).files
            == exercise.reference
        )
        for path, text in exercise.reference.items():
            reply = f"{path}\n{fenced(SNIPPETS[0])}\n{fenced(text)}"
            assert parse_whole(reply, exercise.stubs).error
