"""--level in a run, and the search for the level at which a model falls to 50%."""

import json
import math
import random
import shutil
from pathlib import Path

import pytest

from evalkit.benchmarks.reasoning.dialogue import statement
from evalkit.benchmarks.reasoning.search.estimate import crossing, next_levels
from evalkit.benchmarks.reasoning.search.family import FamilySearch, Probe
from evalkit.benchmarks.reasoning.tasks import family_names, generate
from tests.benchmarks.reasoning.scripted import Model
from tests.command import evalkit, refusal
from tests.provider import Provider, Say, error

FIRST, SECOND = family_names(level=1)[:2]

# The chance of a right answer, by the level as a multiple of the true 50% level.
CURVES = {
    "shallow": lambda ratio: 1 / (1 + ratio**1.5),
    "steep": lambda ratio: 1 / (1 + ratio**8),
    "an error in any step": lambda ratio: 0.5 ** (ratio**2),
    "careless": lambda ratio: 0.9 / (1 + 0.8 * ratio**4),
    "sudden": lambda ratio: float(ratio < 1),
}


def simulate(curve, searches, budget=60):
    """How often the interval holds the true level, and the estimate's median relative error."""
    dice, held, errors = random.Random(1), 0, []
    for _ in range(searches):
        truth, answers = math.exp(dice.uniform(0, math.log(24))), []
        while len(answers) < budget and (levels := next_levels(answers, 32)):
            answers += [(n, dice.random() < CURVES[curve](n / truth)) for n in levels]
        found = crossing(answers)
        held += found.low <= truth <= found.high
        errors.append(abs(found.level / truth - 1))
    return held / searches, sorted(errors)[searches // 2]


@pytest.mark.slow
@pytest.mark.parametrize("curve", ["shallow", "an error in any step", "sudden"])
def test_the_interval_holds_the_true_level_and_the_estimate_is_near(curve):
    coverage, miss = simulate(curve, 40)
    assert coverage >= 0.9
    assert miss < 0.2


def test_a_round_at_most_doubles_the_level_and_keeps_under_the_ceiling():
    answers, tops = [], []
    while levels := next_levels(answers, 20):
        answers += [(level, True) for level in levels]
        tops.append(max(levels))
    assert tops[:5] == [2, 4, 8, 16, 20]
    assert len(answers) < 60


def test_one_wrong_answer_does_not_put_a_model_below_level_1():
    (task,) = generate(0, 1, families=[FIRST], level=1)
    assert FamilySearch(FIRST, [Probe(task, "wrong")]).result()["status"] == "unmeasured"
    assert FamilySearch(FIRST, [Probe(task, "wrong")] * 12).result()["status"] == "below"


def scripted(part):
    """A server's `reply`. `part(task)` is whether to answer rightly, or else a whole reply."""

    def reply(prompt, sample):
        task = task_in(prompt)
        if isinstance(played := part(task), Say):
            return played
        return f"Answer: {task['reference_answer']}" if played else "Answer: I don't know"

    return reply


def task_in(prompt):
    (path,) = Path().glob("output/*/levels_seed0/*_tasks.jsonl")
    tasks = map(json.loads, path.read_text().splitlines())
    return next(task for task in tasks if task["prompt"] in prompt)


def search(provider, *flags, families=FIRST, **options):
    command = ("levels", "--model", "toy", "--base_url", provider.url, "--max_retries", 0)
    return evalkit(*command, "--families", families, "--max_level", 6, *flags, **options)


@pytest.mark.slow
def test_it_finds_each_familys_level_and_pays_once_across_an_outage():
    def knows(task):
        return task["level"] <= (3 if task["source_metadata"]["task_type"] == FIRST else 0)

    def down(call):
        return error(500, "Down.") if len(provider.calls) > 15 else None

    flags, both = ("--tasks_per_family", 24), f"{FIRST},{SECOND}"
    with Provider(scripted(knows), fault=down) as provider:
        assert "The search is incomplete" in search(provider, *flags, families=both, status=1).out
        provider.fault = lambda call: None
        result = search(provider, *flags, "--json", families=both).json
        table = search(provider, *flags, families=both).out
        assert "other settings" in search(provider, "--top_p", 0.5, status=2).err
    paid = [call.prompt for call in provider.calls if not call.fault]
    assert len(paid) == len(set(paid)) == result["tasks"] <= 48
    able, unable = result["families"].values()
    assert able["status"] == "found"
    assert 2 <= able["interval"][0] <= 3
    assert 4 <= able["interval"][1] <= 5
    assert 3 < able["level"] < 4
    assert (unable["status"], unable["level"], unable["interval"]) == ("below", None, [None, 1])
    assert "below 1" in table
    assert json.loads(Path(result["files"]["levels"]).read_text()) == result
    assert not list(Path().glob("output/**/earlier"))


@pytest.mark.slow
def test_cut_replies_are_reported_and_can_be_asked_again():
    cut = Say("First, ", finish="length")
    with Provider(scripted(lambda task: task["level"] < 3 or cut)) as provider:
        short = search(provider, "--tasks_per_family", 12, "--max_tokens", 100).out
        provider.reply = scripted(lambda task: True)
        result = search(provider, "--redraw_truncated", "--json").json
    assert "wrong replies were cut at 100 tokens" in short
    family = result["families"][FIRST]
    assert (family["status"], family["level"], family["interval"]) == ("above", None, [6, None])
    assert (result["truncated"], result["max_tokens"]) == (0, 32000)


@pytest.mark.slow
@pytest.mark.parametrize(("fits", "shown", "status"), [(3, "above 3", 0), (0, "not measured", 1)])
def test_a_prompt_that_outgrows_the_context_is_no_wrong_answer(fits, shown, status):
    def too_long(call):
        if task_in(call.prompt)["level"] > fits:
            return error(400, "This model's maximum context length is 4096 tokens.")

    with Provider(scripted(lambda task: True), fault=too_long) as provider:
        table = search(provider, status=status).out
    assert shown in table
    assert f"at level {fits + 1}, the prompt and --max_tokens outgrow the context" in table


@pytest.mark.slow
def test_each_level_is_a_run_of_its_own_which_grade_and_score_find():
    tasks = [task for n in (1, 2) for task in generate(5, 3, families=[FIRST], level=n)]
    model = Model(tasks, knows=lambda task, _: task.level == 1, rounds=0, forms=False)
    which = ("--scenario", "reasoning", "--seed", 5, "--count", 3, "--families", FIRST, "--json")
    with Provider(model) as provider:
        command = ("run", *which, "--model", "toy", "--base_url", provider.url)
        easy, hard = (evalkit(*command, "--level", level).json for level in (1, 2))
        assert "greater than or equal to 1" in refusal(*command, "--level", 0)
    assert statement(tasks[0]) in "".join(call.prompt for call in provider.calls)
    assert {call.body["max_tokens"] for call in provider.calls} == {32000}
    assert (easy["pass@1"], hard["pass@1"], hard["dataset"]) == (1, 0, "seed 5, level 2")
    files = {kind: Path(path) for kind, path in hard["files"].items()}
    assert files["generations"].name == "reasoning_1_0.0_seed5_level2.json"
    assert json.loads(files["manifest"].read_text())["generation"]["level"] == 2
    assert {row["level"] for row in json.loads(files["eval_all"].read_text())} == {2}

    score = ("score", "--model", "toy", "--scenario", "reasoning", "--json", "--level")
    assert [evalkit(*score, level).json["pass@1"] for level in (1, 2)] == [1, 0]
    assert "_level12_" in refusal(*score, 12)
    grade = ("grade", "--output_dir", "graded", "--custom_output_file")
    assert evalkit(*grade, easy["files"]["generations"], *which).json["pass@1"] == 1
    shutil.copy(easy["files"]["generations"], "alone.json")
    assert evalkit(*grade, "alone.json", *which, "--level", 1).json["pass@1"] == 1
