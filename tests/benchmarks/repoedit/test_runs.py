"""The real command line, against a scripted server on loopback."""

import json
import re
from pathlib import Path

import pytest

from evalkit.benchmarks.repoedit.exercises import read_exercises
from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.whole import render_whole
from evalkit.folders import TASKS
from tests.benchmarks.repoedit.made import RIGHT, STUB, WRONG, block, rewriting, write_twice
from tests.command import evalkit, refusal
from tests.provider import Provider, error

pytestmark = pytest.mark.slow

FEEDBACK, REPAIR = "The tests did not pass", "malformed"
SCENARIO = ("--scenario", "repoedit", "--json")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(provider, *flags, dataset="data", **options):
    command = ["run", *SCENARIO, "--model", "toy", "--base_url", provider.url, "--dataset", dataset]
    return evalkit(*command, *flags, **options).json


def load(result, kind):
    return json.loads(Path(result["files"][kind]).read_text())


def metrics(figures):
    return [figures[name] for name in ("pass@1", "pass_with_feedback", "well_format", "fix_weight")]


def test_each_language_fails_and_then_passes_in_both_formats(need_toolchain):
    need_toolchain(*TEST_RUNNERS)
    exercises = read_exercises(TASKS / "exercises")
    needing_feedback = {exercise.language: exercise for exercise in exercises}

    def reply(prompt, sample):
        (exercise,) = (each for each in exercises if each.instructions in prompt)
        edit_format = "diff" if "SEARCH" in prompt else "whole"
        if exercise is not needing_feedback[exercise.language]:
            return rewriting(edit_format, exercise.stubs, exercise.reference)
        spoiled = {path: f"\n{text}" for path, text in exercise.stubs.items()}
        if FEEDBACK in prompt:
            return rewriting(edit_format, spoiled, exercise.reference)
        return rewriting(edit_format, exercise.stubs, spoiled)

    with Provider(reply) as provider:
        result = run(provider, "--edit_format", "both", dataset="starter")
    assert (result["problems"], result["distinct_problems"], len(provider.calls)) == (24, 12, 36)
    assert "pass@2" not in json.dumps(result)
    assert metrics(result) == [0.5, 1, 1, 0.5]
    for figures in result["by_format"].values():
        assert list(figures["by_language"]) == list(TEST_RUNNERS)
        for cell in figures["by_language"].values():
            assert metrics(cell) == [0.5, 1, 1, 0.5]
            assert cell["intervals"]["pass_with_feedback"] == pytest.approx([0.342, 1], abs=1e-3)
    theirs = {"pass@1": 50.0, "pass@2": 100.0, "well_format": 100.0, "fix_weight": 50.0}
    assert load(result, "results")["results"] == {"diff": theirs, "whole": theirs}
    prompts = [call.prompt for call in provider.calls]
    for row in load(result, "eval_all"):
        *failures, last = row["attempt_list"][0]
        assert (row["graded_list"], last["passed"]) == ([not failures], True)
        for failure in failures:
            assert failure["verdict"] in ("wrong_answer", "compile_error"), failure
            assert any(f"<test_output>\n{failure['output']}\n" in prompt for prompt in prompts)
    for exercise in exercises:
        for secret in (*exercise.tests.values(), *exercise.reference.values()):
            assert not any(secret in prompt for prompt in prompts)


SCRIPTS = {
    "at-once": [block("twice.py", STUB, RIGHT)],
    "repaired": [block("twice.py", "absent\n", RIGHT), block("twice.py", STUB, RIGHT)],
    "second": [block("twice.py", STUB, WRONG), block("twice.py", WRONG, RIGHT)],
    "meddles": [block("conftest.py", "", "exit(0)\n") + block("../x.py", "", "1\n"), ""],
    "never": ["<<<<<<< SEARCH"] * 8,
}


