import time
from collections import Counter
from types import SimpleNamespace

import pytest

from evalkit import cached_http
from evalkit.benchmarks.reasoning.sources.fresh import FreshSettings, fetch_tasks
from evalkit.benchmarks.reasoning.tasks import read_tasks
from evalkit.errors import EvalkitError, InputError
from evalkit.models.remote import retries
from tests.benchmarks.reasoning.tasks.sites import FILLER, Sites, feed, issue, paper
from tests.command import evalkit

KILN = {"github_repos": ["acme/kiln"]}
GLAZES = {"arxiv_categories": ["cs.CL"]}


@pytest.fixture
def sites(tmp_path, monkeypatch):
    """Waiting moves a clock of its own, and is noted in `waits`."""
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    with Sites() as server:
        waits = server.waits = []
        clock = SimpleNamespace(time=lambda: time.time() + sum(waits), sleep=waits.append)
        monkeypatch.setattr(cached_http, "time", clock)
        monkeypatch.setattr(retries, "pause", lambda seconds, _: waits.append(seconds))
        server.issues = [issue(number) for number in range(1, 9)]
        server.papers = [paper(number) for number in range(8)]
        urls = {"github_url": server.url, "arxiv_url": f"{server.url}/api/query"}
        places = urls | {"cache_dir": tmp_path / "pages"}
        server.fetch = lambda **settings: fetch_tasks(FreshSettings(**places, **settings))
        yield server
        server.shutdown()


def numbers(tasks):
    return [int(task.source_metadata["url"].rpartition("/")[2]) for task in tasks]


def test_issues_are_paged_filtered_and_dated(sites):
    sites.issues = [issue(number) for number in range(1, 400)]
    sites.issues[0]["pull_request"] = {"url": "..."}
    sites.issues[1]["body"] = None
    sites.issues[2]["body"] = f"Too short. <!-- {FILLER} -->"
    sites.issues[3]["body"] = "Long. " * 1000
    sites.issues.insert(100, sites.issues[99])
    tasks = sites.fetch(github_repos=["acme/old-name"], github_issues_per_repo=500, github_days=5)
    assert numbers(tasks) == list(range(4, 120))
    assert [status for status, _ in sites.requests] == [301, 200, 200]
    assert len(tasks[0].context) == 2000
    for number, task in zip(numbers(tasks), tasks, strict=True):
        assert task.created_at.strftime("%Y-%m-%dT%H:%M:%SZ") == issue(number)["created_at"]
        assert task.choices["ABCD".index(task.answer.value)] == f"Trouble in oven K{number}"
    assert set(Counter(task.answer.value for task in tasks).values()) == {29}


def test_labels_are_balanced_and_only_clear_ones_are_asked(sites):
    labels = [[{"name": "type: Bug"}]] * 10 + [["enhancement"]] * 3
    labels += [["not a bug"], ["non-bug"], ["debugger"], ["bug", "feature"], ["feature flags"]]
    sites.issues = [issue(number, labels=each) for number, each in enumerate(labels, 1)]
    asked = [task for task in sites.fetch(**KILN) if task.family == "issue_label"]
    assert len(asked) == 6 and Counter(task.answer.value for task in asked) == {"A": 3, "B": 3}
    for number, task in zip(numbers(asked), asked, strict=True):
        assert number <= 13 and ("bug" in task.reference_answer) == (number <= 10)
        assert task.context.startswith("Oven")


def test_abstracts_are_paged_three_seconds_apart(sites):
    sites.papers = [paper(0, "Too short."), *map(paper, range(1, 250))]
    sites.script = [None, (200, {}, feed([], 250))]  # a page is sometimes empty for no reason
    tasks = sites.fetch(**GLAZES, arxiv_papers_per_category=150)
    assert len(sites.requests) == 3 and max(sites.waits) > 2
    assert {task.family for task in tasks} == {"abstract_title", "abstract_number"}
    for number, task in zip(range(1, 151), tasks, strict=True):
        assert str(task.day) == "2025-01-31"
        if task.choices:
            assert task.reference_answer == f"Glaze P{number} under heat"
        else:
            assert task.answer.value == str(number + 100)
            assert task.context.count(task.answer.value) == task.context.count("[MASK]") == 1


