"""Extraction and typed matching."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.problems.reasoning import generate
from evalkit.problems.reasoning.files import read_task
from evalkit.scenarios.reasoning.extraction import final_answer, stated_confidence, tool_calls
from evalkit.scenarios.reasoning.matching import matches


def task(reference, prompt="How many?", **fields):
    return read_task({"prompt": prompt, "reference_answer": reference, **fields}, "here")


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("3 + 4 = 7\nAnswer: 7\nConfidence: 90%", "7"),
        ("**Answer:** 7\n**Confidence:** high", "7"),
        ("**Final Answer: 7**", "7"),
        ("Answer: **7**.", "7"),
        ("### Final answer\n\n$$\n\\boxed{7}\n$$", "7"),
        ("It adds up. Answer: 7 (Confidence: 80%)", "7"),
        ("Answer: 7, Confidence: 80%", "7"),
        ("Answer: 6\nWait, no.\nAnswer: 7\nI hope this helps with 8.", "7"),
        ("<think>Answer: 6</think>The answer is 7.", "7."),
        ("Answer: 6\n</think>\nSo \\(\\boxed{\\frac{1}{2}}\\).\nDone here.", "\\frac{1}{2}"),
        ("<answer>\n7\n</answer>", "7"),
        ("Answer:\n```\n7\n```", "7"),
        ("Answer: <7>", "7"),
        ("Answer: 7\r\nConfidence: 1\r\n", "7"),
        ("First 3.\nTherefore, x = 7.", "Therefore, x = 7."),
        ("7", "7"),
        ("<think>So far, Answer: 7", ""),
        ("First we find 3.\nAdding 4 gives 7, and then", ""),
        ("", ""),
    ],
)
def test_one_final_answer_is_taken(reply, answer):
    assert final_answer(reply) == answer


CHANCE = {"prompt": "What is the probability?", "format": "numeric"}
ROUNDED = {**CHANCE, "answer": {"type": "number", "value": "0.33", "decimals": 2}}
CITIES = {"choices": ["Oslo", "Rome", "New Rome", "Lima"]}
FIGURES = {"choices": ["5", "15", "-5", "0.5"]}
JSON = {"format": "structured_json"}
CASES = [
    (
        "5",
        {},
        ["5", "5.0", "$5", "x = 5", "2 + 3 = 5", "5 apples.", "five", "10/2", "5 (2 + 3)", "5%"],
        ["15", "-5", "0.5", "5.5", "5 or 6", "4, 5", "5 (or 6)", "not 5", "more than 5", "5^2"],
    ),
    ("5", {}, ["5, because 2 + 3", "So, it is 5."], ["x = 4, x = 5", "5-6", "5 million", "5/0"]),
    ("-1234", {}, ["-1,234", "\u22121234", "-$1{,}234"], ["1234", "-1,2,34", "-1.234"]),
    ("0.25", CHANCE, ["25%", "1/4", "\\dfrac{1}{4}", ".25", "2.5e-1"], ["25", "0.251", "0.25%"]),
    ("0.33", ROUNDED, ["1/3", "0.333", "0.325", "1/3 \u2248 0.33"], ["0.3", "0.335"]),
    (
        "No",
        {},
        ["no", "No.", "False", "No, not all are.", "It is false", "No, it is not true."],
        [
            "not",
            "Yes",
            "Yes or no",
            "No, or yes",
            "No. Yes.",
            "No one knows",
            "not false",
            "no/yes",
        ],
    ),
    (
        "Rome",
        CITIES,
        ["B", "b", "(B)", "B) Rome", "Option B", "rome", "It is B", "B. It is in Italy"],
        ["A", "B or C", "B, C", "B) Oslo", "B) C)", "New Rome", "Rome or Lima", "not B", "E"],
    ),
    ("New Rome", CITIES, ["C) New Rome", "It is New Rome."], ["Rome", "Rome, New Rome"]),
    ("5", FIGURES, ["A", "5", "A) 5", "5 boxes"], ["15", "-5", "A) 15", "5, 15", "A) 44"]),
    ("The Hague", {}, ["the hague.", '"Hague"'], ["Hague or Delft", "not The Hague"]),
    ('{"a": [1, 2], "b": 1}', JSON, ['{"b": 1.0, "a": [1,2]}'], ['{"a": [2, 1], "b": 1}', "{"]),
]


@pytest.mark.parametrize(("reference", "fields", "right", "wrong"), CASES)
def test_answers_match_by_type(reference, fields, right, wrong):
    asked = task(reference, **fields)
    assert [answer for answer in right + wrong if matches(asked, answer)] == right


def test_a_sentence_may_name_one_person_and_no_more():
    tasks = generate(3, 60, families=["relational", "constraint"])
    named = [each for each in tasks if each.answer.type == "text"]
    assert named
    for each in named:
        name = each.reference_answer
        people = {word.strip(".,?:") for word in each.prompt.split() if word.istitle()}
        assert matches(each, name.lower()) and matches(each, f"The one is {name}.")
        assert not matches(each, f"It is not {name}") and not matches(each, ", ".join(people))


def test_a_long_reference_is_left_to_a_judge():
    reference = "The cache is never cleared when the file on disk changes"
    assert matches(task(reference), reference) is True
    assert matches(task(reference), "A stale cache") is None


PIECES = ["1", "2", "12", "yes", "no", "A", "B", "Oslo", "Rome", " or ", ", ", "=", ".", "(", "\n"]
PIECES += ["Answer: ", "\\boxed{", "}", " ", "/", "-", "e9", "%", "**", "0", "Confidence: "]
RIVALS = [
    [task(value) for value in ("1", "2", "12")],
    [task(value) for value in ("yes", "no")],
    [task(value, **CITIES) for value in CITIES["choices"]],
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text())
def test_no_reply_is_right_for_two_references(reply):
    answer = final_answer(reply)
    for rivals in RIVALS:
        assert sum(matches(each, answer) for each in rivals) <= 1
    assert 0 <= (stated_confidence(reply) or 0) <= 1


@pytest.mark.parametrize(
    ("reply", "confidence"),
    [
        ("Confidence: 85%", 0.85),
        ("**Confidence**: 0.7", 0.7),
        ("confidence: 85", 0.85),
        ("Confidence: 9/10", 0.9),
        ("Confidence: 1%", 0.01),
        ("Confidence: <85>%", 0.85),
        ("Confidence: 0,85", 0.85),
        ("Confidence: 250%", None),
        ("Confidence: 1000", None),
        ("Confidence: high", None),
        ("<think>Confidence: 10%</think>Answer: 4", None),
    ],
)
def test_confidence_is_the_models_own(reply, confidence):
    assert stated_confidence(reply) == confidence


def test_calls_are_found_as_models_write_them():
    call, text = {"name": "f", "arguments": {"x": 1}}, '{"name": "f", "arguments": {"x": 1}}'
    for reply in (f"Call: {text}", f"**Call:**\n```json\n{text}\n```", f"<tool_call>{text}", text):
        assert tool_calls(reply) == [call]
    assert tool_calls(f"Call: {text}\nResult: 3\nAnswer: 3") == [call]
    assert tool_calls("Call: f(x=1)") == [None]
    assert tool_calls("Call: none\nAnswer: 3") == tool_calls(f"<think>Call: {text}</think>") == []
