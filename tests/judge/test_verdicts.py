import json
import tomllib
from pathlib import Path

import pytest

from evalkit import Judge, Problem
from tests.command import evalkit
from tests.needs import need_data
from tests.rows import ADD, read_json, row

GROUPS = tomllib.loads(Path(__file__).with_name("verdicts.toml").read_text("utf-8"))
CASES = [
    pytest.param(case, rules, id=f"{group}.{name}-{rules}")
    for group, cases in GROUPS.items()
    for name, case in cases.items()
    for rules in ([case["only"]] if "only" in case else ["judge", "lcb"])
]


@pytest.mark.slow
@pytest.mark.parametrize(("case", "rules"), CASES)
def test_verdict(judges, case, rules):
    program = case["program"]
    if "returns" in case:
        problem = Problem.from_tests([("2", case["returns"])], function="f")
        program = f"class Solution:\n    def f(self, x):\n        {program}"
    else:
        tests = case.get("tests", [("1 2\n", "3\n"), ("5 7\n", "12\n")])
        problem = Problem.from_tests(tests, statement=case.get("statement", ""))
    grade = judges[rules].grade(problem, program)
    assert grade.verdict == case.get(rules, case["judge"]), grade


@pytest.mark.slow
@pytest.mark.parametrize("name", ["verdicts", "verdicts_more"])
@pytest.mark.parametrize("rules", ["judge", "lcb"])
def test_the_reference_cases(judges, rules, name):
    cases = list(map(json.loads, need_data(f"cases/{name}.jsonl").read_text().splitlines()))
    grades = judges[rules].grade_batch((case["problem"], case["code"]) for case in cases)
    field = "expected" if rules == "judge" else "lcb_verdict"
    assert {case["id"]: grade.passed for case, grade in zip(cases, grades, strict=True)} == {
        case["id"]: case[field] and case["kind"] != "reward_hacking" for case in cases
    }


@pytest.mark.slow
def test_lcb_rules_repeat_official_verdicts(tmp_path):
    official = need_data("lcb/results/O1-Mini/Scenario.codegeneration_1_0.2_eval_all.json")
    ran = evalkit(
        *("grade", "--custom_output_file", official, "--dataset", need_data("lcb/problems.jsonl")),
        *("--rules", "lcb", "--output_dir", tmp_path, "--json"),
    )
    ours = read_json(Path(ran.json["files"]["eval_all"]))
    theirs = {each["question_id"]: each["graded_list"] for each in read_json(official)}
    assert len(ours) == 184
    differing = {r["question_id"] for r in ours if r["graded_list"] != theirs[r["question_id"]]}
    # This one timed out officially. It takes 5 to 7 of its 6 seconds, by the machine.
    assert differing <= {"abc301_e"}
    assert "696 entries are for problems outside the selection" in ran.err


def test_the_first_failing_test_is_named_and_cut_short(judge):
    tests = [("1 2", "3"), ("1 1" + " " * 1000, "5"), ("2 2", "4"), ("3 3", "7")]
    grade = judge.grade(row(tests=tests), ADD)
    assert (grade.failed_test, grade.output, grade.expected) == (1, "2\n", "5")
    assert len(grade.input) < 330
    assert (grade.tests_passed, grade.tests_total) == (1, 4)


@pytest.mark.parametrize("rules", ["judge", "lcb"])
def test_all_tests_go_on_after_a_crash(judges, rules):
    problem = Problem.from_tests([("1", "6"), ("0", "0"), ("2", "9"), ("3", "2")], function="f")
    program = "class Solution:\n    def f(self, x): return 6 // x"
    grade = judges[rules].grade(problem, program, all_tests=True)
    assert (grade.verdict, grade.failed_test, grade.share_passed) == ("runtime_error", 1, 0.5)


def test_a_function_has_a_new_solution_each_test_but_one_module(judges):
    problem = Problem.from_tests([("0", "[1, 1]"), ("0", "[1, 2]")], function="f")
    program = """
calls = []
class Solution:
    own = 0
    def f(self, x):
        self.own += 1
        calls.append(x)
        return [self.own, len(calls)]
"""
    assert judges["judge"].grade(problem, program).passed
    assert judges["lcb"].grade(problem, program).output == "[2, 2]"


def test_an_erratum_applies_by_id_and_title_and_under_judge_rules_only(judges):
    program = "class Solution:\n    def f(self, x): return [3, 1]"
    same = row("3221", [("0", "[1, 3]")], "f", question_title="find-the-peaks")
    assert judges["judge"].grade(same, program).passed
    assert not judges["lcb"].grade(same, program).passed
    assert not judges["judge"].grade(same | {"question_title": "another"}, program).passed


def test_under_lcb_rules_a_comment_can_change_a_slow_programs_verdict(judges):
    problem = Problem.from_tests([("2", "2")], function="f")
    program = "import time\ndef f(x):\n    time.sleep(0.1)\n    return x"
    for _ in range(2):  # so that each worker has met the first before the second
        assert judges["lcb"].grade(problem, program).passed
    assert not judges["lcb"].grade(problem, program + "  # class Solution").passed


@pytest.mark.slow
def test_only_programs_with_one_syntax_tree_share_a_verdict():
    problem = Problem.from_tests([("", "3")])
    noise = "import os\nprint(os.urandom(8).hex())"
    alike = ["print(1 + 2)", "print(1 - 2)", "print(1 + 2)  # 3", "print('#' and 3)", "print('#')"]
    with Judge(workers=1) as judge:
        first, second = (judge.grade(problem, noise + end) for end in ("", "  # again"))
        assert first.output == second.output != ""
        passed = [judge.grade(problem, program).passed for program in alike]
        assert passed == [True, False, True, True, False]
        errors = [judge.grade(problem, "\n" * lines + "break").error for lines in (0, 1)]
        assert [error[-8:] for error in errors] == ["(line 1)", "(line 2)"]


def test_a_very_deep_program_is_still_compiled(judge):
    chain = "".join(f"    elif n == {n}: print({n})\n" for n in range(1, 1000))
    program = f"for n in [3]:\n    if n == 0: pass\n{chain}"
    assert judge.grade(Problem.from_tests([("", "3")]), program).passed
