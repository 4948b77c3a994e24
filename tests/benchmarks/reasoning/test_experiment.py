"""LivingBench's experiment file: each key that is accepted changes the run, and no other is."""

import copy
import json
import logging
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from evalkit import cached_http as site
from evalkit.benchmarks.reasoning.experiment import file as experiment_file
from evalkit.benchmarks.reasoning.experiment.runs import ExperimentRuns
from evalkit.benchmarks.reasoning.tasks import generate, read_tasks
from evalkit.cli import run
from evalkit.cli.grid import GridRun
from evalkit.cli.parser import read_flags
from evalkit.errors import InputError
from tests.benchmarks.reasoning.scripted import Model
from tests.benchmarks.reasoning.tasks.sites import Sites, issue, paper
from tests.command import evalkit
from tests.provider import Provider

NOWHERE = "http://127.0.0.1:9/v1"  # these runs are planned, and never started
USUAL = {
    "experiment_name": "trial",
    "log_dir": "logs",
    "task_generation": {"synthetic_tasks_count": 4, "tool_scenarios_count": 2},
    "evaluation": {"judge_models": ["j1", "j2"]},
    "robustness": {},
    "temporal": {"enabled": True},
    "models": [{"name": "toy", "model_id": "toy", "provider": "openai", "base_url": NOWHERE}],
}


def changed(settings, key, value):
    settings = copy.deepcopy(settings)
    section, _, name = key.rpartition(".")
    holder = settings[section] if section else settings
    (holder[0] if section == "models" else holder)[name] = value
    return settings


class Planned:
    """What `run` makes of the file, up to the first request."""

    def __init__(self, settings, *arguments):
        Path("experiment.yaml").write_text(yaml.safe_dump(settings))
        logger = logging.getLogger("evalkit")
        level, logger.handlers, before = logger.level, [logging.StreamHandler()], logger.handlers
        try:
            flags = read_flags("run", ["--config", "experiment.yaml", *arguments])
            self.plans = run.plans_of(
                [GridRun(each, None) for each in ExperimentRuns(flags).each()]
            )
            self.level, self.handlers = logger.level, logger.handlers
        finally:
            for handler in logger.handlers:
                handler.close()
            logger.handlers = before
            logger.setLevel(level)
        self.plan = plan = self.plans[0]
        self.options, self.target = plan.settings.options, plan.target
        self.transport = plan.target.settings.transport
        self.logs = [Path(h.baseFilename) for h in self.handlers if hasattr(h, "baseFilename")]
        self.tasks = read_tasks(Path(plan.settings.data.dataset))

    def count(self, source):
        return sum(task.source == source for task in self.tasks)


