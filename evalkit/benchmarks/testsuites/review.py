"""Judges the loop's solutions on a round's tests: how good the round is, and what it got wrong."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

from evalkit.benchmarks.testsuites import outcomes
from evalkit.benchmarks.testsuites.ballot import LEAST_TO_OUTVOTE, is_known_right, votes
from evalkit.benchmarks.testsuites.builder import TestBatch
from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.outcomes import MISSING, Outcome
from evalkit.benchmarks.testsuites.trials import JudgeEach, TestOutcome
from evalkit.data.contests.solved import BadProblemError, KnownSolution, one_problem
from evalkit.errors import JudgeError
from evalkit.judge.program import CheckerError
from evalkit.judge.suite import NO_CASES, Case, Cases, HelperProgram, Suite
from evalkit.judge.verdict import Grade, Verdict, clip

Judged = Mapping[KnownSolution, Outcome]

_LONGEST_SHOWN = 3000  # characters of a solution
_UNREFUTED = (Verdict.ACCEPTED, Verdict.TIME_LIMIT, Verdict.MEMORY_LIMIT)


def judge_all(
    judge: MultiLanguageJudge, solutions: Sequence[KnownSolution], suite: Suite
) -> dict[KnownSolution, Outcome]:
    """With no tests, all pass. Raises JudgeError, or BadProblemError if another try cannot help."""
    judged = {each: outcomes.without_running(judge, each) for each in solutions}
    runnable = [each for each in solutions if not judged[each] and suite.cases != NO_CASES]
    for each, future in [(each, outcomes.submit(judge, each, suite)) for each in runnable]:
        judged[each] = outcome = Outcome.of(future)
        if outcome.verdict == MISSING:
            raise (BadProblemError if outcome.is_blocked else JudgeError)(outcome.error)
    return {each: outcome or Outcome(Verdict.ACCEPTED.value) for each, outcome in judged.items()}


@dataclass
class Review:
    tests: list[Case]  # those to keep
    counts: dict[str, list[int]] = field(default_factory=dict)
    score: tuple[float, int] = (0, 0)  # TPR + TNR, and the presumed passes that are overturned
    wrongly_accepted: list[dict[str, Any]] = field(default_factory=list)
    wrongly_rejected: list[dict[str, Any]] = field(default_factory=list)
    contested: set[Case] = field(default_factory=set)  # sound, though a right solution fails them
    sound: set[Case] = field(default_factory=set)  # kept or not


class Reviewer:
    """For one problem. It is never given a held-out solution."""

    def __init__(
        self,
        judge: MultiLanguageJudge,
        suite: Suite,
        before: Judged,
        spare_tests: int,
        quorum: int,
        allows_several_answers: bool,
    ) -> None:
        self._allows_several_answers = allows_several_answers
        self._to_outvote = max(quorum, LEAST_TO_OUTVOTE)
        self._judge = judge
        self._solutions = list(before)
        self._spare_tests = spare_tests
        self._before = before
        self._on_originals: dict[HelperProgram | None, Judged] = {suite.confined_checker: before}
        self._own_checker = suite.checker or suite.confined_checker
        self._rows: dict[tuple[HelperProgram | None, Case], list[TestOutcome]] = {}

    def _judged(self, suite: Suite) -> Judged:
        """On the problem's own tests, by this suite's checker."""
        checker = suite.confined_checker
        if checker not in self._on_originals:
            self._on_originals[checker] = judge_all(self._judge, self._solutions, suite)
        return self._on_originals[checker]

    def objection_to_checker(self, suite: Suite) -> str:
        """A new checker must accept every right solution that passed without it."""
        for each, judged in self._judged(suite).items():
            if not (each.is_right and self._before[each].passed):
                continue
            if judged.verdict == "checker_fault":
                return f"on the output of a right solution, {judged.error}"
            if judged.grade and judged.verdict == Verdict.WRONG_ANSWER:
                output, given = judged.grade.output, judged.grade.input
                return f"it rejects the right answer {output!r} for the input {given!r}"
        return ""

    def review(self, batch: TestBatch) -> Review:
        """A test that a known right solution fails is kept only if the others outvote it."""
        judged = dict(self._judged(batch.suite))
        review = Review([])
        shown = self._rejected_before(judged, batch)
        if batch.tests and not any(s.is_right and judged[s].verdict in _UNREFUTED for s in judged):
            batch.notes.append(
                "No test was kept: every reference fails the problem's own tests, so none can be "
                "trusted for an output."
            )
            batch.tests.clear()
        rejected = self._sound_tests(batch, judged, shown)
        already = {each for each in judged if not judged[each].passed}
        review.tests = worth_keeping(
            {case: set(failed) for case, failed in rejected.items()}, already, self._spare_tests
        )
        caught = {each for case in review.tests for each in rejected[case]} - already
        review.sound = set(rejected)
        review.contested = {
            case for case in rejected if any(map(is_known_right, rejected[case].keys() - already))
        }
        for each in filter(is_known_right, (each for each in judged if each in caught)):
            failing = [case for case in review.tests if each in rejected[case]]
            case = min(failing, key=lambda case: rejected[case][each].failed_test is None)
            shown[each] = _shown(each, rejected[case][each], batch.tests[case], is_outvoted=True)

        def counts(failing: Set[KnownSolution]) -> dict[str, list[int]]:
            failed = dict.fromkeys(failing, Outcome(Verdict.WRONG_ANSWER.value))
            return outcomes.counts_of(p for p in (judged | failed).items() if not p[0].is_presumed)

        # Rejecting a generation that only passed the weak tests is the aim, not a mistake. Nor is
        # a round the worse for finding an accepted solution's bug, though its TPR shows it.
        review.counts = counts(caught)
        rates = counts({each for each in caught if not each.is_right}).values()
        overturned = sum(each.is_presumed for each in caught)
        review.score = sum(good / total for good, total in rates if total), overturned
        review.wrongly_rejected = sorted(shown.values(), key=lambda each: not each["is_outvoted"])
        review.wrongly_accepted = [
            _shown(s) for s in judged if not s.is_right and judged[s].passed and s not in caught
        ]
        return review

    def _sound_tests(
        self,
        batch: TestBatch,
        judged: dict[KnownSolution, Outcome],
        shown: dict[KnownSolution, dict[str, Any]],
    ) -> dict[Case, dict[KnownSolution, Grade]]:
        """Each with the solutions that fail it. Those that cost a test are added to `shown`."""
        # Without the data set's checker, a different answer may be another right one.
        answers_vary = not self._own_checker and (
            batch.wants_checker
            or self._allows_several_answers
            or any(is_known_right(s) and judged[s].verdict == Verdict.WRONG_ANSWER for s in judged)
        )
        sound = {}
        for case, row in self._run_tests(batch).items():
            failed, command = self._failures(row, judged), batch.tests[case]
            trusted = [each for each in judged if is_known_right(each) and judged[each].passed]
            against = [each for each in trusted if each in failed]
            agreeing = votes(each for each in trusted if each not in failed)
            is_outvoted = agreeing >= max(self._to_outvote, votes(against) + 1)
            differs = any(failed[each].verdict is Verdict.WRONG_ANSWER for each in against)
            if faults := [result for result in row if isinstance(result, CheckerError)]:
                batch.fail(command, str(faults[0]))
            elif not against or (is_outvoted and not (differs and answers_vary)):
                sound[case] = failed
            else:
                for each in against:
                    shown.setdefault(each, _shown(each, failed[each], command))
                named = (f"{each.name} got {failed[each].verdict}" for each in against[:3])
                why = "its answer may be right too" if is_outvoted else "too few others pass"
                batch.disputed[command] = f"{', '.join(named)}, and {why}"
                batch.is_split |= not is_outvoted
        return sound

    def _rejected_before(
        self, judged: dict[KnownSolution, Outcome], batch: TestBatch
    ) -> dict[KnownSolution, dict[str, Any]]:
        """What a checker of the model's could mend, or has caused, on the problem's own tests."""
        shown = {}
        for each, outcome in judged.items() if not self._own_checker else ():
            if outcome.verdict == "checker_fault":
                batch.notes.append(f"On one of the problem's own tests, {outcome.error}")
                judged[each] = Outcome("wrong_answer" if each.is_right else "accepted")  # the worse
            elif is_known_right(each) and outcome.verdict == Verdict.WRONG_ANSWER:
                shown[each] = _shown(each, outcome.grade)
        return shown

    def _run_tests(self, batch: TestBatch) -> dict[Case, list[TestOutcome]]:
        """For each test, an outcome for each solution."""
        checker, judge = batch.suite.confined_checker, self._judge
        new = sorted((c for c in batch.tests if (checker, c) not in self._rows), key=_size)
        suite = replace(batch.suite, cases=Cases(tuple(new)))
        works = [JudgeEach(judge.limits(each.language), each.program) for each in self._solutions]
        futures = [judge.executor.submit(work, suite) for work in works if new]
        with one_problem():
            columns = [future.result() for future in futures]
        for index, case in enumerate(new):
            self._rows[checker, case] = [column[index] for column in columns]
        self._rows = {(checker, case): self._rows[checker, case] for case in batch.tests}
        return {case: row for (_, case), row in self._rows.items()}

    def _failures(
        self, row: list[TestOutcome], judged: dict[KnownSolution, Outcome]
    ) -> dict[KnownSolution, Grade]:
        """A right solution also fails a test that it skipped after timing out on smaller ones."""
        failed = {}
        for each, result in zip(self._solutions, row, strict=True):
            if isinstance(result, Grade) and (outcome := Outcome.of_grade(result)).is_apart:
                judged[each] = outcome
            elif isinstance(result, Grade) and not result.passed:
                failed[each] = result
            elif result is None and is_known_right(each):
                failed[each] = Grade(verdict=Verdict.TIME_LIMIT)
        return failed


def worth_keeping(
    rejected: Mapping[Case, Set[Hashable]], already: Set[Hashable], spare: int
) -> list[Case]:
    """A greedy cover: few tests that reject every solution that is not `already` rejected.

    Unseen solutions fail in other ways, so `spare` more tests are kept: first those that reject a
    new combination of solutions, then the largest. The result is in order of size.
    """
    left = sorted(rejected, key=_size)
    kept: list[Case] = []
    caught = set(already)
    while left and rejected[best := max(left, key=lambda c: len(rejected[c] - caught))] - caught:
        left.remove(best)
        kept.append(best)
        caught |= rejected[best]
    for _ in range(min(spare, len(left))):
        seen = [set(), *(rejected[case] for case in kept)]
        kept.append(max(left, key=lambda case: (rejected[case] not in seen, len(case.input))))
        left.remove(kept[-1])
    return sorted(kept, key=_size)


def _size(case: Case) -> int:
    return len(case.input)


def _shown(
    solution: KnownSolution,
    grade: Grade | None = None,
    command: str = "",
    is_outvoted: bool = False,
) -> dict[str, Any]:
    program = solution.program.strip()
    cut = "\n...(truncated)" * (len(program) > _LONGEST_SHOWN)
    names = ("verdict", "input", "expected", "output", "error")
    failure = {name: str(getattr(grade, name)) for name in names} if grade else None
    return {
        "name": solution.name,
        "is_outvoted": is_outvoted,
        "language": solution.language,
        "program": program[:_LONGEST_SHOWN].encode(errors="replace").decode() + cut,
        "command": clip(command),
        "failure": failure,
    }
