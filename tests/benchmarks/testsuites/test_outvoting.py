"""Accepted solutions that fail on a new input: when the others outvote them, and who is told."""

import pytest

from evalkit import audit_tests
from evalkit.benchmarks.testsuites.ballot import votes
from evalkit.data.contests.solved import KnownSolution
from tests.benchmarks.testsuites.made_up import (
    ABSOLUTE,
    ALONE,
    ALSO_ADD,
    CAPPED,
    PAIRS,
    THIRD_ADD,
    TWO_NUMBERS,
    record,
    reply,
    write_folder,
)
from tests.benchmarks.testsuites.test_harden import BRIEF, inputs, rounds
from tests.command import evalkit
from tests.rows import ADD, read_json

pytestmark = pytest.mark.slow

ID, OWN = "Codeforces_1_A", ["1 2", "5 7"]
WHEN_NEGATIVE = "a, b = map(int, input().split())\nif a < 0:\n    %s\nprint(a + b)"
CRASHES = WHEN_NEGATIVE % "raise KeyError(a)"
COPY = "# Mine.\nx,y = map(int, input().split())\nprint(x+y)  # the sum"
ONCE = {"holdout": 0, "max_iterations": 1}


@pytest.fixture
def problem(tmp_path):
    def write(*right, **fields):
        return write_folder(tmp_path / "data", record(right=right, wrong=[ABSOLUTE], **fields))

    return write


@pytest.mark.parametrize(
    ("faulty", "verdict"),
    [
        (CRASHES, "runtime_error"),
        (CAPPED, "wrong_answer"),
        (WHEN_NEGATIVE % "while True: pass", "time_limit"),
        (WHEN_NEGATIVE % "b = len(b'x' * 10**9)", "memory_limit"),
    ],
)
def test_one_is_outvoted_and_reported(harden, model, problem, faulty, verdict):
    data = problem(faulty, ADD, ALSO_ADD, time_limit=0.5, memory_limit=128)
    result = harden(data, BRIEF, "The input is legal, so no <validator> change.", holdout=0)
    (found,) = result["failing_accepted"][ID]
    assert (found["solution"], found["verdict"], found["test"]) == ("solution_0", verdict, 2)
    assert (found["command"], found["input"], found["expected"]) == (
        "./gen -3 -4",
        "-3 -4\n",
        "-7\n",
    )
    assert f"solution_0 got {verdict} on the input of `./gen -3 -4`" in model.calls[1].prompt
    after = result["in_loop"]["after"]
    assert (after["tpr"], after["tnr"]) == (pytest.approx(2 / 3), 1)
    assert [(each["tpr"], each["faults"]) for each in rounds()] == [([2, 3], [])] * 2
    assert read_json(data.parent / "strong/suite.json")["failing_accepted"] == {ID: [found]}


def test_the_summary_names_it_and_a_held_out_solution_breaks_the_tie(model, problem):
    model.reply = lambda *_: BRIEF
    data = problem(ADD, ALSO_ADD, CRASHES)
    flags = ("--model", "toy", "--base_url", model.url, "--dataset", data, "--out", "strong")
    out = evalkit("tests", "harden", *flags, *ALONE, "--max_iterations", 1).out
    assert "solution_2 gets runtime_error on new test 2 (`./gen -3 -4`)" in out
    assert "1 held-out right solutions were needed to vote" in out
    assert "in loop (3 right, 1 wrong)" in out and "model-written validator" in out
    assert len(model.calls) == 1
    assert audit_tests("strong", workers=1)["tpr"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ([CRASHES], {}),
        ([CRASHES, ADD], {"quorum": 1}),
        ([WHEN_NEGATIVE % "while True: pass", ADD], {"quorum": 1}),
        ([CRASHES, ADD, COPY], {}),
        ([CRASHES, CAPPED, ADD, ALSO_ADD], {}),
    ],
    ids=["alone", "one other", "one other, timeout", "copies", "tie"],
)
def test_without_a_majority_the_test_is_disputed(harden, problem, right, options):
    result = harden(problem(*right, time_limit=0.5), BRIEF, **ONCE, **options)
    assert (inputs(), result["failing_accepted"]) == (OWN, {})
    assert "solution_0" in result["disputed"][ID]["./gen -3 -4"]


