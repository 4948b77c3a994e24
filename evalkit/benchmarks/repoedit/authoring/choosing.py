"""Cross-execution: each solution runs on each set of tests, and the valid sets are joined."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from evalkit.benchmarks.repoedit.authoring.context import GenerationContext, together
from evalkit.benchmarks.repoedit.authoring.draft import Checks, DroppedError, Stage
from evalkit.benchmarks.repoedit.authoring.joining import joined
from evalkit.benchmarks.repoedit.authoring.strength import StrengthProbe
from evalkit.benchmarks.repoedit.authoring.writing import Candidate
from evalkit.benchmarks.repoedit.testing.project import Files, Project
from evalkit.judge.verdict import Grade, clip
from evalkit.source_code.sameness import essence
from evalkit.source_code.tokens import tokens_of


@dataclass(frozen=True)
class Selection:
    """A reference, and the joined tests."""

    testers: list[Candidate]
    answerer: Candidate
    tests: Files
    probe: StrengthProbe
    checks: Checks


@dataclass(frozen=True, eq=False)
class _TestSet:
    tester: Candidate
    size: int
    passers: list[Candidate]
    is_confirmed: bool


class CrossExecution:
    def __init__(
        self,
        context: GenerationContext,
        outline: Project,
        candidates: Sequence[Candidate],
        repeats: int,
    ) -> None:
        self._context = context
        self._outline = outline
        self._repeats = repeats
        self._answers = [each for each in candidates if each.solution]
        self._essences = {each: essence(outline.language, each.solution) for each in self._answers}
        self._testers: dict[Hashable, list[Candidate]] = {}  # those who wrote the same tests
        for each in candidates:
            if each.tests:
                words = tokens_of(outline.language, "\n".join(each.tests.values()))
                self._testers.setdefault(tuple(word.text for word in words), []).append(each)

    async def choose(self) -> Selection:
        """The best sound one. With none, the draft is dropped at the latest stage reached."""
        faults = []
        for answerer, sets in self._ranked(await self._passed_sets()):
            try:
                return await self._checked(answerer, sets)
            except DroppedError as fault:
                faults.append(fault)
        raise max(faults, key=lambda fault: list(Stage).index(fault.stage))

    async def _passed_sets(self) -> list[_TestSet]:
        table = await together([self._row(testers[0].tests) for testers in self._testers.values()])
        sets = []
        for testers, row in zip(self._testers.values(), table, strict=True):
            if passers := self._passers(row):
                fitted = {self._essences.get(each) for each in testers}
                is_confirmed = any(self._essences[each] not in fitted for each in passers)
                size = row[self._answers.index(passers[0])].tests_passed
                sets.append(_TestSet(testers[0], size, passers, is_confirmed))
        if not sets:
            nearest = max((grade for row in table for grade in row), key=lambda g: g.share_passed)
            raise DroppedError(Stage.NO_SOLUTION_PASSES, _failure(nearest))
        return sorted(sets, key=lambda each: (not each.is_confirmed, -each.size))

    def _ranked(self, sets: Sequence[_TestSet]) -> list[tuple[Candidate, list[_TestSet]]]:
        """Each solution with the sets that it passes, the best supported first.

        Wrong tests look strictest of all, since only the solution that was fitted to them passes.
        So two other solutions that pass all confirmed sets can outvote a set that they both fail,
        which is then a last resort.
        """
        confirmed = [each for each in sets if each.is_confirmed]
        voters = [a for a in self._answers if confirmed and all(a in s.passers for s in confirmed)]
        outvoted = [
            each
            for each in sets
            if len({self._essences[voter] for voter in voters if voter not in each.passers}) > 1
        ]
        options = []
        for answerer in self._answers:
            passed = [each for each in sets if answerer in each.passers]
            upheld = [each for each in passed if each not in outvoted]
            options += [(answerer, upheld)] if upheld else []
            options += [(answerer, passed)] if passed != upheld else []

        def rank(some: list[_TestSet]) -> tuple[int, ...]:
            support = sum(each.is_confirmed for each in some)
            is_disputed = any(each in outvoted for each in some)
            return is_disputed, -support, -len(some), -sum(each.size for each in some)

        return sorted(options, key=lambda option: rank(option[1]))

    async def _checked(self, answerer: Candidate, sets: list[_TestSet]) -> Selection:
        on_stubs = await together([self._test(each.tester.tests, {}) for each in sets])
        if not (sets := [s for s, grade in zip(sets, on_stubs, strict=True) if not grade.passed]):
            raise DroppedError(Stage.STUBS_PASS, "the tests pass with nothing implemented")
        solution = answerer.solution
        used, tests = await self._join(solution, sets)
        if fault := await self._instability(tests, solution):
            alone = await together([self._instability(s.tester.tests, solution) for s in sets])
            stable = [each for each, why in zip(sets, alone, strict=True) if not why]
            if not stable:
                raise DroppedError(Stage.UNSTABLE, fault)
            used, tests = await self._join(solution, stable)
            if fault := await self._instability(tests, solution):
                raise DroppedError(Stage.UNSTABLE, fault)
        row, project = await self._row(tests), self._project(tests)
        passing = row[self._answers.index(answerer)]
        probe = StrengthProbe(self._context, project, project.admitted(solution), passing)
        try:
            tested, unchecked = await probe.require_each_function()
        except DroppedError:
            if left_out := [each for each in sets if each not in used]:
                with suppress(DroppedError):
                    return await self._checked(answerer, left_out)
            raise
        checks = Checks(
            passed=passing.details["passed"],
            solutions=len(self._answers),
            solutions_passing=len(self._passers(row)),
            confirmed=all(each.is_confirmed for each in used),
            distinct_solutions=len(set(self._essences.values())),
            test_sets=len(self._testers),
            test_sets_joined=len(used),
            functions_tested=tested,
            functions_unchecked=unchecked,
        )
        return Selection([each.tester for each in used], answerer, tests, probe, checks)

    async def _join(self, solution: Files, sets: list[_TestSet]) -> tuple[list[_TestSet], Files]:
        """A set is added only if every test, old and new, then runs and passes."""
        used, tests = sets[:1], sets[0].tester.tests
        for each in sets[1:]:
            more = joined(self._outline.language, tests, each.tester.tests)
            grade = await self._test(more, solution)
            if grade.passed and grade.tests_passed == sum(s.size for s in [*used, each]):
                used, tests = [*used, each], more
        return used, tests

    async def _instability(self, tests: Files, solution: Files) -> str:
        names = (await self._test(tests, solution)).details["passed"]
        for repeat in range(1, self._repeats + 1):
            grade = await self._context.test(self._project(tests), solution, names, repeat)
            if not grade.passed:
                return f"on repeat {repeat}, {_failure(grade)}"
            if grade.details["passed"] != names:
                return f"on repeat {repeat}, further tests ran"
        return ""

    def _passers(self, row: Sequence[Grade]) -> list[Candidate]:
        most = max(grade.tests_passed * grade.passed for grade in row)  # fewer: some were skipped
        graded = zip(self._answers, row, strict=True)
        return [each for each, grade in graded if grade.passed and grade.tests_passed == most]

    async def _row(self, tests: Files) -> list[Grade]:
        return await together([self._test(tests, each.solution) for each in self._answers])

    async def _test(self, tests: Files, solution: Files) -> Grade:
        return await self._context.test(self._project(tests), solution)

    def _project(self, tests: Files) -> Project:
        return replace(self._outline, fixed={**self._outline.fixed, **tests})


def _failure(grade: Grade) -> str:
    return f"{grade.error}\n{clip(grade.output)}".strip()
