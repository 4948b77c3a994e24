"""The two edit formats, and what may be written through them."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from evalkit.benchmarks.repoedit.dialogue import REPAIRS, DialogueState, files_of, states
from evalkit.benchmarks.repoedit.diff import apply_diff
from evalkit.benchmarks.repoedit.testing.project import Project
from evalkit.benchmarks.repoedit.whole import parse_literally, parse_whole, render_whole
from tests.benchmarks.repoedit.made import block

MARKS = ["<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "```", "````", "```py", "...", ""]
NAMES = ["a.py", "pkg/a.py", "__init__.py", "pkg/__init__.py", "b.py"]
FORBIDDEN = ["a_test.py", "conftest.py", "../a.py", "/etc/x.py", ".meta/x.py", "pkg", "a.py/x.py"]
PROJECT = Project("python", "a", {"a.py": "x = 1\n", "__init__.py": ""}, {"a_test.py": "tests"})

any_line = st.text(st.characters(exclude_characters="\r\n"), max_size=12) | st.sampled_from(MARKS)
code_line = st.from_regex(r"( {0,4}[a-c]{1,3})?", fullmatch=True)
code = st.lists(code_line, max_size=8)
pieces = st.sampled_from([*MARKS, *NAMES, *FORBIDDEN, "x = 1"]) | any_line
whole_edits = st.sampled_from(NAMES + FORBIDDEN).map(lambda name: f"{name}\n```\ny\n```")
diff_edits = st.sampled_from(NAMES + FORBIDDEN).map(lambda name: block(name, "", "y\n"))
any_reply = st.lists(pieces | whole_edits | diff_edits, max_size=12).map("\n".join)


def text(lines):
    return "".join(f"{line}\n" for line in lines)


@given(st.dictionaries(st.sampled_from(NAMES), st.lists(any_line).map(text)))
def test_rendered_files_are_read_back_exactly(files):
    assert parse_literally(render_whole(files)).files == files


@pytest.mark.slow
@given(code, code, code, code)
def test_a_block_replaces_the_first_match_and_nothing_else(before, old, after, new):
    assume("".join(old))
    lines = before + old + after
    start = next(n for n in range(len(lines)) if lines[n : n + len(old)] == old)
    edits = apply_diff(
        block("a.py", text(old), text(new)), {"a.py": text(lines), "b.py": text(old)}
    )
    assert edits.files == {"a.py": text(lines[:start] + new + lines[start + len(old) :])}
    assert not edits.error


@pytest.mark.slow
@given(code, code, st.sampled_from(["  ", "\t", "        "]))
def test_an_indent_left_off_a_block_is_put_back(old, new, indent):
    old, new = ["start", *old], ["start", *new]
    was, becomes = ([line and indent + line for line in part] for part in (old, new))
    edits = apply_diff(block("a.py", text(old), text(new)), {"a.py": text(["top", *was])})
    assert edits.files == {"a.py": text(["top", *becomes])}


@given(code, code)
def test_lines_that_are_not_there_change_nothing(lines, old):
    edits = apply_diff(block("a.py", text([*old, "absent"]), "new\n"), {"a.py": text(lines)})
    assert not edits.files
    assert "absent" in edits.error


@given(st.sampled_from(["whole", "diff"]), st.lists(any_reply, max_size=3))
def test_no_replies_write_where_they_may_not_and_the_answer_holds_the_files(edit_format, replies):
    for state in states(PROJECT, edit_format, replies):
        assert not {*FORBIDDEN} & {*state.files}
        if state.answer:
            assert PROJECT.admitted(files_of(state.answer, PROJECT)) == state.files


@given(st.sampled_from(["whole", "diff"]), any_reply)
def test_line_ends_do_not_matter(edit_format, reply):
    start = DialogueState(PROJECT, edit_format)
    assert start.after(reply.replace("\n", "\r\n")) == start.after(reply)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("**a.py**:\n```python\n1\n```", {"a.py": "1\n"}),
        ("### `b.py`\n```\n1\n```", {"b.py": "1\n"}),
        ("path/to/a.py\n```\n1", {"a.py": "1\n"}),
        ("First `a.py`, no, `b.py`:\n\n```\n1\n```", {"b.py": "1\n"}),
        ("See `a.py`.\n\n```\n1\n```\na.py\n```\n2\n```\na.py\n```\n3\n```", None),
        ("Here it is\n```\n1\n```", None),
        ("No code today.", {}),
        ("a.py\n```\n1\n```\n\n```\n2\n```", None),
        ("x" * 251 + "\n```\n1\n```", None),
    ],
)
def test_names_in_the_whole_format(reply, expected):
    edits = parse_whole(reply, ["a.py", "b.py"])
    assert (edits.files, bool(edits.error)) == (expected or {}, expected is None)


def test_an_only_file_needs_no_name():
    assert parse_whole("```\n1\n```", ["a.py"]).files == {"a.py": "1\n"}


def test_a_bare_answer_may_have_a_fence_in_a_comment():
    answer = "/// ```\n/// a::f();\n/// ```\npub fn f() {}\n"
    assert files_of(answer, Project("rust", "a", {"src/lib.rs": ""}, {})) == {"src/lib.rs": answer}


FILES = {"src/shapes.py": "one\ntwo\nthree\nfour\n", "other.py": "two\nfive\n"}
SECOND = "<<<<<<< SEARCH\ntwo\n=======\n2\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (block("shapes.py", "two\n", ""), {"src/shapes.py": "one\nthree\nfour\n"}),
        (block("others.py", "two\n", ""), {"other.py": "five\n"}),
        (block("src/shapes.py", "five\n", "5\n"), {"other.py": "two\n5\n"}),
        (block("other.py", "", "six\n"), {"other.py": "two\nfive\nsix\n"}),
        (block("others.py", "\n", "six\n"), {"others.py": "six\n"}),
        (block("other.py", "\ntwo\nfive\n", "7\n"), {"other.py": "7\n"}),
        (
            block("src/shapes.py", "one\n...\nfour\n", "1\n...\n4\n"),
            {"src/shapes.py": "1\ntwo\nthree\n4\n"},
        ),
        ("```\nother.py\n<<<<< SEARCH>\ntwo\n=========\n2\n=====\n", {"other.py": "2\nfive\n"}),
        (block("other.py", "five\n", "") + "```\n" + SECOND, {"other.py": "2\n"}),
        (block("other.py", "five\n", "") + "\n" + SECOND, {"other.py": "2\n"}),
        ("```sh\npytest\n```", {}),
    ],
)
def test_forgiven_slips_in_the_diff_format(reply, expected):
    edits = apply_diff(reply, FILES)
    assert (edits.files, edits.error) == (expected, "")


@pytest.mark.parametrize("flawed", ["<<<<<<< SEARCH\ntwo\n", "<<<<<<< SEARCH\ntwo\n=======\n2\n"])
def test_a_missing_marker_undoes_the_reply(flawed):
    edits = apply_diff(block("other.py", "five\n", "") + flawed, FILES)
    assert not edits.files
    assert "A block has no" in edits.error


def test_a_block_needs_a_name():
    assert "no file name" in apply_diff(SECOND, FILES).error


def test_an_unmatched_block_is_quoted_and_the_others_stay():
    near = block("src/shapes.py", "one\ntwo\nthre\n", "")
    edits = apply_diff(near + block("other.py", "five\n", ""), FILES)
    assert edits.files == {"other.py": "two\n"}
    assert "thre\n" in edits.error
    assert edits.error.endswith("one\ntwo\nthree")


def test_an_attempt_ends_when_its_repairs_are_spent():
    found = states(PROJECT, "diff", [SECOND] * 2 * (REPAIRS + 1))[1:]
    assert [state.answer for state in found] == [None, None, None, ""] * 2


def test_edits_in_the_thinking_are_not_applied():
    reply = "<think>\na.py\n```\ndraft\n```\n</think>\na.py\n```\nfinal\n```"
    assert DialogueState(PROJECT, "whole").after(reply).files["a.py"] == "final\n"
