"""The errors that --lint sends back."""

import pytest

from evalkit.benchmarks.repoedit.dialogue import REPAIRS, DialogueRules, states
from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.runners.python_lint import faults
from evalkit.benchmarks.repoedit.testing.project import Project
from evalkit.benchmarks.repoedit.testing.service import ProjectJudge
from evalkit.benchmarks.repoedit.whole import render_whole
from evalkit.judge.settings import JudgeSettings

# Each parses, though none of the compiled ones would build.
PARSED = {
    "cpp": ("a.h", "inline int f() { return absent(1); }\n"),
    "go": ("a.go", "package a\nfunc f() int { return absent(1) }\n"),
    "java": ("src/main/java/A.java", "class A { int f() { return absent(1); } }\n"),
    "javascript": ("a.js", "import b from './b';\nexport const f = () => absent(1);\n"),
    "python": ("a.py", "def f(): return abs(1)\n"),
    "rust": ("src/lib.rs", "mod b;\npub fn f() -> i32 { absent(1) }\n"),
}


@pytest.fixture(scope="module")
def judge():
    with ProjectJudge(JudgeSettings(workers=1)) as judge:
        yield judge


@pytest.mark.slow
@pytest.mark.parametrize("language", TEST_RUNNERS)
def test_only_syntax_errors_are_reported(judge, need_toolchain, language):
    need_toolchain(language)
    path, text = PARSED[language]
    project = Project(language, "a", {path: ""}, {})
    assert judge.lint(project, {path: text}) == ""
    assert f"{path}:" in judge.lint(project, {path: text.replace("(1)", "(1 2)")})


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("def f():\n    return math.pi", (2, "undefined name 'math'")),
        ("class A:\n    n = 1\n    def f(self): return n", (3, "undefined name 'n'")),
        ("n = 0\ndef f():\n    n += 1", (3, "local variable 'n' is read before it is assigned")),
        ("x = 1\nreturn x", (2, "SyntaxError: 'return' outside function")),
        ("import os\ndef f(unused): return [k for k in __file__]", None),
        ("def f():\n    global n\n    n = 1\ndef g(): return n", None),
        ("n = 0\ndef f(xs):\n    for n in xs: print(n)", None),
        ("n = 0\ndef f(xs):\n    return n if (n := len(xs)) else 0", None),
        ("[y := 1 for _ in 'a']\nprint(y)", None),
        ("g = 0\ndef f():\n    def g(): pass\n    g = g()", None),
        ("e = 0\ndef f():\n    try: pass\n    except OSError as e: e = e.errno", None),
        ("x = 0\ndef f(v):\n    match v:\n        case [x]: x += 1", None),
        ("from math import *\nprint(pi)", None),
        ("try: unicode\nexcept NameError: pass", None),
    ],
)
def test_fatal_faults_in_python(source, fault):
    assert faults(source.encode(), "a.py") == [fault] * bool(fault)


def test_lint_errors_and_malformed_replies_share_the_repairs():
    project = Project("python", "a", {"a.py": ""}, {})
    rules = DialogueRules(lint=lambda _, files: "a.py:1: wrong" * ("(" in files["a.py"]))
    broken, malformed = render_whole({"a.py": "x = (\n"}), "a.py\n```\nKeyError: 1\n```"
    found = states(project, "whole", [broken, malformed, broken, broken], rules)[1:]
    assert [state.answer for state in found] == [None] * REPAIRS + [broken]
    assert [bool(state.lint) for state in found] == [True, False, True, False]
    assert states(project, "whole", [broken, "It is fine."], rules)[-1].answer == broken
    assert states(project, "whole", [broken])[-1].answer == broken
