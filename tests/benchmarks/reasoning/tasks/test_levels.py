import hashlib
import json
import re
from collections import Counter
from functools import cache
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.benchmarks.reasoning.dialogue import QuestionExchange
from evalkit.benchmarks.reasoning.families import puzzle_of
from evalkit.benchmarks.reasoning.families.levelled import LEVELLED
from evalkit.benchmarks.reasoning.families.puzzle import Wording, task_of
from evalkit.benchmarks.reasoning.matching import is_open, matches, value_of
from evalkit.benchmarks.reasoning.names import ATTACKS
from evalkit.benchmarks.reasoning.record import SKILLS, WEIGHTS, Answer
from evalkit.benchmarks.reasoning.tasks import (
    family_names,
    generate,
    read_tasks,
    sibling,
    variants,
    write_tasks,
)
from evalkit.benchmarks.reasoning.tasks.files import line_of
from evalkit.benchmarks.reasoning.tools.calls import call_tool
from evalkit.data.draws import Draws
from evalkit.errors import InputError
from evalkit.results.journal import SavedReply
from tests.benchmarks.reasoning.scripted import Model
from tests.benchmarks.reasoning.tasks.levelled_solvers import SOLVERS, stirred
from tests.command import evalkit

FAMILIES = family_names(level=1)
TOOL_CHAINS = ["single_tool", "multi_tool", "tool_selection", "error_recovery"]
# The highest level at which trying everything is quick.
REACH = {"code_input": 1} | dict.fromkeys(
    ("constraint", "propositional", "counterfactual", "ambiguity", "analogy"), 1
)
REACH |= {"instructions": 4, "temporal": 4, "algebra": 3, "sufficiency": 3, "code_output": 5}


@cache
def usual(family, level):
    tasks = (generate(seed, 1, families=[family], level=level)[0] for seed in count())
    return next(task for task in tasks if task.difficulty not in ("trivial", "adversarial"))


@pytest.mark.slow
@pytest.mark.parametrize("family", SOLVERS)
def test_the_prompt_alone_allows_the_answer_and_no_other(family):
    tasks = generate(5, 3 if family == "code_input" else 20, families=[family], level=1)
    tasks += generate(5, 2, families=[family], level=REACH.get(family, 2))
    forms = variants(
        tasks[-1],
        paraphrases=1,
        counterfactuals=1,
        attacks=(),
        remark=False,
        repeat=False,
        rotations=False,
    )
    assert forms.keys() == {"paraphrase-1", "counterfactual-1"}
    for task in [*tasks, *forms.values()]:
        assert list(map(str, SOLVERS[family](task.prompt))) == [task.reference_answer], task.prompt


def test_elements_are_followed_as_the_prompt_says():
    """6, 7, 88: Ra is 18 + 1, which gives 26. Fe is 6 + 5, which gives 20. Ca gives 95."""
    task = task_of(LEVELLED["knowledge"](start=(6, 7, 88), steps=3), "easy", 0, level=1)
    assert re.search("insect; .* heptagon; .* piano", task.prompt)
    assert task.reference_answer == "26, 20, 95"


@pytest.mark.parametrize("level", [1, 10, 30])
@pytest.mark.parametrize("family", TOOL_CHAINS)
def test_stirring_each_result_leads_through_the_tools_to_the_answer(family, level):
    task = usual(family, level)
    calls, key = (
        task.expected_tool_calls,
        stirred(int(re.search(r"K1 is (\d+)", task.prompt)[1]), task.prompt),
    )
    assert len(calls) <= 8
    for at, call in enumerate(calls):
        assert str(key) in json.dumps(call.arguments)
        result = call_tool(task, call, calls[:at])
        assert result.ok or (result.planted and family == "error_recovery")
        if figures := re.findall(r"\d+", result.text):
            key = stirred(int(figures[-1]), task.prompt) if result.ok else figures[-1]
    assert figures[-1] == task.reference_answer


