import json
from pathlib import Path

import pytest

from evalkit import InputError, Judge, JudgeError, audit_tests, load_problems
from evalkit.data.starter import known_solutions
from evalkit.folders import TASKS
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
from tests.command import evalkit
from tests.needs import need_program, need_variable
from tests.provider import Say, error, script
from tests.rows import ADD, SUBTRACT, read_json, row, write_jsonl

pytestmark = pytest.mark.slow

WEAK = reply(["3 4"], generator=PAIRS, validator=TWO_NUMBERS)
STRONG = reply(["-3 -4", "-5 -6", "0 0"], generator=PAIRS, validator=TWO_NUMBERS)
BRIEF = reply(["-3 -4"], generator=PAIRS, validator=TWO_NUMBERS)

NUMBERS = """import random, sys
count, low, high = map(int, sys.argv[1:4])
"""
STARTER = {
    "Ferry Deck": reply(
        [f"{count} 1 {high}" for count in (30, 300) for high in (5, 9)],
        generator=NUMBERS
        + "print(count, high)\nprint(*random.choices(range(1, high + 1), k=count))",
        validator="n, lane, *a = map(int, open(0).read().split())\nassert max(a) <= lane <= 1000",
    ),
    "Within Budget": reply(
        ["0 1 1", "3 2 2", "50 1 100"],
        generator=NUMBERS
        + "a = random.choices(range(low, high + 1), k=count)\nprint(a)\nprint(sum(a))",
        validator="import json\nprices, budget = map(json.loads, open(0))\nassert budget >= 0",
    ),
}


@pytest.fixture
def data(tmp_path):
    problem = record(right=[ADD, ALSO_ADD, THIRD_ADD], wrong=[ABSOLUTE, CAPPED])
    return write_folder(tmp_path / "data", problem)


def rounds(folder="strong"):
    with open(f"{folder}/suite.json") as file:
        return json.load(file)["by_problem"][0]["rounds"]


def inputs(folder="strong"):
    return [case.input.decode().strip() for case in load_problems(folder)[0].suite.cases.load()]


def test_starter_problems_cut_to_their_samples_are_hardened(model, tmp_path):
    need_program("g++")
    model.reply = lambda prompt, _: next(text for name, text in STARTER.items() if name in prompt)
    ran = evalkit(
        *("tests", "harden", "--model", "toy", "--base_url", model.url, "--dataset", "starter"),
        *("--question_ids", "ferry-deck,basic-03-within-budget", "--samples_only"),
        *("--max_solutions", 2, "--quorum", 1, *ALONE),
    )
    assert "2 problems: 2 hardened" in ran.out
    index = read_json(tmp_path / "output/toy/starter_samples_hardened/suite.json")
    before, after = index["held_out"]["before"], index["held_out"]["after"]
    assert (before["tpr"], before["tnr"], after["tpr"], after["tnr"]) == (1, 0, 1, 1)
    assert after["solutions"] == {"right": 2, "wrong": 2}


def test_feedback_shows_mistakes_but_nothing_held_out(harden, model, data):
    patch = "<<<<<<< SEARCH\n*sys.argv[1:]\n=======\n'-' + sys.argv[1], 1\n>>>>>>> REPLACE"
    result = harden(data, WEAK, reply(["9", "1"], generator=patch), spare_tests=0)
    first, second = (call.prompt for call in model.calls)
    assert (ABSOLUTE in second) != (CAPPED in second)
    assert "abs(a + b)" not in first and "max(a + b" not in first
    assert (result["tpr"], result["tnr"], result["held_out"]["before"]["tnr"]) == (1, 1, 0)
    assert inputs() == ["1 2", "5 7", "-3 1"]
    assert audit_tests("strong", workers=1)["tnr"] == 1


def test_the_best_round_is_kept_and_more_rounds_go_on_from_the_last(harden, model, data):
    first = harden(data, STRONG + reply(["1000 1"]), max_iterations=1)
    worse = reply(generator="print(8, 8)")
    assert harden(data, worse, max_iterations=2)["tnr"] == first["tnr"] == 1
    assert "the validator rejected the input" in model.calls[1].prompt
    assert [each["tnr"] for each in rounds()] == [[1, 1], [0, 1]]
    assert set(inputs()) == {"1 2", "5 7", "-3 -4", "-5 -6", "0 0"}
    Path("testlib.h").write_text("// registerGen")  # the one setting that can be added
    harden(data, max_iterations=2, testlib_path="testlib.h")
    assert len(model.calls) == 2
    with pytest.raises(InputError, match=r"--holdout was 0\.3 and is now 0\.5"):
        harden(data, holdout=0.5)


