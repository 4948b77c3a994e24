"""Grading one program, and the judge's test of itself, as work for a pool."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalkit.errors import InputError
from evalkit.judge.languages import LANGUAGES
from evalkit.judge.suite import Case, Cases, Suite
from evalkit.judge.verdict import Grade, Verdict
from evalkit.judge.work import Attempt, Bench, NoMaterial, Work

if TYPE_CHECKING:
    from evalkit.judge.runtimes import Runtime, Setup

_SELF_TEST_SECONDS = 30.0
_METHOD = "class Solution:\n    def add(self, a: int, b: int) -> int:\n        return a + b\n"


@dataclass(frozen=True)
class Terms:
    """How programs are run. A suite's own limits come before these."""

    language: str
    python: str | None
    rules: str
    seconds: float
    memory: int  # bytes

    def runtime(self, bench: Bench) -> tuple["Setup", "Runtime"]:
        from evalkit.judge.runtimes import start_runtime  # which only Linux can import

        key = (self.language, self.python, self.rules)
        return bench.kept(key, lambda: start_runtime(*key, bench))


@dataclass(frozen=True)
class GradeProgram(Work[Suite, Grade]):
    terms: Terms
    program: str
    all_tests: bool = False

    def do(self, material: Suite, bench: Bench) -> Attempt[Grade]:
        from evalkit.judge.grader import Grader

        terms = self.terms
        setup, runtime = terms.runtime(bench)
        cases = bench.decoded("cases", material.cases.load)
        grader = bench.decoded(
            terms, lambda: Grader(setup, material, cases, terms.seconds, terms.memory)
        )
        return grader.grade(runtime, self.program, self.all_tests, bench.is_retry)

    def as_killer(self) -> Grade:
        return Grade(verdict=Verdict.RUNTIME_ERROR, error="it twice killed its worker")


@dataclass(frozen=True)
class SelfTest(Work[NoMaterial, str]):
    """Catches a broken environment before it can score every program 0, or every program 1."""

    terms: Terms

    def do(self, material: NoMaterial, bench: Bench) -> Attempt[str]:
        """Each program adds two numbers: it must pass the first test and fail the second."""
        from evalkit.sandbox.process import SandboxError

        language = LANGUAGES[self.terms.language]
        try:
            version = self.terms.runtime(bench)[0].toolchain.version
            fault = self._fault(bench, language.self_test, None, b"2 3\n")
            if not language.run:
                fault = fault or self._fault(bench, _METHOD, "add", b"2\n3")
        except SandboxError as error:
            fault = str(error)
        if fault:
            raise InputError(
                f"the judge failed its self-test for {language.title} under "
                f"{bench.confinement.describe()}: {fault}. Nothing was graded. "
                "Check --memory_limit and --python, and see `evalkit doctor`."
            )
        return Attempt(version)

    def _fault(self, bench: Bench, program: str, function: str | None, given: bytes) -> str:
        cases = Cases((Case(given, b"5"), Case(given, b"6")))
        suite = Suite(cases, function, seconds=_SELF_TEST_SECONDS)
        bench.forget_material()
        grade = GradeProgram(self.terms, program).do(suite, bench).result
        if (grade.verdict, grade.failed_test) == (Verdict.WRONG_ANSWER, 1):
            return ""
        return f"a known program got the verdict {grade.verdict} {grade.error}".strip()