EFFECTS = {
    "experiment_name": ("other", lambda p: p.plan.files.folder == Path("outputs/other/toy")),
    "random_seed": (5, lambda p: p.tasks[0] == generate(5, 1)[0]),
    "data_dir": ("kept", lambda p: Path(p.plan.settings.data.dataset).parent == Path("kept")),
    "output_dir": ("out", lambda p: p.plan.files.folder == Path("out/trial/toy")),
    "log_dir": ("notes", lambda p: p.logs == [Path("notes/trial.log").absolute()]),
    "log_level": ("error", lambda p: p.level == logging.ERROR),
    "log_to_file": (False, lambda p: not p.logs),
    "log_to_console": (False, lambda p: logging.StreamHandler not in map(type, p.handlers)),
    "max_concurrent_requests": (3, lambda p: p.transport.multiprocess == 3),
    "resume_from_checkpoint": (
        False,
        lambda p: p.plan.files.folder.parent.name.startswith("trial_20"),
    ),
    "task_generation.synthetic_reasoning_enabled": (
        False,
        lambda p: p.count("synthetic_math") == 4,
    ),
    "task_generation.synthetic_math_enabled": (False, lambda p: not p.count("synthetic_math")),
    "task_generation.synthetic_code_enabled": (True, lambda p: p.count("synthetic_code") == 1),
    "task_generation.synthetic_tasks_count": (6, lambda p: p.count("synthetic_math") == 3),
    "task_generation.tool_use_enabled": (False, lambda p: not p.count("tool_use_scenario")),
    "task_generation.tool_scenarios_count": (3, lambda p: p.count("tool_use_scenario") == 3),
    "evaluation.n_judges": (1, lambda p: p.options.judges == ("j1",)),
    "evaluation.judge_models": (["j3"], lambda p: p.options.judges == ("j3",)),
    "evaluation.judge_temperature": (0.5, lambda p: p.options.judge_temperature == 0.5),
    "evaluation.judge_max_tokens": (99, lambda p: p.options.judge_max_tokens == 99),
    "evaluation.require_unanimous": (True, lambda p: p.options.ensemble == "unanimous"),
    "evaluation.min_agreement_threshold": (0.7, lambda p: p.options.min_agreement == 0.7),
    "evaluation.compute_calibration": (False, lambda p: p.options.no_confidence),
    "evaluation.calibration_bins": (4, lambda p: p.options.calibration_bins == 4),
    "robustness.paraphrase_enabled": (False, lambda p: not p.options.paraphrases),
    "robustness.n_paraphrases": (1, lambda p: p.options.paraphrases == 1),
    "robustness.counterfactual_enabled": (False, lambda p: not p.options.counterfactuals),
    "robustness.n_counterfactuals": (1, lambda p: p.options.counterfactuals == 1),
    "robustness.adversarial_enabled": (False, lambda p: not p.options.attacks),
    "robustness.adversarial_strategies": (
        ["instruction_injection"],
        lambda p: p.options.attacks == ("instruction_override",),
    ),
    "temporal.enabled": (False, lambda p: not p.options.rounds),
    "temporal.n_sessions": (2, lambda p: p.options.rounds == 2),
    "temporal.tasks_per_session": (2, lambda p: p.options.round_tasks == 2),
    "models.name": ("Toy 2", lambda p: p.plan.files.folder == Path("outputs/trial/toy/Toy_2")),
    "models.provider": ("anthropic", lambda p: p.target.backend == "anthropic"),
    "models.model_id": ("toy-2", lambda p: p.target.model == "toy-2"),
    "models.api_key_env": ("MINE", lambda p: p.target.endpoint.key_variable == "MINE"),
    "models.base_url": (NOWHERE + "2", lambda p: str(p.target.endpoint) == NOWHERE + "2"),
    "models.temperature": (0.7, lambda p: p.target.sampling.temperature == 0.7),
    "models.max_tokens": (50, lambda p: p.target.sampling.max_tokens == 50),
    "models.timeout_seconds": (7, lambda p: p.transport.openai_timeout == 7),
    "models.requests_per_minute": (8, lambda p: p.transport.requests_per_minute == 8),
    "models.tokens_per_minute": (900, lambda p: p.transport.tokens_per_minute == 900),
}


@pytest.mark.slow
def test_each_key_has_its_effect():
    usual = Planned(USUAL)
    for key, (value, holds) in EFFECTS.items():
        assert holds(Planned(changed(USUAL, key, value))) and not holds(usual), key