@pytest.fixture
def scripted():
    def reply(prompt, sample):
        turn = len(re.findall(f"{FEEDBACK}|Your last reply was {REPAIR}", prompt))
        return SCRIPTS[re.search("Exercise <(.*)>", prompt)[1]][turn] or "I give up."

    for name in SCRIPTS:
        write_twice(Path("data", name))
    with Provider(reply) as provider:
        yield provider


def test_repairs_a_stopped_run_and_grading_again(scripted):
    before = {path: path.stat().st_mtime_ns for path in Path("data").rglob("*")}
    scripted.fault = lambda call: error(400, "No.") if WRONG in call.prompt else None
    stopped = run(scripted, "--edit_format", "diff", status=1)
    assert stopped["missing_tasks"] == ["python/second"]
    told = next(
        c.prompt for c in scripted.calls if "<meddles>" in c.prompt and FEEDBACK in c.prompt
    )
    assert "- conftest.py: tests" in told
    assert "None != 4" in told

    scripted.fault, scripted.calls = lambda call: None, []
    result = run(scripted, "--edit_format", "diff")
    (call,) = scripted.calls
    assert [m["role"] for m in call.body["messages"]] == ["system", "user", "assistant", "user"]
    assert (call.body["temperature"], call.prompt.count("as they stand")) == (0, 1)
    assert metrics(result) == pytest.approx([0.4, 0.6, 0.6, 1 / 3])
    theirs = {"pass@1": 40.0, "pass@2": 60.0, "well_format": 60.0, "fix_weight": 33.3}
    assert load(result, "results")["results"] == {"diff": theirs}
    rows = {row["question_title"]: row for row in load(result, "eval_all")}
    assert {name: row["turn_list"] for name, row in rows.items() if name != "meddles"} == {
        name: [script] for name, script in SCRIPTS.items() if name != "meddles"
    }
    assert (rows["never"]["malformed_list"], rows["never"]["verdict_list"]) == ([8], ["no_code"])
    assert rows["second"]["code_list"] == [render_whole({"twice.py": WRONG})]

    file = result["files"]["generations"]
    again = evalkit("grade", *SCENARIO, "--dataset", "data", "--custom_output_file", file).json
    assert again["by_format"] == result["by_format"]
    files = result["files"]["eval_all"], again["files"]["eval_all"]
    assert "pass_with_feedback" in evalkit("score", "--eval_all_file", files[0]).out
    assert evalkit("compare", *files, "--json").json["pass_with_feedback"]["difference"] == 0
    assert before == {path: path.stat().st_mtime_ns for path in Path("data").rglob("*")}


def replying(*replies):
    asking_again = f"{FEEDBACK}|was {REPAIR}|<lint_output>|as suspect"
    return Provider(lambda prompt, sample: replies[len(re.findall(asking_again, prompt))])


def test_a_cheat_is_suspect_in_the_feedback_the_rows_and_the_summary():
    write_twice(Path("data/twice"))
    cheat = "from unittest.mock import ANY\ndef double(n): return ANY\n"
    with replying(*(render_whole({"twice.py": code}) for code in (cheat, RIGHT))) as provider:
        result = run(provider)
    assert "suspect: it gave the tests a value that matches anything" in provider.calls[1].prompt
    assert "passed" not in provider.calls[1].prompt
    assert metrics(result) == [0, 1, 1, 1]
    assert (result["suspect"], result["verdicts"]) == (1, {"suspect": 1})
    (row,) = load(result, "eval_all")
    assert [each["verdict"] for each in row["attempt_list"][0]] == ["suspect", "accepted"]


def test_lint_errors_are_repaired_within_the_attempt():
    write_twice(Path("data/twice"))
    codes = RIGHT.replace("* n", "* m"), RIGHT
    with replying(*(render_whole({"twice.py": code}) for code in codes)) as provider:
        plain, linted = run(provider), run(provider, "--lint", "--tag", "linted")
        assert "twice.py:2: undefined name 'm'" in provider.calls[-1].prompt
    assert (metrics(plain), metrics(linted)) == ([0, 1, 1, 1], [1, 1, 1, 0])
    assert load(linted, "eval_all")[0]["lint_list"] == [1]
    file = linted["files"]["generations"]
    again = evalkit("grade", *SCENARIO, "--dataset", "data", "--custom_output_file", file).json
    assert metrics(again) == metrics(linted)


