"""Replies as chat models write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.benchmarks.repoedit.authoring.reading import FileReader, name_in, statement_in
from evalkit.benchmarks.repoedit.whole import render_whole

A, B = "def a():\n\n    return 1\n", "def b():\n    return 2\n"
FILES = {"a.py": A, "b.py": B}
READER = FileReader("python", "pair")


def fenced(text, tag="python"):
    return f"```{tag}\n{text}```\n"


@pytest.mark.parametrize(
    "label",
    [
        "PATH",
        "**PATH**\n",
        "**`PATH`**:",
        "__PATH__",
        "### 1. `PATH` (the parser)\n",
        "## File: PATH\n\nIt builds on `c.py`:\n",
        "**File 2 \u2014 `PATH`**",
        "- `./PATH`",
        "pair/PATH",
        "Here is `PATH`, which is short.\n",
        "Now for **PATH**:",
        "PATH\n```text\nNameError: x\n```\nThat is mended here:",
    ],
)
@pytest.mark.parametrize("stubs", [(), FILES])
def test_a_file_is_named_in_any_usual_way(label, stubs):
    blocks = [f"{label.replace('PATH', path)}\n{fenced(text)}" for path, text in FILES.items()]
    reply = "Sure! There are two:\n- `a.py`: one\n- `b.py`: two\n\n" + "\n---\n".join(blocks)
    reply += "\nRun `a.py` with:\n" + fenced("python a.py --with --many --long --flags\n", "bash")
    reply += "For example:\n" + fenced("print(a(), b())\n")
    assert READER.sources(reply, stubs) == FILES


@pytest.mark.parametrize(
    "reply",
    [
        fenced(A, 'python title="a.py"'),
        fenced(A, "python:a.py"),
        fenced(A, "a.py"),
        f"a.py\n{fenced(A, '')}For example:\n{fenced(B)}",
        f"a.py\n{fenced(A, 'text')}",
        f"a.py\n~~~python\n{A}~~~",
        f"a.py\n```python\n{A}",
        f"Here is `a.py`: {fenced(A)}",
        f"````markdown\na.py\n{fenced(A)}````",
        "1. `a.py`\n" + "".join(f"   {line}\n" for line in fenced(A).splitlines()),
        f"a.py\n{fenced(B)}Wait, that is wrong.\n\na.py\n{fenced(A)}",
        f"a.py\n{fenced(A)}Note this line of `a.py`:\n{fenced(B)}",
        f"a.py\n{fenced(A)}".replace("\n", "\r\n"),
        f"a.py\n{fenced(A[:9])}a.py (continued)\n{fenced(A[9:])}",
    ],
)
def test_fences_of_every_kind(reply):
    assert READER.sources(reply, FILES) == {"a.py": A}


def test_names_in_comments_and_fences_in_docstrings():
    text = '# __init__.py\n"""Use:\n```python\nf()\n```\n"""\nQUOTES = \'"""\'\n'
    reply = fenced(text) + "**__main__.py**\n" + fenced(A)
    assert READER.sources(reply) == {"__init__.py": text, "__main__.py": A}


def test_paths_get_their_usual_folder():
    java, rust = FileReader("java", "pair"), FileReader("rust", "pair")
    assert [*java.sources("A.java\n" + fenced(A, "java"))] == ["src/main/java/A.java"]
    assert [*java.tests("ATest.java\n" + fenced(A, "java"), ())] == ["src/test/java/ATest.java"]
    assert [*rust.tests("pair.rs\n" + fenced(A, "rust"), ["src/pair.rs"])] == ["tests/pair.rs"]
    assert READER.tests("These test `a.py`:\n" + fenced(A), FILES) == {"pair_test.py": A}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab `~#\n/.", max_size=40), min_size=2, max_size=2))
def test_the_requested_layout_gives_back_any_text(texts):
    files = {path: f"{text}\n" for path, text in zip(FILES, texts, strict=True)}
    assert READER.sources(render_whole(files), FILES) == files


@pytest.mark.parametrize(
    "reply",
    [
        "```text\nseat_holds\n```\nIt fits.",
        "```seat_holds```",
        "```seat_holds\n```",
        "**`Seat-Holds`**",
        "I would call it `seat_holds`.",
        "Name: seat_holds",
        "seat_holds\n\nIt says what the box office keeps.",
        "A good name is seat_holds.",
    ],
)
def test_names(reply):
    assert name_in(reply) == "seat_holds"


@pytest.mark.parametrize(
    "after",
    [
        "Example usage:\n```python\nfrom a import a\nprint(a())\n```",
        "Running it prints:\n```\n5 passed in 0.01s, no warnings\n```",
        "- `a.py`: has the function\n```python\n>>> a()\n1\n>>> a() + 1\n2\n```",
    ],
)
def test_an_example_does_not_replace_a_short_file(after):
    label = "a.py\n" * after.startswith("-")
    reply = f"{label}```python\n{A}```\n{after}"
    assert FileReader("python", "a").sources(reply, ["a.py"]) == {"a.py": A}


def test_two_names_are_no_name():
    assert name_in("Either `one_way` or `another`.") is None


def test_a_statement_loses_its_wrapping_alone():
    statement = f"# Pair\n\nHere is a rule.\n\n{fenced(A)}\nThe end."
    for reply in ("%s", "Here is the statement:\n\n%s", "Sure.\n```markdown\n%s\n```"):
        assert statement_in(reply % statement) == statement
