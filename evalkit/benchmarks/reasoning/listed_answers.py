"""Reads the answers of tasks with a level: lists, sets, exact fractions and "undetermined"."""

import re
from collections.abc import Sequence

from evalkit.benchmarks.reasoning.families.levelled.base import UNDETERMINED as UNDETERMINED
from evalkit.benchmarks.reasoning.families.levelled.base import listed

_MARKUP = (
    (r"\\(?:text|textbf|texttt|mathrm|mathbf|operatorname)\{([^{}]*)\}", r"\1"),
    (r"\\(?:left|right|big|quad|qquad)\b|\\[,;: ]|~", " "),
    (r"\\(?:to|rightarrow)\b|-+>|=>|\u2192", ", "),
    (r"\{,\}", ","),
    (r"\\[()\[\]]|\\(?=[{}])|[*`$]", ""),
    (r"\u2212", "-"),
)
# "B2: ", "town 1 is island ", "step 12 = ": what names an item, and is not its value.
_LABELS = (
    r"\b(?:town|for step|after step|(?:end of|on) day|value (?:of|at) step)s? \d+(?:'s)?",
    r"(?<!\w)\d+ ?(?::|=|\u21a6) ?(?=(?:island )?\d)",
    r"\bstep \d+(?:'s)?(?: number| value)? ?(?:=|:|is\b|should be\b) ?(?=\d)",
)
_NUMBER = r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w)"
_GROUPED = re.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!,?\d)")
_UNDETERMINED = re.compile(
    r"\W*(?:(?:it|this|the value(?: of \w+)?|x_?\{?\d+\}?) )?(?:is )?"
    r"(?:can(?:not|'t|\u2019t| not) be (?:uniquely )?determined|not (?:uniquely )?determin(?:ed|able)"
    r"|un(?:der)?determined|indeterminate|not unique|unanswerable|no unique (?:value|solution)"
    r"|(?:there is )?(?:not enough|insufficient) information)\b(?!.*\b(?:or|but|maybe|probably)\b)",
    re.IGNORECASE,
)


def without_markup(answer: str) -> str:
    for pattern, plain in _MARKUP:
        answer = re.sub(pattern, plain, answer)
    return answer.strip()


def says_undetermined(answer: str) -> bool:
    return bool(_UNDETERMINED.match(answer))


def numbers_in(claim: str, *, ordered: bool) -> str | None:
    """A comma inside a number groups its thousands only if the items are set apart otherwise."""
    claim = re.sub(r"^\s*(?:[-\u2022]|\d+[.)]) +", "", claim, flags=re.MULTILINE)
    for label in _LABELS:
        claim = re.sub(label, " ", claim, flags=re.IGNORECASE)
    if ordered and re.search(r"\d(?:, |;| and |\s*\n)", claim):
        claim = _GROUPED.sub(lambda found: found[0].replace(",", ""), claim)
    if not ordered:
        claim = re.sub(r"\b(\d{1,4})[-\u2013](\d{1,4})\b", _spelt_out, claim)
    found = re.findall(_NUMBER, claim)
    if not found or any("." in each for each in found):
        return None
    numbers = list(map(int, found))
    return listed(numbers if ordered else sorted(set(numbers)))


def words_in(claim: str, words: Sequence[str]) -> str | None:
    """Whom or what it names, in order. In "Chen: Rosa" or "Chen's K4 is Rosa", that is Rosa."""
    known = "|".join(words)
    label = rf"\b(?:{known})(?:['\u2019]s\b| ?[:=])|\b(?:of|for) (?:{known})\b"
    found = re.findall(rf"\b(?:{known})\b", re.sub(label, "", claim, flags=re.I), re.IGNORECASE)
    return listed(found).lower() or None


def _spelt_out(span: re.Match[str]) -> str:
    return listed(range(int(span[1]), int(span[2]) + 1))