def test_copies_share_one_vote():
    python = [ADD, COPY, ALSO_ADD, THIRD_ADD, "print('#', 1)", "print('#', 2)"]
    cpp = ["int a; // one\n", "/* two\n*/ int  b;"]
    assert votes(KnownSolution("", "python", each, True) for each in python) == 5
    assert votes(KnownSolution("", "cpp", each, True) for each in cpp) == 1


@pytest.mark.parametrize(
    ("language", "program", "copy"),
    [
        (
            "c",
            "int f() {} int main() { f(); }",
            "#include <a.h>\nint main() { g(); } int g() {}",
        ),
        ("java", "class A { int f() {} }", "import java.util.*;\nclass B { int g() {} }"),
        ("python", "def f(a): return 'x'", 'import sys\ndef f(a: int): return "x"'),
        ("python", "a = 1" + " + 1" * 600, "b = 1" + "+1" * 600),
        ("python2", "print a", "print b # Mine."),
    ],
    ids=["order", "import", "hints", "long sum", "python 2"],
)
def test_a_dressed_up_copy_has_no_vote(language, program, copy):
    assert votes(KnownSolution("", language, each, True) for each in (program, copy)) == 1


def test_a_dispute_is_reported_although_its_command_is_removed(harden, problem):
    mend = reply(["9 9"], remove_commands="./gen -3 -4")
    result = harden(problem(CRASHES, ADD), BRIEF, mend, holdout=0, max_iterations=2)
    assert "solution_0 ended with runtime_error" in result["disputed"][ID]["./gen -3 -4"]


@pytest.mark.parametrize(
    ("checker", "fields"),
    [
        ("def check(g, e, a):\n    return e.split() == a.split()", {}),
        ("def check(g, e, a):\n    return True", {}),
        ("", {"description": "If there are several answers, print any of them."}),
    ],
    ids=["the model's checker", "a refused checker", "the statement"],
)
def test_an_answer_that_may_be_right_too_is_not_outvoted(harden, problem, checker, fields):
    data = problem(CAPPED, ADD, ALSO_ADD, **fields)
    result = harden(data, BRIEF + reply(checker=checker), **ONCE)
    assert inputs() == OWN
    assert "may be right too" in result["disputed"][ID]["./gen -3 -4"]


def test_a_majority_does_not_outvote_a_better_answer(harden, problem):
    at_least = "def check(g, e, a):\n    return a.strip('-\\n').isdigit() and int(a) >= int(e)"
    harden(problem(CAPPED, ADD, ALSO_ADD, checker=at_least), BRIEF, **ONCE)
    assert inputs() == OWN


def test_the_working_set_does_not_outvote_the_held_out_majority(harden, problem, monkeypatch):
    right = [CAPPED, WHEN_NEGATIVE % "a = b = 0", ADD, ALSO_ADD, THIRD_ADD]
    monkeypatch.setattr(
        "evalkit.benchmarks.testsuites.rounds.held_out",
        lambda every, *_: [each for each in every if each.program in right[3:]],
    )
    found = harden(problem(*right), BRIEF, max_iterations=1)["failing_accepted"][ID]
    assert [(f["solution"], f["expected"]) for f in found] == [
        ("solution_0", "-7\n"),
        ("solution_1", "-7\n"),
    ]


@pytest.mark.parametrize(
    "mend",
    [reply(validator=TWO_NUMBERS + " and a >= 0"), reply(remove_commands="./gen -3 -4")],
    ids=["validator", "command"],
)
def test_a_test_that_the_model_takes_back_leaves_the_best_round(harden, problem, mend):
    first = reply(["-3 -4", "9 9"], generator=PAIRS, validator=TWO_NUMBERS)
    result = harden(problem(CRASHES, ADD, ALSO_ADD), first, mend, holdout=0, max_iterations=2)
    assert (inputs(), result["failing_accepted"]) == ([*OWN, "9 9"], {})
    assert ("solution_0" in str(result["disputed"])) == ("remove_commands" in mend)