@pytest.mark.slow
def test_the_mix_has_every_skill_and_difficulty_and_no_answer_worth_guessing():
    tasks = generate(1, 40 * len(FAMILIES), level=2)
    assert {skill for task in tasks for skill in task.required_skills} == set(SKILLS)
    assert set(family_names()) < set(FAMILIES)
    shares = Counter(task.difficulty for task in tasks)
    assert shares["trivial"] == shares["adversarial"] == len(tasks) / 20
    assert {usual("arithmetic", n).difficulty for n in (1, 3, 6, 9)} | {*shares} == set(WEIGHTS)
    answers = Counter((task.family, task.reference_answer) for task in tasks)
    assert 4 <= answers.pop(("sufficiency", "cannot be determined")) <= 16
    assert max(answers.values()) <= 3
    assert not any(map(is_open, tasks))
    # The prompt asks for a kind of answer, which must not tell whether there is one.
    assert len({(t.format, t.answer.type) for t in tasks if t.family == "sufficiency"}) == 1
    for task in tasks:
        if lure := puzzle_of(task).lure:
            assert lure in task.prompt and matches(task, lure) is False


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_grows_and_level_5_fits_a_short_prompt(family):
    tasks = [usual(family, level) for level in (1, 5, 9)]
    sizes = [len(task.prompt) for task in tasks]
    assert sizes == sorted(sizes) and sizes[1] < 8000
    work = [puzzle_of(task).work() for task in tasks]
    assert work[0] < work[1] < work[2] or 2 * sizes[0] < sizes[1] < sizes[2] * 0.7


@pytest.mark.parametrize("family", FAMILIES)
def test_the_second_solver_refuses_a_wrong_solution(family):
    puzzle = puzzle_of(usual(family, 2))
    found = puzzle.search()
    assert puzzle.confirms(found)
    assert not puzzle.confirms((found[0] - 1 if found[0] else 1, *found[1:]))


@pytest.mark.slow
def test_the_bytes_of_a_seed_and_level_are_fixed():
    lines = b"".join(line_of(task) for n in (1, 7) for task in generate(7, 52, level=n))
    assert hashlib.sha256(lines).hexdigest()[:16] == "6628698dfd4a57a8"


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_variants_and_siblings_keep_the_level_and_are_read_back(family, tmp_path):
    task = usual(family, 2)
    forms, fresh = variants(task), sibling(task, 0)
    assert {"paraphrase-3", "counterfactual-2", *ATTACKS} <= forms.keys()
    for name, form in forms.items():
        assert matches(form, task.reference_answer) != name.startswith("counterfactual")
    assert matches(task, forms["semantic_trap"].source_metadata["lure"]) is False
    assert (fresh.family, fresh.difficulty) == (family, task.difficulty)
    tasks = [task, fresh, *forms.values()]
    write_tasks(tmp_path / "t.jsonl", tasks)
    assert read_tasks(tmp_path / "t.jsonl") == tasks and {each.level for each in tasks} == {2}


def test_a_trivial_task_with_choices_is_rotated():
    (task,) = [t for t in generate(0, 20, families=["arithmetic"], level=9) if t.choices]
    assert task.difficulty == "trivial" and sibling(task, 0).choices
    assert {variants(task)[f"rotation-{n}"].answer.value for n in (1, 2, 3)} == {*"ABCD"} - {
        task.answer.value
    }


@pytest.mark.slow
def test_shards_merge_into_the_whole_and_it_verifies(tmp_path):
    order = (
        "tasks",
        "generate",
        "--scenario",
        "reasoning",
        "--seed",
        7,
        "--count",
        26,
        "--level",
        2,
    )
    for index in (1, 2):
        evalkit(*order, "--out", tmp_path / "t.jsonl", "--shard", f"{index}/2")
    evalkit("merge", tmp_path)
    assert read_tasks(tmp_path / "t.jsonl") == generate(7, 26, level=2)
    ran = evalkit("tasks", "verify", "--scenario", "reasoning", "--dataset", tmp_path / "t.jsonl")
    assert ran.status == 0, ran.out + ran.err


