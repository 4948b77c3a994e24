"""Reads the answers of tasks with a level: lists, sets, exact fractions and "undetermined"."""

import re
from collections.abc import Sequence

_MARKUP = (
    (r"\\(?:text|textbf|texttt|mathrm|mathbf|operatorname)\{([^{}]*)\}", r"\1"),
    (r"\\(?:to|rightarrow|mapsto|leftrightarrow)\b|[-=]>|[\u21a6\u2194]", "\u2192"),
    (r"(?<=\d)(?:\{,\}|\\,|[\u2009\u202f])(?=\d{3}\b)", ""),
    (r"\\(?:left|right|big|quad|qquad)\b|\\[,;: ]|~", " "),
    (r"\\[()\[\]]|\\(?=[{}%])|[*`$]", ""),
    (r"_\{?(\d+)\}?", r"\1"),
    (r"\u2212", "-"),
)
# The question's own numbers, when an answer says them again.
_ECHO = re.compile(
    r"(?<!all )\b(?:among|of) (?:the )?(?:lamps|clubs) \d+ ?(?:to|through|[-\u2013]) ?\d+"
    r"|\A(?:lamps|clubs) \d+ ?(?:to|through|[-\u2013]) ?\d+:"
    r"|\bafter (?:step|visit) \d+|\btowns 1, 2,? (?:and )?3\b(?= [a-z]+ )"
    r"|(?<=\d) (?:for|at) step \d+\W*\Z|\Ax\(\d+\) is\b",
    re.IGNORECASE,
)
# What is said of the items that were not asked for: lamps that are off, and so on.
_OPPOSITES = (
    r"(?:(?<=on)|(?<=lit))(?:[,;]| and) [^;]*\b(?:off|are not)\b.*",
    r"(?:[,;|]| and| but) ?(?:off|outside|not in|(?:the )?tailor)\b.*",
    r"\A(?:off|outside|(?:the )?tailor)\b[^;.|]*[;.|]?",
    r"(?:\A|;) ?(?:lamps? )?(?:[\d, ]|and)++(?:are |is )?off\b",
)
# What surrounds the items of a list, and is none of them.
_FRAMES = (
    r"\A\w+\([\d, ]*\) ?(?:==?|returns\b|\u2192)",  # mix(4, 5) returns
    r"\A(?:.*\breturn\b|encode\(s\) ?=)",
    r"\A[^\u2192]*,[^\u2192]*\u2192(?!.*\u2192)",  # what was asked, and one arrow
    r" \((?![^()]*\bor\b)[^()]*\)(?=(?:[,;]|,? and) (?:\d|step \d|\w+ \())",  # 26 (Fe), 20 (Ca)
    r"(?<=\d) is (?:wrong|incorrect)(?=\D+step)",
)
# "town 1 is", "2: ", "for step 12": what names an item, and is not its value.
_LABELS = (
    r"^\s*[-\u2022] +",
    r"\b(?:town|(?:end of|on) day) \d+",
    r"(?<=\d)\D*\bstep[ -]\d+(?=\D+\d)",
    r"(?<!\w)(?<!step )\d+ ?[:=] ?(?=(?:island )?\d)",
    r"(?<=\d)L\b|\bL(?=\d)",  # litres, and lamps
)
# A sentence that only adds items to a list, as in "2, 3. Also lamp 11."
_ADDITION = re.compile(
    r"(?:[.!]\s+| \()(?:and also|also|and|plus|as well as|then)[,:]? "
    r"((?:lamps? |clubs? )?\w+(?:(?:,? and|,) \w+)*+)(?: too| as well)?[.)]*\Z",
    re.IGNORECASE,
)
_NAMED = re.compile(r"\b([A-Ea-e]|[A-Z]+\d+) ?[:=] ?(?:locker )?(\d+)")
_REPEATED = re.compile(r"\b([a-z]+) \(?(?:[x\u00d7] ?(\d\d?)\b|twice|(\d\d?) times)\)?")
_GROUPED = re.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!,?\d)")
_FRACTION = re.compile(r"(\d+) ?/ ?([1-9]\d*)|frac\{(\d+)\}\{([1-9]\d*)\}")
_DECIMAL = re.compile(
    r"(?:[ ,(=\u2248]|\\approx|or|about|approximately|i\.e\.)*+"
    r"(\d*\.\d+|\d+(?= ?%))(?: ?(%))?\.*\)?"
)
_UNDETERMINED = re.compile(
    r"\W*(?:(?:it|this|the value(?: of \w+)?|x\d+):? )?(?:is )?"
    r"(?:can(?:not|['\u2019]t| not) be (?:uniquely )?determined|un(?:der)?determined|indeterminate"
    r"|not (?:uniquely )?determin(?:ed|able)|not unique|no unique (?:value|solution)|unanswerable"
    r"|(?:there is )?(?:not enough|insufficient) information)\b"
    r"(?!.*\b(?:or|but|maybe|probably)\b)",
    re.IGNORECASE,
)


