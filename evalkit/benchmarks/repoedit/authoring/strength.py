"""How much the tests notice: a function that is left as a stub, and faults in the reference."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.benchmarks.repoedit.authoring.context import GenerationContext, together
from evalkit.benchmarks.repoedit.authoring.draft import DroppedError, MutationScore, Stage
from evalkit.benchmarks.repoedit.authoring.mutants import mutants_of
from evalkit.benchmarks.repoedit.authoring.stubbing import Omission, omissions
from evalkit.benchmarks.repoedit.testing.project import Files, Project
from evalkit.judge.verdict import Grade, Verdict


@dataclass(frozen=True)
class StrengthProbe:
    context: GenerationContext
    project: Project
    reference: Files
    passing: Grade  # the reference's

    async def require_each_function(self) -> tuple[list[str], list[str]]:
        """The functions that the tests need, and those that could not be left as a stub."""
        left = list(omissions(self.project.language, self.project.stubs, self.reference))
        noticed = await together([self._notices(each) for each in left])

        def titles(outcome: bool | None) -> list[str]:
            return [each.title for each, seen in zip(left, noticed, strict=True) if seen is outcome]

        if untested := titles(False):
            reason = f"the tests pass with any one of these left as a stub: {', '.join(untested)}"
            raise DroppedError(Stage.UNTESTED_FUNCTION, reason)
        return titles(True), titles(None)

    async def score(self, most: int) -> tuple[MutationScore, Sequence[tuple[Files, Grade]]]:
        """With the mutants that were killed."""
        mutants = mutants_of(self.project.language, self.project.stubs, self.reference, most)
        grades = await together([self._test(each.files) for each in mutants])
        built = [pair for pair in zip(mutants, grades, strict=True) if _compiled(pair[1])]
        killed = [(mutant.files, grade) for mutant, grade in built if _failed(grade)]
        score = MutationScore(
            killed=len(killed),
            survivors=[mutant.change for mutant, grade in built if not _failed(grade)],
            not_compiled=len(mutants) - len(built),
            strength=round(len(killed) / len(built), 3) if built else None,
        )
        return score, killed

    async def _notices(self, omission: Omission) -> bool | None:
        for files in omission.versions:
            if _compiled(grade := await self._test(files)):
                return _failed(grade)
        return None

    async def _test(self, files: Files) -> Grade:
        """A fault often makes an endless loop, which must not use up the whole --timeout."""
        seconds = 5 * (1 + math.ceil(self.passing.seconds))
        required = self.passing.details["passed"]
        return await self.context.test(self.project, files, required, seconds=seconds)


def _compiled(grade: Grade) -> bool:
    """Python and JavaScript have no build: there a syntax error keeps all tests from running."""
    has_run = grade.details["passed"] or grade.details["failed"]
    is_unreadable = not has_run and re.search(r"\b(Syntax|Indentation)Error\b", grade.output)
    return grade.verdict is not Verdict.COMPILE_ERROR and not is_unreadable


def _failed(grade: Grade) -> bool:
    """A suspect one has passed the tests. It was the judge that noticed."""
    return grade.verdict not in (Verdict.ACCEPTED, Verdict.SUSPECT)
