"""What the release saved opens, resumes and merges, and no reply is paid for twice."""

import sqlite3
from contextlib import closing

import pytest

from evalkit import Judge, load_problems
from evalkit.templates import VERSIONS
from tests.command import evalkit
from tests.released.jobs import (
    AUDIT,
    CACHED,
    EXERCISES,
    HARDEN,
    JOBS,
    REASONING_TASKS,
    RUNS,
    SAVED,
    SHARDED,
)
from tests.released.replay import Replay, asked_in, assert_like_saved, copy, differences, read

pytestmark = pytest.mark.slow

# Times, and token counts of a prompt that quotes pytest's output.
IGNORED = {
    "repoedit": ("input_tokens", "test_start_time", "test_end_time", "test_total_time"),
    "optimization": ("reference", "hash"),  # the starter harnesses have been corrected since
}


def released_prompts(tmp_path, scenario):
    """Flags for a new job to use the release's templates, whose replies are the saved ones."""
    (folder := tmp_path / "released_prompts").mkdir()
    for name, text in read(VERSIONS / "1.json").items():
        if name.startswith(f"{scenario}."):
            (folder / name).write_text(text)
    return "--prompts", folder


@pytest.mark.parametrize("start", ["nothing", "half", "finished"])
@pytest.mark.parametrize("name", RUNS)
def test_a_run_sends_just_the_missing_prompts_and_writes_the_released_rows(name, start, tmp_path):
    job, finished = RUNS[name], f"{name}/finished"
    begun = [] if start == "nothing" else [f"{name}/{start}"]
    # A new optimization run tells the model more than the release did.
    old = released_prompts(tmp_path, name) if (name, start) == ("optimization", "nothing") else ()
    with Replay(finished) as model:
        evalkit(*job.arguments(model.url, *old), cwd=copy(tmp_path, *job.needs, *begun))
    assert model.asked == asked_in(finished) - asked_in(*begun)
    assert bool(model.asked) == (start != "finished")
    # A new run has the hash of today's templates. The prompts that they make were compared above.
    ignored = (*IGNORED.get(name, ()), *["prompts"] * (start == "nothing"))
    assert_like_saved(tmp_path, finished, ignored=ignored)


def test_a_killed_run_goes_on_from_its_journal_alone(tmp_path):
    for path in list(copy(tmp_path, "codegeneration/half").rglob("*.json")):
        path.unlink()
    with Replay("codegeneration/finished") as model:
        evalkit(*RUNS["codegeneration"].arguments(model.url), cwd=tmp_path)
    assert model.asked.total() == 1
    assert_like_saved(tmp_path, "codegeneration/finished")


@pytest.mark.parametrize("name", RUNS)
def test_score_gives_the_released_rate(name, tmp_path):
    (results,) = copy(tmp_path, f"{name}/finished").rglob("*_eval_all.json")
    rates = [row["pass@1"] for row in read(results)]
    scored = evalkit("score", "--eval_all_file", results, "--json").json
    assert scored["problems"] == len(rates)
    assert scored["pass@1"] == pytest.approx(sum(rates) / len(rates))


def test_finished_shards_merge_into_the_whole_run(tmp_path):
    evalkit("merge", "output", cwd=copy(tmp_path, "shards/finished"))
    assert_like_saved(tmp_path, "codegeneration/finished")
    with Replay() as model:
        evalkit(*SHARDED.arguments(model.url), cwd=tmp_path)
    assert not model.calls


def test_unfinished_shards_go_on_and_merge(tmp_path):
    copy(tmp_path, "shards/half")
    with Replay("shards/finished") as model:
        for shard in ("1/2", "2/2"):
            evalkit(*SHARDED.arguments(model.url, "--shard", shard), cwd=tmp_path)
    assert model.asked.total() == 1
    evalkit("merge", "output", cwd=tmp_path)
    assert_like_saved(tmp_path, "codegeneration/finished")