UNRULY = """import os, sys
match sys.argv[1]:
    case "crash": 1 / 0
    case "hang": __import__("time").sleep(99)
    case "flood":
        while True: print("9" * 9999)
    case "write": open(%r, "w")
    case "binary": os.write(1, b"\\xff")
    case "silent": pass
    case _: print(*sys.argv[1:])
"""


def test_an_unruly_generator_becomes_feedback(harden, model, data, tmp_path):
    commands = ["crash", "hang", "flood", "write", "binary", "silent", "1 | sort", "-3 -4"]
    generator = UNRULY % str(tmp_path / "escaped")
    first = reply(commands, generator=generator, validator=TWO_NUMBERS)
    result = harden(data, first, "Sorry.", generator_timeout=1, max_iterations=2)
    feedback = model.calls[1].prompt.partition("# How that went")[2]
    for said in ("ZeroDivision", "time limit", "output limit", "UTF-8", "nothing", "no shell"):
        assert said in feedback
    assert "`./gen write`: the generator failed" in feedback
    assert not (tmp_path / "escaped").exists()
    assert "none of the tags" in rounds()[1]["faults"][0]
    assert (result["tnr"], result["tests_added"]) == (1, 1)


def test_no_test_is_made_without_sound_tools(harden, data):
    faults = {
        "accepts the nonsense": reply(validator="pass"),
        "rejects the legal input": reply(validator="exit(1)"),
        "validator is of no use": reply(validator=""),
        "testlib.h is not available": reply(generator='#include "testlib.h"'),
    }
    result = harden(data, *(BRIEF + part for part in faults.values()), max_iterations=4)
    for fault, each in zip(faults, rounds(), strict=True):
        assert fault in each["faults"][0]
    assert (result["hardened"], inputs()) == (0, ["1 2", "5 7"])


def test_a_test_needs_a_quorum(harden, tmp_path):
    data = write_folder(tmp_path / "data", record(right=[ADD, CAPPED]))
    assert harden(data, STRONG, preset="test", holdout=0)["in_loop"]["after"]["tpr"] == 1
    assert inputs() == ["1 2", "5 7", "0 0"]
    assert "too few references agree" in "".join(rounds()[0]["faults"])


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({}, "7 s of time and 900 MB"),
        ({"time_limit": 2, "memory_limit": 256}, "3 s of time and 256 MB"),
    ],
)
def test_the_prompt_has_the_limits_in_force(harden, model, tmp_path, own, said):
    data = write_folder(tmp_path / "data", record(**own))
    harden(data, BRIEF, preset="quick", timeout=7, memory_limit=900, time_factor=1.5)
    assert said in model.calls[0].prompt


def test_a_reply_that_reaches_max_tokens_is_reported(harden, model, data):
    result = harden(data, Say("I will write the <gen", finish="length"), preset="test")
    assert "cut off" in rounds()[0]["faults"][0]
    assert "raise --max_tokens" in result["unchanged"]["Codeforces_1_A"]


def test_a_checker_is_written_and_refined(harden, model, tmp_path):
    programs = known_solutions("seesaw-partners").values()
    problem = record(
        right=[program for program, is_right in programs if is_right],
        wrong=[program for program, is_right in programs if not is_right],
        tests=[("4 2\n30 31 45 20\n", "1 2\n"), ("3 4\n20 30 40\n", "-1\n")],
    )
    first = reply(
        ["3 3 10 50 13", "5 1 9 1 5 20 4", "4 9 1 2 3 4"],
        generator="import sys\nprint(*sys.argv[1:3])\nprint(*sys.argv[3:])",
        validator="n, d, *w = map(int, open(0).read().split())\nassert len(w) == n",
        checker="def check(given, expected, answer):\n    return True",
    )
    second = reply(checker=(TASKS / "starter/seesaw-partners/checker.py").read_text())
    result = harden(write_folder(tmp_path / "data", problem), first, second, holdout=0)
    assert "The checker was not used: it accepts the nonsense" in model.calls[1].prompt
    assert "This solution is right, but it got wrong_answer" in model.calls[1].prompt
    before, after = result["in_loop"]["before"], result["in_loop"]["after"]
    assert before["tpr"] < after["tpr"] == after["tnr"] == result["checkers_written"] == 1
    (hardened,) = load_problems("strong")
    assert hardened.suite.checker is None
    with Judge(workers=1) as judge:
        assert judge.grade(hardened, "print(2, 1)").tests_passed == 1
        assert judge.grade(hardened, "print('a')").verdict == "wrong_answer"


