"""The whole job through the command line, with a scripted model and the real sandbox."""

import csv
import json
import subprocess
import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from evalkit.results.journal import Journal
from tests.benchmarks.repoedit.authoring import author
from tests.benchmarks.repoedit.authoring.author import DRAFTS, command, step_of
from tests.command import COMMAND, evalkit, refusal
from tests.provider import Provider


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def tree(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def kill_at_the_first_solver(provider, folder):
    """Returns what a second run on the folder was told meanwhile."""
    reached, killed = threading.Event(), threading.Event()

    def reply(prompt, sample):
        if not step_of(prompt):
            reached.set()
            killed.wait()
        return author.reply(prompt, sample)

    provider.reply = reply
    arguments = command(provider, "--out", folder)
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.DEVNULL) as process:
        try:
            while not reached.wait(0.2):
                assert process.poll() is None
            return refusal(*arguments)
        finally:
            process.kill()
            killed.set()


@pytest.fixture
def made(tmp_path):
    """A job that is killed, goes on with one request failing, and then goes on to its end."""
    folder = tmp_path / "made"
    with Provider() as provider:
        told = kill_at_the_first_solver(provider, folder)
        saved = Journal(folder / "journal.jsonl", dry=True)
        provider.calls = []
        provider.fault = lambda call: "500" if "=1+1" in call.prompt else None
        arguments = command(provider, "--out", folder, "--no_verdict_cache")
        partial = evalkit(*arguments, status=1)
        provider.fault = lambda call: None
        result = evalkit(*arguments).json
        yield SimpleNamespace(**locals())


@pytest.mark.slow
def test_a_killed_job_resumes_and_drops_each_planted_fault_at_its_stage(made):
    """One test makes all the checks, since each worker of xdist would do the whole job again."""
    records = lines(made.folder / "records.jsonl")
    fates = [fate for fate, _ in DRAFTS]
    assert [record["dropped_at"] for record in records] == fates
    assert made.result["dropped"] == Counter(filter(None, fates))
    assert (made.result["kept"], made.result["missing"]) == (2, 0)
    assert "python/seat-holds" in records[11]["reason"]

    assert "another run is writing" in made.told
    assert (made.partial.json["kept"], made.partial.json["missing_reasons"].keys()) == (1, {"14"})
    assert sum(made.partial.json["dropped"].values()) == 14

    # Nothing that was saved before the kill was paid for or run again.
    journal = Journal(made.folder / "journal.jsonl", dry=True)
    answered = sum(len(call.samples) for call in made.provider.calls)
    assert 0 < answered == len(journal.replies) - len(made.saved.replies)
    assert any(name.startswith("run ") for name in made.saved.notes)
    notes = [line["name"] for line in lines(made.folder / "journal.jsonl") if "name" in line]
    assert len(notes) == len(set(notes))

    check_exercises(made.folder, records)
    check_dialogues(made.folder)
    check_review(made)
    check_settings(made)
    check_shards(made.provider, made.folder, records)


def check_exercises(folder, records):
    verified = evalkit("tasks", "verify", "--scenario", "repoedit", "--dataset", folder, "--json")
    assert (verified.json["tasks"], verified.json["ok"]) == (2, 2)
    # The second candidate's tests are stricter, and only the first one's solution passes them.
    first = records[0]
    assert first["checks"]["solutions_passing"] == 1
    assert first["config"]["test"] == ["twice_test.py", "twice_set2_test.py"]
    assert first["checks"]["functions_tested"] == ["twice.py: twice"]
    assert first["checks"]["mutants"]["killed"] == 2
    assert "test_large" in (folder / first["folder"] / "twice_test.py").read_text()
    assert (folder / first["folder"] / ".meta/factor.py").read_text() == "FACTOR = 2\n"
    assert (first["solved_on"], records[12]["solved_on"]) == ({"solver": None}, {"solver": 2})


def check_dialogues(folder):
    first, by_author, by_solver, _, last = lines(folder / "dialogues.jsonl")
    assert [each["role"] for each in first["messages"]] == ["system", *["user", "assistant"] * 5]
    said = [each["content"] for each in first["messages"]]
    assert "test_large" in said[-3] and said[-1] == author.RIGHT
    assert "<inspiration>" not in "".join(said)
    assert "<inspiration>" in (folder / "records.jsonl").read_text()
    assert [each["failure_from"] for each in (by_author, by_solver)] == ["author", "solver"]
    for repair in (by_author, by_solver, last):
        _, task, failing, feedback, mended = (each["content"] for each in repair["messages"])
        assert "def twice(n): ..." in task and "n * n" in failing
        assert "assert 25 == 10" in feedback
        assert "FACTOR * n" in mended and repair["repair_from"] == "reference"


