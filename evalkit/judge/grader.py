"""Grades one program at a time, inside a worker."""

import ast
import marshal
import math
import re
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from evalkit.errors import InputError
from evalkit.jsonfile import parsing
from evalkit.judge.checker_proof import objection_to_checker
from evalkit.judge.difference import first_difference
from evalkit.judge.rules import CheckerError, Comparison
from evalkit.judge.rules.returns import returns_as_exits
from evalkit.judge.rules.threads import THREAD_RACE, leaves_thread_running
from evalkit.judge.runtimes import PythonRuntime, Runtime, Setup, TestRun
from evalkit.judge.suite import Case, Suite, digest_of
from evalkit.judge.verdict import Grade, Verdict, clip, with_test_verdicts
from evalkit.judge.work import Attempt, Result
from evalkit.sandbox.policy import MB, Limits
from evalkit.sandbox.process import Exit

if TYPE_CHECKING:
    from evalkit.judge.interaction import Interaction

_SLOW = 0.1  # seconds
_MOST_REMEMBERED, _MOST_ALIKE = 1000, 3
_ALL_BUT_WORDS = re.compile(r"#.*|[^\w#]+")

OUT_OF_TOTAL_TIME = "it used up the time for all of its tests together"


class SuiteGrader:
    """Holds one suite's decoded tests."""

    def __init__(
        self,
        setup: Setup,
        suite: Suite,
        cases: Sequence[Case],
        is_right: Comparison,
        limits: Limits,
        total_seconds: float = math.inf,
        partial_tests: int | None = None,
        interaction: "Interaction | None" = None,
    ) -> None:
        self._interaction = interaction
        self._partial_tests = partial_tests or len(cases)
        self._total_seconds = total_seconds
        self._suite = suite
        self._rules = setup.rules
        self.cases = cases
        if not self.cases:
            raise InputError("the problem has no tests, so every program would pass")
        self._marshalled: list[bytes] = []
        self._is_right = is_right
        largest = max(len(case.expected) for case in self.cases)
        self._limits = replace(limits, output=max(limits.output, 2 * largest))
        self._parses_alike = setup.toolchain.parses_like_us
        self._graded: dict[tuple[str, bool], list[tuple[str, Attempt[Grade]]]] = {}

    def grade(self, runtime: Runtime, program: str, all_tests: bool, fresh: bool) -> Attempt[Grade]:
        """Unless `fresh`, programs that differ only in comments and layout are run once."""
        earlier = self._with_same_words(program, all_tests)
        for other, known in () if fresh else reversed(earlier):
            if other == program and known.result.seconds <= _SLOW:
                continue  # the verdict cache serves exact repeats, unless the caller turned it off
            if _shape(other) == _shape(program):
                return known
        attempt = self._attempt(runtime, program, all_tests)
        if not self._rules.waits_for_threads and leaves_thread_running(program):
            details = {**attempt.result.details, THREAD_RACE: True}
            return replace(attempt, result=replace(attempt.result, details=details))
        is_sure = not (attempt.starved or attempt.killed)
        names_a_line = attempt.result.verdict is Verdict.COMPILE_ERROR
        if is_sure and not names_a_line:
            earlier[:] = *earlier[-_MOST_ALIKE:], (program, attempt)
        return attempt

    def _with_same_words(self, program: str, all_tests: bool) -> list[tuple[str, Attempt[Grade]]]:
        """Parsing takes a third as long as grading a quick program, so only these are parsed."""
        if not self._parses_alike:
            return []
        if len(self._graded) >= _MOST_REMEMBERED:
            self._graded.clear()
        return self._graded.setdefault((_ALL_BUT_WORDS.sub("", program), all_tests), [])

    def _attempt(self, runtime: Runtime, program: str, all_tests: bool) -> Attempt[Grade]:
        grade = Grade(verdict=Verdict.ACCEPTED)
        verdicts, times, exits = [], [], []
        public, outputs = self._suite.public_tests, []
        time_left, total = self._total_seconds, len(self.cases)
        with closing(self.runs(runtime, program)) as runs:
            for index, run in enumerate(runs):
                times.append(run.seconds)
                if run.exit:
                    exits.append(run.exit)
                time_left -= run.seconds
                if time_left < 0 and not run.failure:
                    run = TestRun(failure=Verdict.TIME_LIMIT, error=OUT_OF_TOTAL_TIME)
                is_right = not run.failure and self.accepts(index, run.output)
                verdicts.append(
                    Verdict.ACCEPTED if is_right else run.failure or Verdict.WRONG_ANSWER
                )
                if index < public and not run.failure:
                    outputs.append(digest_of(b" ".join(run.output.split())))
                if not is_right and grade.passed:
                    grade = self.failure(index, run)
                    if all_tests:
                        total = min(total, max(self._partial_tests, index + 1))
                is_over = run.failure is Verdict.COMPILE_ERROR or time_left < 0
                is_enough = index + 1 >= max(public, total if all_tests else 0)
                if not grade.passed and (is_over or is_enough):
                    break
        if public:
            signature = digest_of(*outputs)[:12] if len(outputs) == public else None
            result = {"passed": verdicts[:public].count(Verdict.ACCEPTED), "outputs": signature}
            grade = replace(grade, details={**grade.details, "public": result})
        grade = replace(
            with_test_verdicts(grade, verdicts),
            tests_passed=verdicts.count(Verdict.ACCEPTED),
            tests_total=total,
            seconds=round(sum(times), 4),
            slowest=round(max(times), 4),
        )
        cut_short = grade.verdict not in (Verdict.ACCEPTED, Verdict.WRONG_ANSWER)
        return attempt_of(grade, exits, cut_short)

    def runs(self, runtime: Runtime, program: str) -> Generator[TestRun, None, None]:
        if self._interaction:
            return self._interaction.runs(runtime, program, self.cases, self._limits)
        if self._suite.as_apps and not self._suite.function and isinstance(runtime, PythonRuntime):
            program = returns_as_exits(program)
        return runtime.runs(program, self._suite.function, self._inputs(), self._limits)

    def _inputs(self) -> Iterator[bytes]:
        """A function's arguments are parsed once, and only as far as some program gets."""
        for index, case in enumerate(self.cases):
            if not self._suite.function:
                yield self._rules.standard_input(case.input)
                continue
            if index == len(self._marshalled):
                with parsing(f"test {index}", one_line=True):
                    self._marshalled.append(marshal.dumps(self._suite.arguments(case), 2))
            yield self._marshalled[index]

    def accepts(self, index: int, output: bytes) -> bool:
        case = self.cases[index]
        if self._interaction and not (self._suite.confined_checker or (output and case.expected)):
            return True  # the interactor has accepted, and left nothing to compare
        if self._checker_fault:
            raise CheckerError(self._checker_fault)
        return not self._is_absurd(case.expected, output) and self._is_right(case, output)

    @cached_property
    def _checker_fault(self) -> str:
        is_used = self._rules.has_checkers and self._suite.confined_checker
        return objection_to_checker(self._is_right, self.cases) if is_used else ""

    def failure(self, index: int, run: TestRun) -> Grade:
        if run.failure is Verdict.COMPILE_ERROR:
            return Grade(verdict=run.failure, error=clip(run.error))
        return Grade(
            verdict=run.failure or Verdict.WRONG_ANSWER,
            failed_test=index,
            input=clip(self.cases[index].input),
            expected=clip(self.cases[index].expected),
            output=clip(run.output),
            error=clip(run.error),
            difference=self._difference(index, run),
        )

    def _difference(self, index: int, run: TestRun) -> str:
        """With a checker, the stored answer is only one of the right ones."""
        suite, expected = self._suite, self.cases[index].expected
        has_checker = self._rules.has_checkers and (suite.checker or suite.confined_checker)
        if run.failure or has_checker or self._interaction or self._is_absurd(expected, run.output):
            return ""
        return first_difference(run.output, expected, bool(suite.function), self._is_right)

    def _is_absurd(self, expected: bytes, output: bytes) -> bool:
        """A value far longer than the expected one is not parsed: it could fill our memory."""
        return bool(self._suite.function) and len(output) > MB + 32 * len(expected)


def attempt_of(result: Result, exits: Sequence[Exit], cut_short: bool) -> Attempt[Result]:
    """`exits` are those of the processes that failed."""
    return Attempt(
        result,
        cut_short=cut_short,
        starved=any(ended.breach == "wall" for ended in exits),
        killed=any(ended.was_killed for ended in exits),
    )


@lru_cache(maxsize=16)
def _shape(program: str) -> str:
    """The syntax tree, and the one thing that LiveCodeBench's rules read from comments too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.dump(ast.parse(program.encode()))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return digest_of(program)
    return digest_of(tree, str("class Solution" in program))