def saved_passes(tmp_path, *programs):
    write_jsonl(tmp_path / "lcb.jsonl", [row("sum")])
    passes = {"code_list": programs, "graded_list": [True] * len(programs)}
    write_jsonl(tmp_path / "passes.jsonl", [row("sum") | passes])
    return {"solutions": "passes.jsonl", "holdout": 0, "preset": "test"}


def test_a_strict_checker_overturns_no_pass(harden, tmp_path):
    options = saved_passes(tmp_path, ADD, ALSO_ADD, ADD.replace("print(", "print('', "))
    check = "def check(given, expected, answer):\n    return "
    exact = reply(checker=check + "answer == expected")
    nearly = reply(checker=check + "answer.rstrip() == expected.rstrip()")
    result = harden("lcb.jsonl", BRIEF + exact, nearly, **options, max_iterations=2)
    assert "blank space at the end" in rounds()[0]["faults"][0]
    assert "it rejects the right answer ' " in rounds()[1]["faults"][0]
    assert (result["hardened"], result["checkers_written"], result["overturned"]) == (1, 0, {})


def test_saved_passes_that_fail_here_have_no_vote(harden, tmp_path):
    options = saved_passes(tmp_path, ADD, ALSO_ADD, "print(99)", "print(98 + 1)", "print(9 * 11)")
    result = harden("lcb.jsonl", BRIEF, **options)
    assert (result["tests_added"], result["overturned"]) == (1, {})
    assert result["apart"] == {"unlabelled": {"python": 3}}


def test_a_reference_that_fails_the_problems_own_tests_gives_no_output(harden, tmp_path):
    data = write_folder(tmp_path / "data", record(right=[SUBTRACT], wrong=[ABSOLUTE]))
    assert harden(data, BRIEF, preset="test")["tests_added"] == 0
    assert "every reference fails" in rounds()[0]["faults"][0]


def test_a_missing_library_neither_votes_nor_is_a_rejection(harden, tmp_path):
    right = [ADD, ALSO_ADD, "import absent", "import lost"]
    problem = record(right=right, wrong=[ABSOLUTE, "import gone"], tests=[])
    result = harden(write_folder(tmp_path / "data", problem), BRIEF, preset="test", holdout=0)
    assert (result["tests_added"], result["apart"]) == (1, {"missing_runtime": {"python": 3}})
    assert (rounds()[0]["tpr"], rounds()[0]["tnr"]) == ([2, 2], [1, 1])


# Optimising the header would take most of the test's time.
TESTLIB = '#pragma GCC optimize("O0")\n#include "testlib.h"\nint main(int argc, char **argv) { %s }'


def test_real_testlib(harden, model, tmp_path):
    need_program("g++")
    testlib = need_variable("EVALKIT_TEST_TESTLIB", "the path of testlib.h")
    generate = 'registerGen(argc, argv, 1); int n = opt<int>("n"); println(-n, rnd.next(0, 5));'
    problem = record(
        right=[ADD, ALSO_ADD, THIRD_ADD],
        wrong=[ABSOLUTE, CAPPED],
        generator=TESTLIB % generate,
        generator_cmd="./gen -n=50 --unused=1",
    )
    data = write_folder(tmp_path / "data", problem)
    answer = reply(["-n=9", "-n=500"], validator=TWO_NUMBERS)
    result = harden(data, answer, testlib_path=testlib, preset="test")
    assert "C++ with testlib.h" in model.calls[0].prompt
    assert (result["tpr"], result["tnr"], result["apart"]) == (1, 1, {})
    assert [given.split()[0] for given in inputs()] == ["1", "5", "-9", "-50"]
    assert [path.read_bytes() for path in tmp_path.glob("strong/included/*")] == [
        Path(testlib).read_bytes()
    ]


