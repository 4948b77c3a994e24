"""Catches a broken environment before it can score every program 0, or every program 1."""

from collections.abc import Callable

from evalkit.errors import InputError, JudgeError
from evalkit.judge.backlog import Job
from evalkit.judge.runtimes import Setup
from evalkit.judge.suite import Case, Cases, Suite
from evalkit.judge.verdict import Grade, Verdict

_SECONDS = 30.0
_METHOD = "class Solution:\n    def add(self, a: int, b: int) -> int:\n        return a + b\n"


def self_test(setup: Setup, grade: Callable[[Job], Grade]) -> None:
    """Each probe adds two numbers: it must pass the first test and fail the second."""
    probes: list[tuple[str, str | None, bytes]] = [(setup.language.self_test, None, b"2 3\n")]
    if not setup.language.run:
        probes.append((_METHOD, "add", b"2\n3"))
    for program, function, given in probes:
        cases = Cases((Case(given, b"5"), Case(given, b"6")))
        try:
            result = grade(Job(program, Suite(cases, function, seconds=_SECONDS)))
        except JudgeError as error:
            cause = str(error)
        else:
            if (result.verdict, result.failed_test) == (Verdict.WRONG_ANSWER, 1):
                continue
            cause = f"a known program got the verdict {result.verdict} {result.error}".strip()
        raise InputError(
            f"the judge failed its self-test for {setup.language.title} ({setup.toolchain.version})"
            f" under {setup.confinement.describe()}: {cause}. Nothing was graded."
            " Check --memory_limit and --python, and see `evalkit doctor`."
        )
