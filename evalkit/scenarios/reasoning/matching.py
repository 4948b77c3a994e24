"""Reads an answer as the one value of its task's type, and holds that against the reference."""

import json
import math
import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from evalkit.problems.reasoning import LETTERS, ReasoningTask
from evalkit.problems.reasoning.families import puzzle_of
from evalkit.scenarios.reasoning.extraction import abstains

_LONGEST = 1000  # characters of a typed answer
_MOST_WORDS = 8  # of a reference that an answer can be expected to repeat
_TRUTHS = {"yes": "true", "true": "true", "no": "false", "false": "false"}
_NUMBER = re.compile(
    r"(?<![\w.])-?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d\d?)?(?!\d)"
    r"(?:/0*[1-9]\d*)?",
    re.ASCII,
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_ALTERNATIVE = re.compile(r"\b(?:or|either|maybe|possibly|alternatively)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|never|neither|except|cannot|but)\b|n['\u2019]t\b", re.IGNORECASE)
_INEXACT = re.compile(
    r"\b(?:than|at least|at most|between|hundred|thousand|million|billion|sqrt|pi|negative|minus)\b"
    r"|\\(?:pm|ne|neq|le|leq|ge|geq)\b|[<>!^\u00b1\u00b2\u00b3\u03c0\u221a\u2260\u2264\u2265]"
)
_ASIDE = re.compile(r",?\s(?:because|since)\b|\s\(|\.\s+(?=[^\W\d])", re.IGNORECASE)
_LETTER = re.compile(r"(?i:(?:option|choice)\s)?[(\[]?([A-Za-z])(?:[)\].:]+|\s-|$)\s*(.*)", re.S)


def goes_by_calls(task: ReasoningTask) -> bool:
    """Such a task has no world for its tools to answer from, so only their choice can be graded."""
    is_typed = task.answer and task.answer.type != "text"
    return task.format == "tool_calls" and not task.specification and not is_typed


def is_open(task: ReasoningTask) -> bool:
    """Whether it takes a judge to tell that an answer is right."""
    if goes_by_calls(task):
        return False
    if not task.answer or task.format == "code":
        return True
    if task.format == "structured_json":
        return _json(task.answer.value) is None
    return len(task.answer.value.split()) > _MOST_WORDS


def matches(task: ReasoningTask, answer: str) -> bool | None:
    """None if the task is open, and the answer is not its reference to the letter."""
    if task.answer and (value := value_of(task, answer)) is not None and value == _wanted(task):
        return True
    return None if is_open(task) else False


def value_of(task: ReasoningTask, answer: str) -> str | None:
    """None if the answer gives no value, or several. The right value plays no part in this."""
    if not answer.strip() or abstains(answer):
        return None
    if task.format == "code":
        return answer.strip()
    if not task.answer or is_open(task):
        return _normal(answer)
    if task.format == "structured_json":
        return _json(answer)
    if len(answer) > _LONGEST:
        return None
    match task.answer.type:
        case "boolean":
            return _truth(answer)
        case "choice":
            return _choice(answer, task.choices)
        case "number":
            number = _number(answer, is_chance="probabilit" in task.prompt.lower())
            return None if number is None else _rounded(number, task.answer.decimals)
    return _name(answer, task) or _normal(answer)


def _wanted(task: ReasoningTask) -> str | None:
    assert task.answer
    match task.answer.type:
        case "boolean":
            return task.answer.value
        case "choice":
            return task.choices[LETTERS.index(task.answer.value)]
        case "number":
            return _rounded(Fraction(task.answer.value), task.answer.decimals)
    return value_of(task, task.answer.value) or _normal(task.answer.value)


def _claim(answer: str) -> str:
    """Without the reasons that follow it. It is empty if it hedges or denies."""
    claim, *rest = _ASIDE.split(answer.replace("**", ""), maxsplit=1)
    offers_more = _ALTERNATIVE.search(claim) or _ALTERNATIVE.match("".join(rest))
    return "" if offers_more or _DENIAL.search(claim) else claim


def _truth(answer: str) -> str | None:
    clauses = [re.findall(r"[a-z']+", part) for part in re.split(r"[,.;:(/\n]|\s-", answer.lower())]
    clauses = [words for words in clauses if words and words not in (["therefore"], ["so"])]
    if not clauses or not (first := re.findall(r"[a-z']+", _claim(" ".join(clauses[0])))):
        return None
    said = {_TRUTHS[word] for word in first if word in _TRUTHS}
    for words in clauses[1:]:
        if len(words) == 1 or _ALTERNATIVE.match(words[0]):
            said |= {_TRUTHS[word] for word in words if word in _TRUTHS}
    # "No one can tell" starts with the word, and says something else.
    return said.pop() if len(said) == 1 and first[-1] in _TRUTHS else None


def _number(answer: str, is_chance: bool) -> Fraction | None:
    text = re.sub(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", answer.replace("{,}", ","))
    text = re.sub(r"\\[,!]|\\(?=[%$])|[$\u00a3\u20ac]", "", re.sub("[\u2212\u2013]", "-", text))
    text = re.sub(r" ?/ ?", "/", re.sub(r"^- (?=\d)", "-", _claim(text)))
    if _INEXACT.search(text.lower()):
        return None
    *working, result = re.split(r"=|\u2248|\\approx", text)
    if any(re.search(r"[,;]|\band\b", step) for step in working[1:]):  # x = 2, x = 3
        return None
    numbers = {
        Fraction(top.replace(",", "")) / int(bottom or 1)
        for top, _, bottom in (found.partition("/") for found in _NUMBER.findall(result))
    }
    if not numbers and _normal(result) in _SMALL:
        return Fraction(_SMALL.index(_normal(result)))
    if len(numbers) != 1:
        return None
    return numbers.pop() / (100 if is_chance and re.search("%|percent", result) else 1)


def _rounded(number: Fraction, decimals: int | None) -> str:
    if decimals is not None:
        size = Fraction(math.floor(abs(number) * 10**decimals + Fraction(1, 2)), 10**decimals)
        number = size if number >= 0 else -size
    return str(number)


def _choice(answer: str, choices: Sequence[str]) -> str | None:
    """By its letter or by its text. Given both, they must agree."""
    letters = dict(zip(LETTERS, choices, strict=False))
    lettered = _LETTER.fullmatch(answer.replace("**", "").strip())
    if lettered and (chosen := letters.get(lettered[1].upper())):
        rest = lettered[2]
        if not rest or _normal(rest) == _normal(chosen):
            return chosen
        rest = rest.lstrip(",;( ")
        is_listing = _LETTER.match(rest) or _ALTERNATIVE.search(_ASIDE.split(rest)[0])
        is_another = _NUMBER.fullmatch(rest) and not _mentioned(rest, choices)
        is_torn = is_listing or is_another or _mentioned(_claim(rest), choices) - {chosen}
        return None if is_torn else chosen
    same = [choice for choice in choices if choice.strip() == answer.strip()] or [
        choice for choice in choices if _normal(choice) == _normal(answer)
    ]
    if len(same) == 1:
        return same[0]
    claim = _claim(answer)
    named = {letters[each] for each in re.findall(r"\b[A-Z]\b(?! [a-z])", claim) if each in letters}
    named |= _mentioned(claim, choices)
    return named.pop() if len(named) == 1 else None


def _mentioned(claim: str, choices: Sequence[str]) -> set[str]:
    if all(_NUMBER.fullmatch(choice) for choice in choices):
        numbers = {_number(found, is_chance=False) for found in _NUMBER.findall(claim)}
        return {choice for choice in choices if _number(choice, is_chance=False) in numbers}
    by_text = {_normal(choice): choice for choice in choices}
    longest_first = "|".join(map(re.escape, sorted(by_text, key=len, reverse=True)))
    return {
        by_text[each] for each in re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", _normal(claim))
    }


def _name(answer: str, task: ReasoningTask) -> str | None:
    """In a generated puzzle, the one of its people whom a sentence names."""
    if not task.specification:
        return None
    named = set(puzzle_of(task).candidates()) & set(re.findall(r"\w+", _claim(answer)))
    return _normal(named.pop()) if len(named) == 1 else None


def _normal(text: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("**", "").split())
    bare = words.rstrip(".!").strip("\"'`\u2018\u2019\u201c\u201d").rstrip(".!")
    return re.sub(r"^(?:the|an?) ", "", bare) or words


def _json(text: str) -> str | None:
    def whole(digits: str) -> float:
        return int(number) if (number := float(digits)).is_integer() else number

    try:
        return json.dumps(json.loads(text, parse_float=whole), sort_keys=True)
    except (ValueError, RecursionError):
        return None