def check_review(made):
    sheet = made.folder / "review.csv"
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        first, odd = csv.DictReader(file)
    assert odd["statement"].startswith("'=1+1 \\x1b[2J")
    assert (first["confirmed"], odd["confirmed"]) == ("yes", "no")

    mended = made.folder / first["folder"] / ".docs/instructions.md"
    for path in (sheet, mended):
        path.write_text("a reviewer's work")
    made.provider.calls = []
    assert evalkit(*made.arguments).json["review_sheet"] == str(made.folder / "review-2.csv")
    assert sheet.read_text() == mended.read_text() == "a reviewer's work"
    assert not made.provider.calls


def check_settings(made):
    before = tree(made.folder)
    said = refusal(*made.arguments, "--repeats", 4, "--solvers", "x", "--seeds", author.SEED)
    assert "--repeats was 3 and is now 4" in said
    assert "--solvers was" in said and "--seeds was" in said
    assert tree(made.folder) == before


def check_shards(provider, whole, records):
    """Draft 2 repeats draft 1, which only the merge can see."""
    out = whole.with_name("parts")
    results = [
        evalkit(*command(provider, "--out", out, "--shard", f"{n}/3", count=4)) for n in (1, 2, 3)
    ]
    assert [(ran.json["drafts"], ran.json["kept"]) for ran in results] == [(2, 1), (1, 1), (1, 0)]
    assert evalkit("merge", out.parent, "--json").json["kept"] == 1
    assert lines(out / "records.jsonl") == records[:4]
    assert lines(out / "dialogues.jsonl") == lines(whole / "dialogues.jsonl")[:3]
    assert len(list(out.rglob("config.json"))) == 1
    provider.calls = []
    assert evalkit(*command(provider, "--out", out, count=4)).json["drafts"] == 4
    assert not provider.calls


@pytest.mark.slow
def test_a_repair_is_the_authors_own_or_else_mends_a_mutant(tmp_path):
    mended = "It squared.\n\n" + author.files(twice="def twice(n): return n + n")

    def reply(prompt, sample):
        return author.reply(prompt, sample) if step_of(prompt) else mended

    def repair(*flags):
        out = tmp_path / str(len(flags))
        quick = ("--solvers", "[]", "--repeats", 1, "--mutants", 2, "--out", out)
        evalkit(*command(provider, *quick, *flags, count=1))
        _, row = lines(out / "dialogues.jsonl")
        return row["failure_from"], row["repair_from"], row["messages"][-1]["content"]

    with Provider(reply) as provider:
        assert repair() == ("author", "model", mended)
        assert repair("--candidates", 1)[:2] == ("mutant", "reference")
    (record,) = lines(tmp_path / "2/records.jsonl")
    assert record["checks"]["mutants"]["survivors"] == ["twice.py:2: * became +"]  # 2 + 2 is 4 too


def test_a_fault_in_a_late_template_is_found_before_anything_is_asked(tmp_path):
    (tmp_path / "exercise.solution.jinja").write_text("{{ nmae }}")
    with Provider() as provider:
        said = refusal(*command(provider, "--out", tmp_path / "made", "--prompts", tmp_path))
    assert "'nmae' is undefined" in said
    assert not provider.calls


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--languages", "pyton"], 'Did you mean "python"?'),
        (["--seeds", "nowhere"], "--seeds nowhere: no such folder"),
        (["--seeds", "file://me:secret@/a, "], "('file:///a', ' '): a name is blank"),
        (["--seeds", "github:"], "add a query"),
        (["--authors", "a,b"], "give --candidates 3"),
        (["--prompt_style", "base"], "Give a chat model"),
        (["--scenario", "reasoning"], "--base_url does not apply to --scenario reasoning"),
        (["--out", "."], "holds other files"),
    ],
)
def test_bad_input_is_refused_before_anything_is_asked(tmp_path, flags, message):
    (tmp_path / "thesis.txt").touch()
    with Provider() as provider:
        assert message in refusal(*command(provider, "--out", "made", *flags), cwd=tmp_path)
    assert not provider.calls
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