@pytest.mark.parametrize("start", ["nothing", "half", "finished"])
@pytest.mark.parametrize("name", ["harden", "exercises"])
def test_a_job_that_makes_tests_or_tasks_sends_just_the_missing_prompts(name, start, tmp_path):
    job, finished = JOBS[name], f"{name}/finished"
    begun = [] if start == "nothing" else [f"{name}/{start}"]
    flags = released_prompts(tmp_path, name) if job is HARDEN and not begun else ()
    with Replay(finished) as model:
        evalkit(*job.arguments(model.url, *flags), cwd=copy(tmp_path, *job.needs, *begun))
    assert model.asked == asked_in(finished) - asked_in(*begun)
    assert bool(model.asked) == (start != "finished")
    assert_like_saved(tmp_path, finished)
    if job is EXERCISES:
        for path in (SAVED / finished).rglob("*.py"):
            assert (tmp_path / path.relative_to(SAVED / finished)).read_text() == path.read_text()


def test_a_hardened_suite_rejects_what_it_was_hardened_against(tmp_path):
    copy(tmp_path, *HARDEN.needs, "harden/finished")
    (weak,), (strong,) = (load_problems(tmp_path / name) for name in ("contest", "strong"))
    right, wrong = (
        "print(sum(map(int, input().split())))",
        "print(abs(eval('+'.join(input().split()))))",
    )
    with Judge(workers=1) as judge:
        grades = judge.grade_batch([(weak, wrong), (strong, wrong), (strong, right)])
    assert [grade.verdict for grade in grades] == ["accepted", "wrong_answer", "accepted"]


def test_generated_exercises_are_a_data_set(tmp_path):
    arguments = ("tasks", "verify", "--scenario", "repoedit", "--dataset", "made", "--json")
    verified = evalkit(*arguments, cwd=copy(tmp_path, "exercises/finished")).json
    assert verified["tasks"] == 1


def test_an_audit_goes_on_from_its_database(tmp_path):
    evalkit(*AUDIT, cwd=copy(tmp_path, "inputs", "audit"))
    assert_like_saved(tmp_path, "audit")


def test_reasoning_tasks_are_made_again_merged_and_read(tmp_path):
    released = SAVED / "reasoning_tasks/finished/tasks.jsonl"
    evalkit(*REASONING_TASKS.split(), cwd=tmp_path)
    parts = copy(tmp_path / "parts", "reasoning_tasks/shards")
    evalkit("merge", parts)
    for folder in (tmp_path, parts):
        assert not list(differences(read(released), read(folder / "tasks.jsonl")))
    arguments = ("tasks", "verify", "--scenario", "reasoning", "--dataset", released, "--json")
    assert evalkit(*arguments, cwd=tmp_path).json["tasks"] == 12


def test_the_caches_give_their_replies_and_keep_their_verdicts(tmp_path):
    cache = copy(tmp_path / "cache", "caches/cache")

    def verdicts():
        with closing(sqlite3.connect(cache / "verdicts-v1.sqlite")) as database:
            return set(database.execute("SELECT key, grade FROM verdicts"))

    before = verdicts()
    with Replay() as model:
        ran = evalkit(
            *CACHED.arguments(model.url),
            cwd=copy(tmp_path, *CACHED.needs),
            env={"EVALKIT_CACHE_DIR": cache},
        )
    assert not model.calls
    assert "warning" not in ran.err
    assert len(before) == 2 and before <= verdicts()
    assert_like_saved(tmp_path, "caches", ignored=("prompts",))  # a new run: today's hash


def test_a_larger_n_asks_only_for_the_samples_that_the_released_run_lacks(tmp_path):
    finished = "codegeneration/finished"
    with Replay(finished) as model:
        evalkit(
            *RUNS["codegeneration"].arguments(model.url, "--n", 3), cwd=copy(tmp_path, finished)
        )
    assert sorted(model.asked.values()) == [1, 1]