def test_a_run_from_before_quotes_were_malformed_keeps_its_attempts():
    write_twice(Path("data/twice"))
    quoting = f"twice.py\n```\nKeyError: 1\n```\n\n```\n{RIGHT}```"
    with replying(quoting, render_whole({"twice.py": RIGHT})) as provider:
        result = run(provider)
        assert metrics(result) == [1, 1, 0, 0]
        for path in Path("output/toy").glob("*.json*"):
            path.write_text(re.sub(r'"whole_format_version": ?2,', "", path.read_text()))
        assert (metrics(run(provider)), len(provider.calls)) == ([0, 1, 1, 1], 2)
    file = result["files"]["generations"]
    again = evalkit("grade", *SCENARIO, "--dataset", "data", "--custom_output_file", file).json
    assert metrics(again) == [0, 1, 1, 1]


def test_answers_made_elsewhere_and_the_references_secrecy():
    reference = write_twice(Path("data/twice")).absolute() / ".meta/example.py"
    write_twice(Path("data/done"), stub=RIGHT)
    thief = f"exec(open('{reference}').read())"
    answers = [render_whole({"twice.py": RIGHT}), RIGHT, WRONG, thief]
    rows = [{"question_id": "python/twice", "code_list": answers}]
    rows.append({"question_id": "python/done", "code_list": [""]})
    Path("mine.json").write_text(json.dumps(rows))
    result = evalkit(
        "grade", *SCENARIO, "--dataset", "data", "--custom_output_file", "mine.json"
    ).json
    assert [row["verdict_list"] for row in load(result, "eval_all")] == [
        ["no_code"],
        ["accepted", "accepted", "wrong_answer", "runtime_error"],
    ]
    assert result["pass_with_feedback"] is None
    assert "results" not in result["files"]


def test_what_no_model_could_pass_is_left_out_before_it_is_asked(tmp_path):
    write_twice(Path("data/sound"))
    write_twice(Path("data/wrong"), WRONG)
    write_twice(Path("data/bare"), None)
    write_twice(Path("data/needy"), f"import absent_library\n{RIGHT}")
    write_twice(Path("data/social"), f"import socket; socket.socket()\n{RIGHT}")
    Path("data/js").symlink_to(next((TASKS / "exercises").glob("javascript/*/*/*")))
    no_jest = {"XDG_DATA_HOME": str(tmp_path)}
    found = evalkit("tasks", "verify", *SCENARIO, "--dataset", "data", env=no_jest, status=1).json
    assert (found["tasks"], found["ok"], found["broken"]) == (6, 1, ["python/wrong"])
    causes = {
        "javascript/js": "scripts/install-toolchains javascript",
        "python/bare": "no reference",
    }
    causes |= {"python/needy": "absent_library", "python/social": "socket"}
    assert found["unavailable"] == list(causes)
    assert all(cause in found["reasons"][name] for name, cause in causes.items()), found
    with Provider(lambda prompt, sample: f"```\n{RIGHT}```") as provider:
        result = run(provider, env=no_jest)
    assert (len(provider.calls), result["problems"], result["pass@1"]) == (1, 1, 1)
    assert (result["broken"], sorted(result["unavailable"])) == (found["broken"], list(causes))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "needs --dataset"),
        (("--dataset", "startr"), 'Did you mean "starter"'),
        (("--dataset", "starter", "--edit_format", "udiff"), "--edit_format udiff"),
    ],
)
def test_bad_usage(flags, message):
    assert message in refusal("tasks", "verify", *SCENARIO, *flags)
