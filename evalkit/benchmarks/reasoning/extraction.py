"""What a reply says: its one final answer, its confidence, or the tools that it calls.

Nothing here sees the reference, so a reply gains nothing by listing answers: one is taken.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from evalkit.replies import fenced_blocks, split_thinking

_LABEL = re.compile(
    r"(?:(?:^[^\w\n]*+(?:\d\. [*_]*+)?|(?<=[.!] )[*_]*+|^_++)"
    r"(?:so )?(?:my |the )?(?:correct(?:ed)? |revised |updated )?|\bfinal )"
    r"answer[*_ ]*+(?:[:\uff1a]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_TAGGED = re.compile(r"<answer>((?:(?!<answer>).)*?)</answer>", re.IGNORECASE | re.DOTALL)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")
_STATED = re.compile(r"(?<!if the )\b(?:answer|correct (?:option|choice)) is\b:?", re.IGNORECASE)
_CORRECTED = re.compile(
    r"(?<!if )(?<!thinks )(?<!says )\b(?:the|my) (?:(?:correct|right|final|actual) )?"
    r"answer (?:is|should be)\b:?"
    r"(?! (?:indeed |still )?(?:not|correct|right|unchanged|the same|fine)\b)",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"(?:therefore|thus|hence|so)\b.*\.|.* is \*\*[^*]+\*\*\.|\S+", re.I)
_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}")
_SPELLINGS = (
    (_TEXT_COMMAND.pattern, r"\1"),
    # "Let me check the final answer:" is followed by a check, and not by the answer.
    (r"(?i)\b(?:check|verify|confirm)(?:ing)? (?:the|my|our) final answer:\s*\n", "check:\n"),
    (r"<br ?/?>|<\|\w+\|>", "\n"),
    (r"(?i)\bconfidence in (?:the|my|this) (?:final )?answer", "Confidence"),
    (r"(?i)\bwith (\d{1,3}%) confidence\b(?! [a-z])", r"Confidence: \1"),
    (r"(?i)(\bconfidence[*_ ]*+:[*_ ]*+)\r?\n\s*+(?=[*_]*+\d)", r"\1"),
)
_CONFIDENCE = re.compile(
    r"(?:[,;] )?[(*_]{0,3}\bconfidence(?: level| score)?[*_ ]*+(?:[:=]|is\b)[*_ ~<$\u2248]*+"
    r"(?:about |approximately |around |(?:very )?(?:high|medium|low) \(|\\\()?"
    r"(?P<number>\d{1,3}(?:[.,]\d{1,9})?|\.\d{1,9})(?!\d)[>*]{0,2}"
    r"(?: ?(?P<percent>\\?%|percent)| ?(?:/|out of) ?(?P<scale>[1-9]\d{0,2}))?[)*_.]*",
    re.IGNORECASE,
)
_CONFIDENCE_LINE = re.compile(r"^[ \t>#*_-]*+confidence[*_ ]*+:.*", re.IGNORECASE | re.MULTILINE)
_ABSTAINS = re.compile(
    r"\W*i (?:do not|don['\u2019]?t) know"
    r"(?:\W*|(?:[.,;:]| \(| because| since)(?!.*\bbut\b).{0,100})",
    re.IGNORECASE,
)
_DOUBT = re.compile(
    r"\b(?:actually|wait|correction|oops|maybe|perhaps|possibly|alternatively"
    r"|(?:could|might|may)(?: also)? be)\b",
    re.IGNORECASE,
)
_CALL = re.compile(
    r"(?:^[ \t>*_-]*+call[*_ ]*+:[*_]*+|<tool_call>)\s*+`*+(?:json)?\s*+", re.I | re.M
)
_MOST_CALLS = 8  # in one reply
_MOST_BRACKETS = 100
_MOST_WORDS = 5  # of a line that is taken before a box below it
_ITEM = re.compile(r"\$\$.*?\$\$|\\\[.*?\\\]|\\\(\s*\n.*?\\\)|(?:[-*] [^\n]*\n?){2,}", re.DOTALL)
_LIST_LINES = re.compile(
    r"(?:\d+[.)] .*\n?){2,}"  # numbered
    r"|(?:(?:[A-Za-z]+ ?\d*|\d+) ?(?:[:=\u2192]|->) ?(?:[a-z]+ )?\w+[,;. ]*+(?:\n|\Z)){3,}"  # named
    r"|(?:.*, *\n)+.+"  # wrapped
)


def final_answer(reply: str, *, long: bool = False, lists: bool = False) -> str:
    """The last answer given outside the thinking, or "".

    It is one line, unless it is `long`, or `lists` allows a list to run over several.
    """
    said = split_thinking(reply)[1]
    text = without_confidence(said if long else _respelt(said))
    if (tagged := _TAGGED.findall(text)) and not _LABEL.search(_TAGGED.split(text)[-1]):
        return _plain(tagged[-1])
    if after := _after_last(_LABEL, text):
        if lists and (items := _LIST_LINES.match(after)) and not second_thoughts(after):
            return _plain(items[0])
        return _plain(after if long else _as_corrected(after))
    if long:
        return _plain(text)
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    for line in reversed(lines):
        if boxes := _BOXED.findall(line):
            return _plain(boxes[0] if len(set(boxes)) == 1 else line)
    if after := _after_last(_STATED, text):
        return _plain(_first_item(after))
    # A reply that breaks off in its working must not be credited with its last number.
    is_whole = len(lines) == 1 or (lines and _CONCLUDES.fullmatch(lines[-1]))
    return _plain(lines[-1]) if is_whole else ""


def without_confidence(text: str) -> str:
    return _CONFIDENCE.sub("", _CONFIDENCE_LINE.sub("", text)).strip()


def stated_confidence(reply: str) -> float | None:
    """From 0 to 1. A bare number above 1 is a percentage."""
    if not (found := list(_CONFIDENCE.finditer(_respelt(split_thinking(reply)[1])))):
        return None
    number, last = float(found[-1]["number"].replace(",", ".")), found[-1]
    scale = float(last["scale"] or (100 if last["percent"] or number > 1 else 1))
    return number / scale if number <= scale else None


def abstains(answer: str) -> bool:
    return bool(_ABSTAINS.fullmatch(answer))


def second_thoughts(text: str) -> str:
    """What follows the first word of doubt."""
    return "".join(_DOUBT.split(text, maxsplit=1)[1:])


def tool_calls(reply: str) -> list[Any]:
    """The JSON after each "Call:", or None where that is no JSON.

    What follows a call was written before its result was known, so an answer there is a guess.
    """
    text = split_thinking(reply)[1]
    calls = [_json_at(text, marker.end()) for marker in list(_CALL.finditer(text))[:_MOST_CALLS]]
    if not any(calls) and _LABEL.search(text):  # such as "Call: none", and then an answer
        return []
    calls = calls or [each for each in json_objects(text) if _is_call(each)][:_MOST_CALLS]
    return list(map(_fit_to_save, calls))


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost ones, wherever they stand."""
    end = 0
    for start in list(re.finditer(r'\{\s*"', text))[:200]:
        if start.start() >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield value