def without_markup(answer: str) -> str:
    for pattern, plain in _MARKUP:
        answer = re.sub(pattern, plain, answer)
    return answer.strip()


def without_echo(answer: str) -> str:
    return _ECHO.sub("", answer).strip()


def without_opposites(answer: str) -> str:
    for clause in _OPPOSITES:
        answer = re.sub(clause, "", answer, flags=re.DOTALL | re.IGNORECASE)
    return answer


def arguments_in(answer: str) -> str:
    """Those of a call, without what it is said to return."""
    return re.sub(r"(\w\([\d, ]+\)) ?(?:==?|returns\b|\u2192) ?\([\d, ]+\)", r"\1", answer)


def says_undetermined(answer: str) -> bool:
    return bool(_UNDETERMINED.match(answer))


def fraction_alone(answer: str) -> str:
    """Without a decimal that only says the fraction again, as in "2/7, or about 0.29"."""
    answer = _ungrouped(answer)
    if not (fraction := _FRACTION.search(answer)):
        return answer
    top, bottom = map(float, filter(None, fraction.groups()))

    def unless_near(found: re.Match[str]) -> str:
        is_near = abs(float(found[1]) / (100 if found[2] else 1) - top / bottom) < 0.01
        return "" if is_near else found[0]

    return _DECIMAL.sub(unless_near, answer).strip()


def bare_list(answer: str) -> str:
    """With arrows as labels or as commas, and with no bracket that would pass for an aside."""
    if re.match(r"1[.)] .*\s2[.)] ", answer, re.DOTALL):  # the items are numbered
        answer = re.sub(r"(?:^|(?<=[,;] ))\d+[.)] ", "", answer, flags=re.MULTILINE)
    answer = _ADDITION.sub(r", \1", answer)
    for frame in _FRAMES:
        answer = re.sub(frame, "", answer, flags=re.DOTALL | re.IGNORECASE).strip()
    answer = answer.replace("\u2192", ":" if re.search(r"[,;\n]", answer) else ",")
    return re.sub(r"^((?:\D|(?<=[A-Za-z])\d+)*) \((?=\d+,)", r"\1 ", answer)


def numbers_in(claim: str, *, ordered: bool) -> list[int]:
    """A comma inside a number groups its thousands only if the items are set apart otherwise."""
    for label in _LABELS:
        claim = re.sub(label, "; ", claim, flags=re.IGNORECASE | re.MULTILINE)
    if not ordered:
        claim = re.sub(r"\b(\d{1,4})(?:[-\u2013]| to | through )(\d{1,4})\b", _spelt_out, claim)
    elif re.search(r"\d(?:, |;| and |\s*\n)", claim):
        claim = _ungrouped(claim)
    if re.search(r"\d\.\d", claim):
        return []
    numbers = list(map(int, re.findall(r"(?<!\w)-?\d+(?!\w)", claim)))
    if not ordered:
        return sorted(set(numbers))
    named = {name.lower(): int(value) for name, value in _NAMED.findall(claim)}
    if len(named) == len(numbers):  # "B = 2, A = 1" is in the order of its names
        return [named[name] for name in sorted(named, key=lambda name: (len(name), name))]
    return numbers


def words_in(claim: str, words: Sequence[str]) -> list[str]:
    """Whom or what it names, in order. In "Chen: Rosa" or "Chen's K4 is Rosa", that is Rosa."""
    initials = {word[0]: word for word in map(str.lower, words)}
    letters = re.findall(r"\w+", claim.lower())
    if len(initials) == len(words) and initials.keys() >= set(letters):  # "R, R, B"
        return [initials[letter] for letter in letters]
    known = rf"\b(?:{'|'.join(words)})\b".lower()
    label = rf"{known}(?:['\u2019]s\b| ?[:=])|\b(?:of|for) {known}"
    claim = _REPEATED.sub(lambda it: f"{it[1]} " * int(it[2] or it[3] or 2), claim.lower())
    return re.findall(known, re.sub(label, "", claim))


def calls_in(claim: str, functions: Sequence[str]) -> str | None:
    """An expression that only nests calls on `s`. It is compared, and never run."""
    code = re.sub(r"\s", "", claim.partition("#")[0].rpartition(": ")[2]).rstrip(".")
    is_nested = re.fullmatch(rf"(?:(?:{'|'.join(functions)})\()+s\)+", code)
    return code if is_nested else None


def _ungrouped(text: str) -> str:
    return _GROUPED.sub(lambda found: found[0].replace(",", ""), text)


def _spelt_out(span: re.Match[str]) -> str:
    return " ".join(map(str, range(int(span[1]), int(span[2]) + 1)))