@pytest.fixture
def sites(monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    monkeypatch.setattr(site, "time", SimpleNamespace(time=time.time, sleep=lambda _: None))
    with Sites() as server:
        server.issues = [issue(number) for number in range(1, 9)]
        server.issues[0]["body"] += "More. " * 99
        server.papers = [paper(number) for number in range(8)]
        yield server
        server.shutdown()


def texts(planned, source):
    return len({task.source_metadata["url"] for task in planned.tasks if task.source == source})


FRESH_EFFECTS = {
    "github_enabled": (False, lambda p: not p.count("github_issue")),
    "github_issues_per_repo": (4, lambda p: texts(p, "github_issue") == 4),
    "arxiv_enabled": (False, lambda p: not p.count("arxiv_abstract")),
    "arxiv_papers_per_category": (4, lambda p: texts(p, "arxiv_abstract") == 4),
    "github_min_issue_length": (500, lambda p: texts(p, "github_issue") <= 1),
    "arxiv_categories": (["cs.LG"], lambda p: "cs.LG" in p.tasks[-1].source_metadata.values()),
}
FRESH_KEYS = {*FRESH_EFFECTS, "github_repos", "github_url", "arxiv_url"}
FRESH_KEYS |= {"cache_dir", "cache_ttl_hours"}


@pytest.mark.slow
def test_each_key_of_the_fresh_sources_has_its_effect(sites):
    section = USUAL["task_generation"] | {"cache_dir": "pages"}
    section |= {"github_enabled": True, "github_repos": ["acme/kiln"], "github_url": sites.url}
    section |= {"arxiv_enabled": True, "arxiv_categories": "cs.CL"}
    section |= {"arxiv_url": f"{sites.url}/api/query"}

    def planned(name="trial", **changes):
        return Planned(USUAL | {"experiment_name": name, "task_generation": section | changes})

    usual = planned()
    assert texts(usual, "github_issue") == texts(usual, "arxiv_abstract") == 8
    asked = len(sites.requests)
    assert planned("cached").tasks == usual.tasks and any(Path("pages").iterdir())
    assert len(sites.requests) == asked
    planned("stale", cache_ttl_hours=0)
    assert len(sites.requests) > asked
    for key, (value, holds) in FRESH_EFFECTS.items():
        assert holds(planned(**{key: value})) and not holds(usual), key


def test_a_judge_is_not_asked_for_at_another_models_server():
    settings = changed(USUAL, "evaluation.judge_models", ["gpt-4o", "toy"])
    choices = Planned(settings).options.judge_choices
    assert (choices["gpt-4o"].base_url, choices["toy"].base_url) == (None, NOWHERE)


def test_no_key_goes_untested():
    sections = {
        "task_generation": experiment_file.TaskGeneration,
        "evaluation": experiment_file.Evaluation,
        "robustness": experiment_file.Robustness,
        "temporal": experiment_file.Temporal,
        "models": experiment_file.Model,
    }
    keys = {f"{name}.{key}" for name, kind in sections.items() for key in kind.model_fields}
    keys |= experiment_file.Experiment.model_fields.keys() - sections.keys()
    assert keys == {
        *EFFECTS,
        *(f"task_generation.{key}" for key in FRESH_KEYS),
        "experiment_description",
    }


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("robustness.n_paraphrase", 2, 'Did you mean "n_paraphrases"'),
        ("random_sed", 2, 'Did you mean "random_seed"'),
        ("experiment_name", "../up", "it names a folder"),
        ("models.url", "x", 'no key "url"'),
        ("models.provider", "opnai", 'Did you mean "openai"'),
        ("robustness.paraphrase_model", "mine", "a model may change its answer"),
        ("robustness.memorization_threshold", 0.5, "significance tests"),
        ("save_intermediate_results", False, "saved as it arrives"),
        ("evaluation.n_judges", 3, "more than judge_models names"),
        ("temporal.n_sessions", 1, "temporal.n_sessions"),
        ("models", [], "give --model NAME"),
    ],
)
def test_other_keys_are_refused_with_the_reason(key, value, message):
    with pytest.raises(InputError, match=message):
        Planned(changed(USUAL, key, value))


def test_flags_win_over_variables_and_those_over_the_file(monkeypatch):
    monkeypatch.setenv("LIVINGBENCH_SEED", "5")
    monkeypatch.setenv("LIVINGBENCH_OUTPUT_DIR", "theirs")
    planned = Planned(USUAL | {"output_dir": "out", "rounds": 2}, "--paraphrases", "1")
    assert (planned.options.seed, planned.options.paraphrases, planned.options.rounds) == (5, 1, 2)
    assert planned.plan.files.folder.parent == Path("theirs/trial")
    assert Planned(USUAL, "--output_dir", "mine").plan.files.folder == Path("mine/trial/toy")


@pytest.mark.slow
def test_two_models_each_with_its_own_server_and_key():
    model = Model.of_seed(42, 4, ["syllogism", "constraint", "arithmetic", "algebra"])
    with Provider(model, key="one") as first, Provider(lambda *_: "?", key="two") as second:
        settings = {
            "experiment_description": "Two servers",
            "save_intermediate_results": True,
            "log_to_file": True,
            "task_generation": {"synthetic_tasks_count": 4, "tool_use_enabled": False},
            "evaluation": {"judge_models": ["gpt-4o"], "compute_calibration": False},
            "temporal": {"enabled": False, "session_interval_hours": 24},
            "models": [
                {"name": "a", "base_url": first.url, "api_key_env": "KEY_A"},
                {"name": "b", "base_url": second.url, "api_key_env": "KEY_B"},
            ],
        }
        Path("e.yaml").write_text(yaml.safe_dump(settings))
        ran = evalkit("run", "--config", "e.yaml", "--json", env={"KEY_A": "one", "KEY_B": "two"})
    assert [each["pass@1"] for each in ran.json["runs"]] == [1, 0]
    assert len(first.calls) == len(second.calls) == 4 and "Confidence" not in model.prompts[0]
    saved = json.loads(Path("outputs/default/experiment.json").read_text())
    assert (saved["experiment_description"], saved["runs"]) == ("Two servers", ran.json["runs"])
    assert "not using session_interval_hours" in ran.err
    assert "the judges are not asked" in Path("logs/default.log").read_text()