def _is_call(value: dict[str, Any]) -> bool:
    return value.keys() == {"name", "arguments"}


def _fit_to_save(call: Any) -> Any:
    """Python reads NaN, and nesting without end, which a file of results could not hold."""
    try:
        text = json.dumps(call, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    return call if text.count("[") + text.count("{") <= _MOST_BRACKETS else None


def _json_at(text: str, start: int) -> Any:
    try:
        return json.JSONDecoder().raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        return None


def _respelt(text: str) -> str:
    for pattern, plain in _SPELLINGS:
        text = re.sub(pattern, plain, text)
    return text


def _as_corrected(after: str) -> str:
    """From what follows a label: its first item, unless the reply goes on to take that back."""
    first, rest = _first_item(after), after.partition("\n")[2]
    later = second_thoughts(after)
    if corrected := _after_last(_CORRECTED, later):
        return _first_item(corrected)
    # Under a heading, a sentence may lead up to the box.
    leads_up = first.rstrip("* \r").endswith(":") or len(first.split()) > _MOST_WORDS
    boxes = _BOXED.findall(rest if leads_up and not _BOXED.search(first) else later)
    if len(set(boxes)) == 1:
        return str(boxes[0])
    return f"{first} {rest.splitlines()[0]}" if rest.startswith("or ") else first


def _after_last(marker: re.Pattern[str], text: str) -> str:
    """In a fenced block, "answer:" is code, and only "Answer:" is a label."""
    ends = [
        found.end()
        for found in marker.finditer(text)
        if "answer" not in found[0] or text.count("```", 0, found.start()) % 2 == 0
    ]
    return re.sub(r"^[*_]+(?=\s|$)", "", text[ends[-1] :]).strip() if ends else ""


def _first_item(text: str) -> str:
    """A line, or the whole of a fenced block, a display formula or a list that starts there."""
    if text.startswith("```") and (blocks := fenced_blocks(text)):
        return blocks[0].text
    whole = _ITEM.match(text)
    return whole[0] if whole else text.partition("\n")[0]


def _plain(answer: str) -> str:
    """Without the marks of Markdown and LaTeX that wrap it."""
    answer = _BOXED.sub(r"\1", answer)
    answer = _TEXT_COMMAND.sub(r"\1", answer).strip()
    if answer.startswith("```") and len(blocks := fenced_blocks(answer)) == 1:
        return blocks[0].text
    answer = re.sub(r"^<([^<>]+)>$", r"\1", answer)  # as the prompt's placeholder was
    for _ in range(3):
        wrapped = re.fullmatch(r"(\*\*|__?|`|\$\$?)(.+)\1\.?|\\[(\[](.+)\\[)\]]\.?", answer, re.S)
        answer = (wrapped[2] or wrapped[3]).strip() if wrapped else answer
    return answer.strip("*").strip() if answer.count("**") == 1 else answer
