"""Reads an answer as one value of its task's type, and compares that with the reference."""

import json
import math
import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from evalkit.benchmarks.reasoning import levelled_answers
from evalkit.benchmarks.reasoning.extraction import abstains, json_objects, second_thoughts
from evalkit.benchmarks.reasoning.record import LETTERS, ReasoningTask

_LONGEST = 1000  # characters of a typed answer
_MOST_WORDS = 8  # of a reference that an answer can be expected to repeat
_TRUTHS = {"yes": "true", "true": "true", "no": "false", "false": "false"}
_NUMBER = re.compile(
    r"(?<![\w.])-?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d\d?)?(?!\d)"
    r"(?:/0*[1-9]\d*)?",
    re.ASCII,
)
_TOKEN = re.compile(rf"(?:{_NUMBER.pattern})%?|[A-Za-z]{{2,}}|\b[A-H]\b", re.ASCII)
_LETTER = re.compile(r"(?i:(?:option|choice)\s)?[(\[]?([A-Za-z])(?:[)\].:]+|\s-|$)\s*(.*)", re.S)

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SPELLINGS = (
    (r"\{,\}", ","),
    (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\\[,!]|\\(?=[%$])|\\[()]|[$\u00a3\u20ac]|\\pmod\{\d+\}", ""),
    (r"[\u2010\u2011\u2212]|\u2013(?! [^\W\d])", "-"),
    (r"(?<=\d)[\u2009\u202f\u00a0](?=\d{3}\b)", ","),
    (r"(^|[=\u2248] ?|\bis )- ?(?:\((?=[\d./]+\)))?(?=\d)", r"\1-"),
    (r" ?/ ?", "/"),
    (r"(?<=m)(?:[\u00b2\u00b3]|\^[23]\b)|\^\{?\\circ\}?", ""),  # of a unit
)
_BOUND = re.compile(
    r"\b(?:than|at least|at most|between|negative|minus)\b"
    r"|\\(?:pm|ne|neq|le|leq|ge|geq)\b|[<>!\u00b1\u2260\u2264\u2265]"
)
# These may stand in the working. In a result, its digits are not its value.
_UNWORKED = re.compile(
    r"\b(?:hundred|thousand|million|billion|sqrt|pi)\b|frac\{|\w\(-?\d|\d[xy]\b"
    r"|[\^\u00b2\u00b3\u03c0\u221a]"
)
_CHANCE = re.compile(r"probabilit|\bchance\b", re.IGNORECASE)
_IN_PERCENT = re.compile(r"\b(?:in|as a|what) percent|percent(?:age)? (?:chance|probab)", re.I)

_ALTERNATIVE = re.compile(r"\b(?:or|either|maybe|possibly|alternatively)\b", re.IGNORECASE)
_ASIDE = re.compile(
    r",?\s(?:because|since|rounded to|to \d+ decimals?)\b|,\s(?-i:not|who|which)\b|\s\("
    r"|(?:\.\s+|\s?\u2014\s?|\s\u2013\s)(?=[^\W\d])",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"^if\b|\b(?:not|never|neither|except|cannot|but|is (?:wrong|incorrect))\b|n['\u2019]t\b",
    re.IGNORECASE,
)


def is_graded_by_calls(task: ReasoningTask) -> bool:
    """Such a task has no data for its tools, so only the choice of tools can be graded."""
    is_typed = task.answer and task.answer.type != "text"
    return task.format == "tool_calls" and not task.specification and not is_typed


def is_open(task: ReasoningTask) -> bool:
    """Whether it takes a judge to tell that an answer is right."""
    if is_graded_by_calls(task):
        return False
    if not task.answer or task.format == "code":
        return True
    if task.format == "structured_json":
        return _json(task.answer.value) is None
    return not task.specification and len(task.answer.value.split()) > _MOST_WORDS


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
        # A generated task asks for one object, which a full stop or a remark may follow.
        objects = list(json_objects(answer)) if task.level and answer.startswith("{") else []
        return _json(json.dumps(objects[0]) if len(objects) == 1 else answer)
    if len(answer) > _LONGEST:
        return None
    if task.level and task.specification and not task.choices:
        return _levelled(task, answer)
    return _single(task, answer)


def _levelled(task: ReasoningTask, answer: str) -> str | None:
    """The task's family says what form the answer has."""
    from evalkit.benchmarks.reasoning.families.levelled import LEVELLED
    from evalkit.benchmarks.reasoning.families.levelled.base import UNDETERMINED, listed

    family, plain = LEVELLED[task.family], levelled_answers.without_markup(answer)
    if family.form == "number":
        number = levelled_answers.fraction_alone(plain) if family.is_exact else answer
        return _single(task, levelled_answers.without_echo(number))
    doubts = second_thoughts(plain)
    if re.search(r"\d|determined", doubts) or set(family.words) & set(re.findall(r"\w+", doubts)):
        return None
    if family.form == "number_if_determined":
        if levelled_answers.says_undetermined(plain):
            return UNDETERMINED
        return None if (value := _number_in(answer, task.prompt)) is None else str(value)
    if family.form == "set":
        plain = levelled_answers.without_opposites(plain)
    elif family.form == "arguments":
        plain = levelled_answers.arguments_in(plain)
    claim = _claim_of(levelled_answers.bare_list(levelled_answers.without_echo(plain)))
    if family.form == "calls":
        return levelled_answers.calls_in(claim, family.words)
    if family.form == "words":
        return listed(levelled_answers.words_in(claim, family.words)) or None
    return listed(levelled_answers.numbers_in(claim, ordered=family.form != "set")) or None


def _single(task: ReasoningTask, answer: str) -> str | None:
    assert task.answer
    if task.answer.type == "number":  # "0.4, or 40%" says one thing twice
        ways = {_typed(task, way) for way in re.split(r",? \(?or ", answer)}
        if len(ways) == 1 and None not in ways and not second_thoughts(answer):
            return ways.pop()
    value = _typed(task, answer)
    rivals = {_typed(task, token) for token in _TOKEN.findall(second_thoughts(answer))}
    if value is not None and rivals <= {None, value}:
        return value
    return _normal(answer) if task.answer.type == "text" else None


def _typed(task: ReasoningTask, answer: str) -> str | None:
    assert task.answer
    match task.answer.type:
        case "boolean":
            return _truth(answer)
        case "choice":
            return _choice(answer, task.choices)
        case "number":
            number = _number_in(answer, task.prompt)
            return None if number is None else _rounded(number, task.answer.decimals)
    return _name(answer, task)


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


def _truth(answer: str) -> str | None:
    parts = re.split(r"[,.;:(/\n\u2013\u2014]|\s-", answer.lower())
    clauses = [re.findall(r"[a-z']+", part) for part in parts]
    clauses = [words for words in clauses if words and words not in (["therefore"], ["so"])]
    if not clauses or not (first := re.findall(r"[a-z']+", _claim_of(" ".join(clauses[0])))):
        return None
    said = {_TRUTHS[word] for word in first if word in _TRUTHS}
    for words in clauses[1:]:
        if abstains(" ".join(words)):
            return None
        if len(words) == 1 or _ALTERNATIVE.match(words[0]):
            said |= {_TRUTHS[word] for word in words if word in _TRUTHS}
    # "No one can tell" starts with the word, and says something else.
    return said.pop() if len(said) == 1 and first[-1] in _TRUTHS else None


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
        is_figure = _are_numbers(choices) and _NUMBER.match(rest.lstrip("$\\("))
        is_another = (is_figure or _NUMBER.fullmatch(rest)) and not _mentioned(rest, choices)
        is_torn = is_listing or is_another or _mentioned(_claim_of(rest), choices) - {chosen}
        return None if is_torn else chosen
    same = [choice for choice in choices if choice.strip() == answer.strip()] or [
        choice for choice in choices if _normal(choice) == _normal(answer)
    ]
    if len(same) == 1:
        return same[0]
    claim = _claim_of(answer)
    if claim and (bracketed := re.search(rf" \(([A-Z]|{_NUMBER.pattern})\)", answer)):
        claim += f", {bracketed[1]}"  # "34 (C)" gives both
    found = re.findall(r"\b[A-Z]\b(?! (?!is\b)[a-z])", claim)
    named = {letters[each] for each in found if each in letters} | _mentioned(claim, choices)
    return named.pop() if len(named) == 1 else None


def _are_numbers(choices: Sequence[str]) -> bool:
    return all(map(_NUMBER.fullmatch, choices))


def _mentioned(claim: str, choices: Sequence[str]) -> set[str]:
    if _are_numbers(choices):
        numbers = {_number_in(found) for found in _NUMBER.findall(claim)}
        return {choice for choice in choices if _number_in(choice) in numbers}
    by_text = {_normal(choice): choice for choice in choices}
    longest_first = "|".join(map(re.escape, sorted(by_text, key=len, reverse=True)))
    return {
        by_text[each] for each in re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", _normal(claim))
    }


def _name(answer: str, task: ReasoningTask) -> str | None:
    """In a generated puzzle, the one of its people whom a sentence names."""
    from evalkit.benchmarks.reasoning.families import puzzle_of

    if not task.specification:
        return None
    named = set(puzzle_of(task).candidates()) & set(re.findall(r"\w+", _claim_of(answer)))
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


def _number_in(answer: str, question: str = "") -> Fraction | None:
    """The one number given, in digits, words or LaTeX. None if there is none, or several."""
    for pattern, plain in _SPELLINGS:
        answer = re.sub(pattern, plain, answer)
    text = _claim_of(_without_echo(answer.replace("**", ""), question)).lower()
    *working, result = re.split(r"=|[\u2248\u2261]|\\approx|\\equiv", text)
    if _BOUND.search(text) or _UNWORKED.search(result):
        return None
    if any(re.search(r"[,;](?!\d{3})|\band\b", step) for step in working[1:]):  # x = 2, x = 3
        return None
    numbers = {
        Fraction(top.replace(",", "")) / int(bottom or 1)
        for top, _, bottom in (found.partition("/") for found in _NUMBER.findall(result))
    }
    if (word := result.strip(" .\"'`")) in _SMALL:
        return Fraction(_SMALL.index(word))
    if len(numbers) != 1:
        return None
    is_share = _CHANCE.search(question) and not _IN_PERCENT.search(question)
    return numbers.pop() / (100 if is_share and re.search("%|percent", result) else 1)


def _rounded(number: Fraction, decimals: int | None) -> str:
    if decimals is not None:
        size = Fraction(math.floor(abs(number) * 10**decimals + Fraction(1, 2)), 10**decimals)
        number = size if number >= 0 else -size
    return str(number)


def _without_echo(answer: str, question: str) -> str:
    """The question's own numbers, and its "red or green", are no second answer when restated."""
    for phrase in re.findall(r"\b[^\W\d]+ or [^\W\d]+\b", question):
        answer = re.sub(rf"(?<!\d )\b{phrase}\b", "it", answer)
    said = re.match(r"(the (?:(?!\. ).)*?) is (?=(?:about |approximately )?-?\.?\d)", answer, re.I)
    given = set(re.findall(r"\d+", question))
    if said and _claim_of(said[1]) and set(re.findall(r"\d+", said[1])) <= given:
        return answer[said.end() :]
    return answer


def _claim_of(answer: str) -> str:
    """What an answer commits to, without the reasons after it. Empty if it hedges or denies."""
    claim, *rest = _ASIDE.split(answer.replace("**", ""), maxsplit=1)
    offers_more = _ALTERNATIVE.search(claim) or _ALTERNATIVE.match("".join(rest))
    return "" if offers_more or _DENIAL.search(claim) else claim