def test_false_passes_of_saved_generations_show_in_compare(harden, command, model, tmp_path):
    method = "class Solution:\n    def f(self, x):\n        return %s"
    rows = [row("sum"), row("twice", [("2", "4"), ("3", "6")], "f"), row("unsolved")]
    pools = {
        "sum": [ADD, ALSO_ADD, ABSOLUTE, SUBTRACT],
        "twice": [method % body for body in ("2 * x", "x + x", "abs(2 * x)", "x")],
        "unsolved": [SUBTRACT] * 4,
    }
    write_jsonl(tmp_path / "lcb.jsonl", rows)
    write_jsonl(
        tmp_path / "a.jsonl", [{"question_id": k, "code_list": v} for k, v in pools.items()]
    )
    grade = ("grade", "--custom_output_file", "a.jsonl", *ALONE, "--dataset")
    assert command(*grade, "lcb.jsonl", "--tag", "weak")["pass@1"] == 0.5
    weak, strong = (f"{tag}/a_codegeneration_output_eval_all.json" for tag in ("weak", "hard"))
    number = reply(["-4", "1 2", "x"], generator=PAIRS, validator="int(input())")
    model.reply = lambda prompt, _: number if "<twice>" in prompt else BRIEF
    result = harden("lcb.jsonl", solutions=[weak], holdout=0, max_iterations=1)
    assert result["overturned"] == {
        name: {"file_0/sample_2": "wrong_answer"} for name in ("sum", "twice")
    }
    assert result["skipped"] == {"unsolved": "it has no right solution"}
    command(*grade, "strong", "--tag", "hard")
    assert command("compare", weak, strong)["difference"] == pytest.approx(1 / 6)


def test_an_outage_leaves_one_problem_incomplete_until_the_next_run(harden, model, data):
    write_folder(data, record("2_B"))
    model.fault = script("500")
    first = harden(data, BRIEF, sample_workers=1)
    assert (list(first["incomplete"]), first["hardened"]) == (["Codeforces_1_A"], 1)
    assert first["single_reference"] == ["Codeforces_2_B"]
    assert harden(data, BRIEF)["hardened"] == 2
    assert len(model.calls) == 3


def test_a_fault_in_a_later_run_leaves_the_hardened_problem(harden, data, monkeypatch):
    def fail(*_):
        raise JudgeError("the worker is gone")

    harden(data, WEAK, max_iterations=1)
    monkeypatch.setattr("evalkit.benchmarks.testsuites.rounds.judge_all", fail)
    assert "the worker is gone" in harden(data)["incomplete"]["Codeforces_1_A"]
    assert inputs() == ["1 2", "5 7", "3 4"]


def test_feedback_beyond_the_context_ends_the_loop(harden, model, data):
    model.fault = script(None, error(400, "This exceeds the context size."))
    assert harden(data, WEAK)["hardened"] == 1
    assert "could not be asked" in rounds()[0]["faults"][0]


def test_shards_that_only_generate_merge_to_one_run(harden, command, model, data):
    write_folder(data, record("2_B"))
    model.reply = lambda *_: BRIEF
    whole = harden(data, preset="quick")
    assert (whole["tnr"], whole["tests_added"]) == (None, 2)
    flags = ("tests", "harden", "--model", "toy", "--base_url", model.url, "--dataset", data)
    for index in range(2):
        command(*flags, *ALONE, "--preset", "quick", "--shard", f"{index}/2", "--out", "parts/all")
    merged = command("merge", "parts")
    assert merged | {"dataset": "strong", "usage": whole["usage"]} == whole
    assert load_problems("parts/all") == load_problems("strong")


def test_it_never_writes_among_other_files_or_runs_a_files_checker_unconfined(harden, data):
    for out, message in ((data, "is the data set itself"), (data.parent, "holds something else")):
        with pytest.raises(InputError, match=message):
            harden(data, out=out)
    harden(data, BRIEF, preset="quick")
    (path,) = (data.parent / "strong/problems").iterdir()
    path.write_text(json.dumps(read_json(path) | {"bundled_checker": True}))
    with pytest.raises(InputError, match="bundles no checker"):
        load_problems("strong")