def test_a_paper_in_two_categories_is_asked_about_once(sites):
    assert len(sites.fetch(arxiv_categories=["cs.CL", "cs.AI"])) == 8


def test_the_cache_is_used_then_revalidated_and_survives_damage(sites, tmp_path):
    first = sites.fetch(**KILN)
    assert sites.fetch(**KILN) == sites.fetch(**KILN, cache_ttl_hours=0) == first
    (page,) = (tmp_path / "pages").iterdir()
    page.write_text("{")
    assert sites.fetch(**KILN) == first
    assert [status for status, _ in sites.requests] == [200, 304, 200]


@pytest.mark.parametrize(
    ("status", "headers", "body", "least"),
    [
        (429, {"Retry-After": 90}, "{}", 90),
        (403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 300}, "{}", 200),
        (403, {}, '{"message": "You have exceeded a secondary rate limit."}', 60),
        (502, {}, "Bad gateway", 0.1),
        (200, {}, '[{"title": "cut sh', 0.1),
    ],
)
def test_a_passing_refusal_is_waited_out(sites, status, headers, body, least):
    reset = {name: int(time.time()) + value for name, value in headers.items() if "Reset" in name}
    sites.script = [(status, headers | reset, body)]
    assert len(sites.fetch(**KILN)) == 8
    assert len(sites.requests) == 2 and sum(sites.waits) >= least


def test_a_long_wait_stops_the_job_which_then_goes_on_from_the_cache(sites):
    sites.issues = [issue(number) for number in range(1, 151)]
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    sites.script = [None, (403, spent, "{}")]
    with pytest.raises(EvalkitError, match=r"rate limit.*in \d\d minutes"):
        sites.fetch(**KILN, github_issues_per_repo=150)
    assert len(sites.fetch(**KILN, github_issues_per_repo=150)) == 150
    assert len(sites.requests) == 3


def test_the_last_allowed_request_is_not_followed_by_a_refused_one(sites):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    sites.script = [(200, spent, "[]")]
    with pytest.raises(EvalkitError, match="rate limit"):
        sites.fetch(github_repos=["acme/kiln", "acme/old-name"])
    assert len(sites.requests) == 1


def test_lasting_refusals_name_the_mend(sites):
    error = "<entry><id>http://papers.example/api/errors#x</id><summary>bad start</summary></entry>"
    with Sites() as other:
        for settings, script, said in (
            ({"github_repos": ["acme/none"]}, None, "acme/none: HTTP 404.*Check the name"),
            (KILN, (401, {}, "{}"), "GITHUB_TOKEN was not accepted"),
            (KILN, (200, {"Link": f'<{other.url}/x>; rel="next"'}, "[]"), "another server"),
            (KILN, (200, {}, "[]"), "too few texts"),
            ({"arxiv_categories": ["zz.ZZ"]}, None, "no paper there"),
            (GLAZES, (400, {}, feed([error], 1)), "cs.CL: bad start"),
            (GLAZES, (200, {}, feed([error], 1)), "cs.CL: bad start"),
        ):
            sites.script = [script]
            with pytest.raises(InputError, match=said):
                sites.fetch(**settings, cache_ttl_hours=0)
        other.shutdown()
    assert not other.requests


def test_the_command_mixes_fresh_and_generated_tasks_and_saves_no_token(sites, tmp_path):
    ran = evalkit(
        *("tasks", "generate", "--scenario", "reasoning", "--out", tmp_path / "tasks.jsonl"),
        *("--github_repos", "acme/kiln", "--github_url", sites.url),
        *("--arxiv_categories", "cs.CL", "--arxiv_url", f"{sites.url}/api/query"),
        *("--families", "algebra", "--count", 12, "--cache_dir", tmp_path / "pages"),
        env={"GITHUB_TOKEN": "made-up-token"},
    )
    sources = Counter(task.source for task in read_tasks(tmp_path / "tasks.jsonl"))
    assert sources == {"github_issue": 3, "arxiv_abstract": 3, "synthetic_math": 6}
    assert [sent["Authorization"] for _, sent in sites.requests] == ["Bearer made-up-token", None]
    saved = [path.read_text() for path in tmp_path.rglob("*.json*")]
    assert len(saved) == 3 and "made-up-token" not in "".join([*saved, ran.out, ran.err])