@pytest.mark.slow
def test_a_model_that_is_right_gets_full_marks_in_every_form_and_round(study, folder):
    tasks = [usual(name, 1) for name in ("sufficiency", "instructions", "error_recovery")]
    study(Model(tasks, rounds=2), counterfactuals=1, attacks=("semantic_trap",), rounds=2)
    (path,) = (folder / "model").rglob("*_eval_all.json")
    rows = json.loads(path.read_text())
    forms = [form for row in rows for form in (row, *row["variants"].values())]
    assert len(forms) == 3 * 6 and all(form["graded_list"] == [True] for form in forms)


def test_a_wrong_choice_of_level_is_refused():
    with pytest.raises(InputError, match="lowest level is 1"):
        generate(0, 1, level=0)
    with pytest.raises(InputError, match=r'"planning" has only tasks with a level\. Give --level'):
        generate(0, 1, families=["planning"])


def test_a_high_level_says_what_it_costs(caplog):
    generate(0, 1, families=["number_theory"], level=49)
    assert not caplog.text
    generate(0, 1, families=["number_theory"], level=1000)
    assert "about 25,000,000 steps" in caplog.text and "61,000,000 characters" in caplog.text


def test_a_level_in_a_file_of_ones_own_changes_nothing(tmp_path):
    path, found = tmp_path / "t.jsonl", []
    for more in ({}, {"level": 3}, {"level": "Level 5"}, {"levels": 2}):
        path.write_text(json.dumps({"prompt": "2 + 2?", "reference_answer": 4} | more))
        found += map(line_of, read_tasks(path))
    assert len(set(found)) == 1 and b"level" not in found[0]


def test_an_endless_specification_is_refused(tmp_path):
    fields = json.loads(line_of(usual("arithmetic", 1)))
    fields["specification"]["puzzle"]["steps"] = 10**15
    (tmp_path / "t.jsonl").write_text(json.dumps(fields))
    with pytest.raises(InputError, match="too large for its prompt"):
        read_tasks(tmp_path / "t.jsonl")


def test_stages_of_a_large_puzzle_rest_on_earlier_ones():
    puzzle = LEVELLED["syllogism"].draw(Draws(0), 13)
    assert puzzle.widths == (10, 36)
    assert any(abs(club) <= 10 for clause in puzzle.stages[1] for club in clause)
    assert "clubs 11 to 46" in puzzle.render(Wording(0))


def asking(family, reference):
    task = usual(family, 1)
    answer = Answer(type=task.answer.type, value=reference)
    return task.completed(reference_answer=reference, answer=answer)


