"""The sets of rules: how a Python program is run, and when its answer is right."""

from collections.abc import Callable
from dataclasses import dataclass

from evalkit.judge.rules import contest, lcb
from evalkit.judge.suite import Case, Suite

Comparison = Callable[[Case, bytes], bool]


@dataclass(frozen=True)
class Rules:
    guest: str  # the module that runs Python programs inside the sandbox
    process_per_test: bool  # for a program that reads standard input
    comparison: Callable[[Suite], Comparison]
    has_checkers: bool


RULES = {
    "judge": Rules("evalkit.judge.guest.contest", True, contest.comparison, has_checkers=True),
    "lcb": Rules("evalkit.judge.guest.lcb", False, lcb.comparison, has_checkers=False),
}
