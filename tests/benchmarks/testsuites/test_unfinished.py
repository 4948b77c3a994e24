"""What a stopped or failed job leaves is never taken for its result."""

import json
from concurrent.futures import Future
from pathlib import Path

import pytest

from evalkit import InputError, audit_tests, load_problems
from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.outcomes import Outcome
from tests.benchmarks.testsuites.made_up import (
    ALONE,
    PAIRS,
    TWO_NUMBERS,
    record,
    reply,
    write_folder,
)
from tests.command import evalkit, refusal
from tests.provider import error, script
from tests.rows import ADD, read_json

pytestmark = pytest.mark.slow

BRIEF = reply(["-3 -4"], generator=PAIRS, validator=TWO_NUMBERS)
QUICK = {"preset": "quick", "sample_workers": 1}
INDEX = Path("strong/suite.json")


@pytest.fixture
def data(tmp_path, model):
    model.reply = lambda *_: BRIEF
    return write_folder(tmp_path / "data", record("1_A"), record("2_B"))


def drop_the_mark():
    INDEX.write_text(json.dumps({k: v for k, v in read_json(INDEX).items() if k != "finished"}))


def test_a_stopped_job_is_no_data_set_until_it_has_ended(harden, model, data):
    model.fault = script(None, error(401, "Incorrect API key provided."))
    with pytest.raises(InputError):
        harden(data, **QUICK)
    for _ in ("marked", "told by its files"):
        with pytest.raises(InputError, match="strong is unfinished"):
            load_problems("strong")
        drop_the_mark()
    harden(data, **QUICK)
    with pytest.raises(InputError, match="no problem"):
        harden(data, **QUICK, question_ids=["mistyped"])
    assert len(load_problems("strong")) == 2
    drop_the_mark()
    assert len(load_problems("strong")) == 2


def test_a_problem_whose_hardening_failed_is_left_out(harden, model, data, caplog):
    model.fault = script("500")
    harden(data, **QUICK)
    assert [problem.id for problem in load_problems("strong")] == ["Codeforces_2_B"]
    assert 'hardening failed on 1 problems, such as "Codeforces_1_A"' in caplog.text


def test_a_job_that_skipped_everything_is_no_data_set(harden, tmp_path):
    with pytest.raises(InputError, match="no selected problem"):
        harden(write_folder(tmp_path / "data", record(right=[])))
    with pytest.raises(InputError, match="skipped every problem"):
        load_problems("strong")


def test_a_merge_takes_the_selected_problems_of_finished_shards(command, model, data):
    write_folder(data, record("3_C"))
    flags = ("tests", "harden", "--model", "toy", "--base_url", model.url, "--dataset", data)
    for start in (0, 1):
        for shard in ("1/2", "2/2"):
            quick = (*ALONE, "--preset", "quick", "--out", "parts/all")
            command(*flags, *quick, "--start", start, "--shard", shard)
    assert command("merge", "parts")["problems"] == 2
    assert [each.id for each in load_problems("parts/all")] == ["Codeforces_2_B", "Codeforces_3_C"]
    index = Path("parts/all_shard-2-of-2/suite.json")
    index.write_text(json.dumps(read_json(index) | {"finished": False}))
    assert "is unfinished" in refusal("merge", "parts")


@pytest.mark.parametrize("job", ["audit", "harden"])
def test_shards_with_other_toolchains_are_not_merged(command, model, data, monkeypatch, job):
    asking = ("--model", "toy", "--base_url", model.url, "--preset", "quick") * (job == "harden")
    for index in (1, 2):
        monkeypatch.setattr(
            MultiLanguageJudge, "version", lambda *_, index=index: f"Python 3.{index}"
        )
        command("tests", job, "--dataset", data, *ALONE, *asking, "--shard", f"{index}/2")
    assert "toolchain for python is Python 3.1" in refusal("merge", "output")


def test_an_audit_tries_a_checker_fault_again(tmp_path, monkeypatch):
    data = write_folder(tmp_path / "data", record(right=[ADD], wrong=[]), record("2_B"))
    with monkeypatch.context() as patch:
        faults = [Outcome("checker_fault", error="it ran out of time")]
        of = Outcome.of
        patch.setattr(Outcome, "of", lambda done: faults.pop() if faults else of(done))
        assert audit_tests(data, workers=1)["apart"] == {"checker_fault": {"python": 1}}
    assert audit_tests(data, workers=1)["apart"] == {}


def test_an_unreadable_problem_needs_a_mend_and_not_another_run(model, data, caplog):
    flags = ("tests", "harden", "--model", "toy", "--base_url", model.url, "--dataset", data)
    flags += (*ALONE, "--preset", "quick", "--out", "strong")
    write_folder(data, record("2_B", test_cases=[{"input": "1"}]))
    alone, some = refusal(*flags, "--start", 1), evalkit(*flags, status=1).err
    for said in (alone, some):
        assert '2_B.json: the field "test_cases.0.output" is missing. Mend the problem' in said
        assert "same command" not in said
    load_problems("strong")
    assert "the cause and the mend" in caplog.text and "goes on" not in caplog.text
    with pytest.raises(InputError, match=r"cannot be read.*2_B\.json"):
        audit_tests(data, question_ids=["Codeforces_2_B"])


def test_a_prompt_beyond_the_context_is_blocked_but_an_outage_is_not(harden, model, data):
    model.fault = script(error(400, "This exceeds the context size."), "500")
    result = harden(data, **QUICK)
    assert (len(result["incomplete"]), list(result["blocked"])) == (2, ["Codeforces_1_A"])
    assert "longer context" in result["blocked"]["Codeforces_1_A"]


def test_a_problem_that_the_judge_refuses_is_blocked(harden, data, monkeypatch):
    refused = Future()
    refused.set_exception(InputError("test 0: not JSON"))
    monkeypatch.setattr("evalkit.benchmarks.testsuites.outcomes.submit", lambda *_: refused)
    audited = audit_tests(data, workers=1)
    assert audited["missing"] == audited["missing_blocked"] == 6
    for result in (audited, harden(data)):
        assert "test 0: not JSON. Mend the problem" in result["blocked"]["Codeforces_2_B"]