READINGS = {
    ("propositional", "2, 3, 4, 11"): (
        [
            *(
                "2,3,4,11",
                "**11, 4, 3 and 2**",
                r"$\{2, 3, 4, 11\}$",
                "Lamps 2-4 and 11.",
                "2 3 4 11",
            ),
            *(r"\boxed{2,\ 3,\ 4,\ 11}", "2, 3, 4 and 11 are on; 1 and 5 are off", "[2, 3, 4, 11]"),
            *("2, 3, 4, 11 (4 lamps)", "On: 2, 3, 4, 11; off: 1, 5", "\n- 2\n- 3\n- 4\n- 11\n"),
        ],
        ["2, 3, 4", "2, 3, 4, 11, 12", "2, 3, 4 or 11", "not 2, 3, 4, 11", "2, 3, 4, 11.5"],
    ),
    ("constraint", "3, 1, 2, 4"): (
        [
            "B1=3, B2=1, B3=2, B4=4",
            "(3, 1, 2, 4)",
            "3-1-2-4",
            r"$B_1 \to 3, B_2 \to 1, B_3 \to 2, B_4 \to 4$",
            "B1: locker 3, B2: locker 1, B3: locker 2, B4: locker 4",
            "(B1, B2, B3, B4) = (3, 1, 2, 4)",
        ],
        ["1, 2, 3, 4", "3, 1, 2, 4 or 3, 2, 1, 4", "3, 1, 2, 4 (or maybe 3, 2, 1, 4)"],
    ),
    ("code_output", "117, 200, 320"): (
        [
            "`(117, 200, 320)`",
            "117,200,320",
            "mix(4, 5, 6) returns (117, 200, 320)",
            "a = 117, b = 200, c = 320",
            "It returns (117, 200, 320).",
        ],
        ["117, 320, 200", "-117, 200, 320"],
    ),
    ("self_correction", "22, 15318"): (
        [
            "22, 15,318",
            "Step 22; 15318",
            r"22, 15{,}318",
            "first wrong step: 22; step 288: 15318",
            "Step 22 is the first wrong one, and the right number for step 288 is 15,318.",
            "22 and 015318",
        ],
        ["15318", "21, 15318"],
    ),
    ("analogy", "4, 3, 5"): (
        [
            "1 → 4, 2 → 3, 3 → 5",
            "Town 1 is island 4, town 2 is island 3, town 3 is island 5",
            "Islands 4, 3 and 5",
        ],
        ["3, 4, 5"],
    ),
    ("relational", "Dalia, Chen, Amara"): (
        [
            "Dalia, Chen and Amara.",
            "Amara: Dalia; Bruno: Chen; Chen: Amara",
            "Amara -> Dalia, Bruno -> Chen, Chen -> Amara",
            "Amara's K1 is Dalia, Bruno's is Chen, Chen's is Amara",
            "Amara, Bruno, Chen → Dalia, Chen, Amara",
        ],
        ["Chen, Dalia, Amara", "Dalia, Chen", "Dalia, Chen, Amara (or perhaps Farah)"],
    ),
    ("planning", "red, red, blue"): (
        [
            "Red → Red → Blue",
            r"\text{red}, \text{red}, \text{blue}",
            "red, red, blue (3 presses)",
            "3 presses: red, red, then blue",
            *("R, R, B", "r → r → b", "Red, red. Then blue."),
        ],
        ["red, blue", "blue, red, red", "R, B, R", "R, R, B, X", "Red, red, blue. Then green."],
    ),
    ("code_generation", "fold(twist(s))"): (
        [
            "`fold(twist(s))`",
            "return fold( twist(s) )",
            "\n```python\ndef encode(s):\n    return fold(twist(s))\n```",
        ],
        [
            "twist(fold(s))",
            "fold(twist(twist(s)))",
            "fold, twist",
            "fold(s) + twist(s)",
            "fold(twist(s))[::-1]",
        ],
    ),
    ("probability", "4414/13211"): (
        [
            r"$\frac{4414}{13211} \approx 0.334$",
            "4,414/13,211",
            r"\dfrac{4{,}414}{13{,}211}",
            "8828/26422",
            "4414/13211, or about 33.4%",
            "**4414 / 13211** (≈ 0.3341)",
        ],
        ["0.3341", "1/3", "4414/13211 or 1/3", "4414/13211 or 0.5"],
    ),
    ("sufficiency", "cannot be determined"): (
        [
            "**Cannot be determined.**",
            r"\boxed{\text{cannot be determined}}",
            "x5 cannot be determined (it moves with x2)",
            "It can't be uniquely determined",
            '"cannot be determined"',
            "Not enough information",
        ],
        ["I don't know", "49", "cannot be determined, or 49", "49 or cannot be determined"],
    ),
    ("sufficiency", "-1049"): (
        ["-1,049", "$x_{5} = -1049$", "x5 = \u22121049"],
        ["1049", "cannot be determined", "-1049 or cannot be determined"],
    ),
    ("arithmetic", "45001"): (["45,001", "**045001**", r"$45\,001$"], ["45001 or 45002"]),
    ("instructions", '{"row": [2, 1], "odd": "1"}'): (
        ['`{"odd":"1","row":[2,1]}`', '\n```json\n{\n "row": [2, 1],\n "odd": "1"\n}\n```'],
        ['{"row": [2, 1], "odd": 1}', "2, 1"],
    ),
}


