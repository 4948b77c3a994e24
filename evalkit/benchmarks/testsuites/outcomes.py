"""A suite's verdicts on known solutions, and the rates that follow from them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Self

from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.trials import lacks_library
from evalkit.data.contests.solved import KnownSolution
from evalkit.errors import InputError, JudgeError
from evalkit.judge.program import CheckerError
from evalkit.judge.service import grading_work
from evalkit.judge.suite import Suite
from evalkit.judge.verdict import Grade, Verdict
from evalkit.rates import mean_rate

MISSING = "missing"  # the judge failed, and another try may succeed
# None of these says anything about the tests, so they count in no rate.
APART = ("missing_runtime", "compile_error", "checker_fault", "unlabelled", MISSING)
MEND_THE_DATA = "Mend the problem, or take it out of the data set"

Record = dict[str, Any]  # one problem's result, as it is saved
Counts = Mapping[str, Sequence[int]]  # for "tpr" and "tnr": judged rightly, and judged at all


@dataclass(frozen=True)
class Outcome:
    verdict: str  # or one of APART
    failed_test: int | None = None
    error: str = ""
    grade: Grade | None = field(default=None, compare=False)  # not saved
    is_blocked: bool = False  # missing because of the problem, so another try will not help

    @classmethod
    def of(cls, graded: Future[Grade | CheckerError]) -> Self:
        try:
            grade = graded.result()
        except (JudgeError, InputError) as error:
            return cls(MISSING, error=str(error), is_blocked=isinstance(error, InputError))
        if isinstance(grade, CheckerError):
            return cls("checker_fault", error=str(grade))
        return cls.of_grade(grade)

    @classmethod
    def of_grade(cls, grade: Grade) -> Self:
        if lacks_library(grade.error) and grade.verdict is Verdict.RUNTIME_ERROR:
            return cls("missing_runtime", error=grade.error)  # as for scipy, or fractions.gcd
        return cls(grade.verdict.value, grade.failed_test, grade.error, grade)

    def as_fields(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "failed_test": self.failed_test, "error": self.error}

    @property
    def is_apart(self) -> bool:
        return self.verdict in APART

    @property
    def is_final(self) -> bool:
        """False where another try may differ, as on an idle machine or with a library installed."""
        lacks_import = self.verdict == "missing_runtime" and self.error
        return not (lacks_import or self.verdict in (MISSING, "checker_fault"))

    @property
    def passed(self) -> bool:
        return self.verdict == Verdict.ACCEPTED


def without_running(judge: MultiLanguageJudge, solution: KnownSolution) -> Outcome | None:
    """The outcome, where it is known without running anything."""
    if solution.is_right is None:
        return Outcome("unlabelled")
    if not judge.version(solution.language):
        return Outcome("missing_runtime")
    return None if solution.program.strip() else Outcome("compile_error", error="it is empty")


def submit(
    judge: MultiLanguageJudge, solution: KnownSolution, suite: Suite
) -> Future[Grade | CheckerError]:
    work = grading_work(judge.limits(solution.language), solution.program, suite)
    return judge.executor.submit(work, suite)


def in_order(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record["position"])


def toolchains(
    judge: MultiLanguageJudge, solutions: Iterable[KnownSolution]
) -> dict[str, str | None]:
    return {name: judge.version(name) for name in sorted({each.language for each in solutions})}


def counts_of(judged: Iterable[tuple[KnownSolution, Outcome]]) -> dict[str, list[int]]:
    pairs = Counter(
        (each.is_right, outcome.passed) for each, outcome in judged if not outcome.is_apart
    )
    return {
        name: [pairs[kind, kind], pairs[kind, True] + pairs[kind, False]]
        for name, kind in (("tpr", True), ("tnr", False))
    }


def apart_of(judged: Iterable[tuple[KnownSolution, Outcome]]) -> dict[str, dict[str, int]]:
    """How many were counted apart, by reason and language."""
    return total_apart(
        {outcome.verdict: {each.language: 1}} for each, outcome in judged if outcome.is_apart
    )


def total_apart(counts: Iterable[Mapping[str, Mapping[str, int]]]) -> dict[str, dict[str, int]]:
    totals: dict[str, Counter[str]] = {}
    for each in counts:
        for reason, by_language in each.items():
            totals.setdefault(reason, Counter()).update(by_language)
    return {reason: dict(sorted(totals[reason].items())) for reason in APART if reason in totals}


def rates(problems: Sequence[Counts]) -> dict[str, Any]:
    """Macro rates weigh each problem alike, and micro rates each solution. The intervals of both
    take the problem as the unit, since one weak suite misjudges many solutions at once.
    """
    with_both = [each for each in problems if each["tpr"][1] and each["tnr"][1]]
    return {
        **_rates(problems, is_micro=False),
        "micro": _rates(problems, is_micro=True),
        "with_both": {"problems": len(with_both), **_rates(with_both, is_micro=False)},
        "solutions": {
            kind: sum(each[name][1] for each in problems)
            for kind, name in (("right", "tpr"), ("wrong", "tnr"))
        },
    }


def _rates(problems: Sequence[Counts], is_micro: bool) -> dict[str, Any]:
    result: dict[str, Any] = {"tpr": None, "tnr": None, "interval": {}}
    for name in ("tpr", "tnr"):
        scores: list[float] = []
        owners: list[int] = []
        for number, (good, total) in enumerate(each[name] for each in problems if each[name][1]):
            scores += [good / total] * (total if is_micro else 1)
            owners += [number] * (total if is_micro else 1)
        if scores:
            rate = mean_rate(scores, owners)
            result[name], result["interval"][name] = rate.value, [rate.low, rate.high]
    return result
