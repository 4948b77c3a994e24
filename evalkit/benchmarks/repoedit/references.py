"""Runs the exercises' references, to learn which tests can pass on this machine."""

import re
from collections.abc import Iterable
from concurrent.futures import Future, as_completed

from evalkit.benchmarks.repoedit.exercises import Exercise
from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.testing.service import ProjectJudge
from evalkit.errors import InputError, JudgeError
from evalkit.judge.verdict import Grade, Verdict
from evalkit.progress import with_progress
from evalkit.results.manifest import SkipReason

_NO_SOCKET = r"listen EACCES|socket: permission denied|SocketException: Permission denied"
_NO_SOCKET += r"|socket\.py:.*\n(.*\n){1,3}E +PermissionError"

# The names of the tests that a reference passed, or why its exercise is left out.
ReferenceResult = list[str] | SkipReason


def check_references(
    judge: ProjectJudge, exercises: Iterable[Exercise]
) -> dict[str, ReferenceResult]:
    """Each exercise's result, by id."""
    by_id = {exercise.id: exercise for exercise in exercises}
    results: dict[str, ReferenceResult] = {}
    for name, exercise in with_progress("preparing toolchains", "exercises", by_id.items()):
        try:
            judge.toolchain(exercise.language)
        except InputError as error:
            results[name] = SkipReason(kind="unavailable", reason=str(error))
    results |= _run(judge, [each for name, each in by_id.items() if name not in results])
    # Many tests read the clock, so one failure may be the machine's.
    broken = [
        n for n, why in results.items() if isinstance(why, SkipReason) and why.kind == "broken"
    ]
    return results | _run(judge, [by_id[name] for name in broken])


def _run(judge: ProjectJudge, exercises: Iterable[Exercise]) -> dict[str, ReferenceResult]:
    running = {judge.submit_reference(each.project, each.reference): each for each in exercises}
    finished = with_progress(
        "checking references", "exercises", as_completed(running), len(running)
    )
    return {running[done].id: _result(running[done], done) for done in finished}


def _result(exercise: Exercise, done: Future[Grade]) -> ReferenceResult:
    try:
        grade = done.result()
    except JudgeError as error:
        return SkipReason(kind="unavailable", reason=f"its reference got no verdict: {error}")
    if grade.passed:
        return list(grade.details["passed"])
    if grade.verdict is Verdict.SUSPECT:
        return SkipReason(kind="broken", reason=f"its reference is suspect: {grade.error}")
    if lacks := re.search(TEST_RUNNERS[exercise.language].lacking, grade.output):
        said = " ".join(lacks[0].split())
        return SkipReason(kind="unavailable", reason=f"a library is missing: {said}")
    if re.search(_NO_SOCKET, grade.output):
        return SkipReason(kind="unavailable", reason="its tests need a socket")
    return SkipReason(kind="broken", reason=f"with its reference, {grade.error}{_cause(grade)}")


def _cause(grade: Grade) -> str:
    if failed := grade.details.get("failed"):
        return f": {failed[0]}"
    line = re.search(r"^.*(error[:\[]|Error:|\.go:\d+:).*", grade.output, re.MULTILINE)
    return f": {' '.join(line[0].split())[:200]}" if line else ""