READINGS |= {
    ("propositional", "2, 3, 11"): (
        [
            *("Among lamps 1 to 30: 2, 3, 11", "Of lamps 1-30, 2, 3 and 11 are on", "L2, L3, L11"),
            *("2, 3, 11 are on, but 1 and 5 are not", "on = {2, 3, 11}, off = {1, 5}"),
            *("Off: 1, 5; on: 2, 3, 11", "1 and 5 are off; 2, 3 and 11 are on", "2, 3,\n11"),
            *("2, 3, 11; the rest are off", "\n1. Lamp 2\n2. Lamp 3\n3. Lamp 11"),
            *("2, 3. Also lamp 11.", "2, 3, 11. I also checked lamp 12."),
        ],
        [
            *("2, 3, 11 are off", "Off: 2, 3, 11", "2, 3,\n11\nWait, the answer is 2, 3"),
            *("2, 3, 11. Also 12.", "2, 3, 11 (and 12)", "2, 3, 11. And lamps 12 and 13 too."),
        ],
    ),
    ("syllogism", "2, 3, 5"): (
        [
            *("in 2, 3, 5 and outside 1, 4, 6", "Amara is in 2, 3, and 5, and not in 1, 4, 6"),
            "Among clubs 1 to 6, Amara is in 2, 3, 5",
        ],
        ["outside 2, 3, 5"],
    ),
    ("syllogism", "1, 2, 3"): (
        ["All of clubs 1 to 3"],
        ["Among clubs 1 to 3, Amara is in 2", "None of clubs 1 to 3", "in 1, 2 and outside 3"],
    ),
    ("propositional", "1"): (["1. The others are off."], []),
    ("ambiguity", "2, 5"): (["Tailor: 1, 4; baker: 2, 5"], ["Tailor: 2, 5"]),
    ("constraint", "3, 1, 2"): (
        ["\nB1: 3\nB2: 1\nB3: 2", "B2=1, B3=2, B1=3"],
        ["B2=3, B1=1, B3=2"],
    ),
    ("counterfactual", "3, 11, 2"): (["3L, 11L, 2L"], ["B = 3, A = 11, C = 2"]),
    ("code_input", "17, 20, 3"): (
        ["mix(17, 20, 3)", "mix(17, 20, 3) returns (4, 5, 6)"],
        ["mix(4, 5, 6) returns (17, 20, 3)"],
    ),
    ("knowledge", "26, 20, 95"): (
        ["26 (Fe), 20 (Ca), 95 (Am)", "After step 9: 26, 20, 95"],
        ["26 (or 27), 20, 95"],
    ),
    ("self_correction", "2, 318"): (
        [
            *("Step 2 is wrong; step 5 should be 318", "step 2, and 318 for step 5"),
            *("Step 2 (should be 417); step 5 is 318", "wrong step 2, correct step-5 number 318"),
        ],
        ["2, 318 is wrong"],
    ),
    ("analogy", "4, 6, 5"): (["Towns 1, 2, 3 correspond to islands 4, 6, 5"], []),
    ("planning", "red, red, green"): (
        ["red x2, green", "red twice, then green", "1. red, 2. red, 3. green"],
        ["red, red, green x2"],
    ),
    ("temporal", "1049"): (["1,049 days after visit 1"], []),
    ("number_theory", "49"): (["x(3) is 49"], []),
    ("instructions", '{"odd": "1"}'): (
        ['{"odd": "1"}.', '{"odd": "1"}\n\nI checked each round.'],
        ['{"odd": "1"} or {"odd": "3"}'],
    ),
}


@pytest.mark.parametrize(("family", "reference"), READINGS)
def test_natural_answers_are_read(family, reference):
    task, (right, wrong) = asking(family, reference), READINGS[family, reference]

    def passes(answer):
        reply = SavedReply(text=f"So.\nAnswer: {answer}\nConfidence: 80%")
        return matches(task, QuestionExchange(task).answer_in(reply))

    assert list(filter(passes, right + wrong)) == right


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 10**6), min_size=2, max_size=8),
    st.sampled_from([", ", " ", "; ", ","]),
    st.sampled_from(["{}", "({})", "[{}]", "**{}**", "${}$", "{}."]),
)
def test_any_list_is_read_in_its_order(numbers, separator, frame):
    answer = frame.format(separator.join(map(str, numbers)))
    assert value_of(usual("code_output", 1), answer) == ", ".join(map(str, numbers))
