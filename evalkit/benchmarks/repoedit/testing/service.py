"""Runs a project's tests on the judge: submit files, and get a future grade."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from evalkit.benchmarks.repoedit.testing.project import Files, Project, digest_of_files
from evalkit.benchmarks.repoedit.testing.work import LintFiles, RunnerSelfTest, RunTests
from evalkit.judge.job import then
from evalkit.judge.service import JudgeService, Reuse, for_benchmark
from evalkit.judge.settings import PROJECT_SECONDS, JudgeSettings
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade, Verdict
from evalkit.sandbox.policy import MB


class ProjectJudge:
    def __init__(
        self, judge: JudgeService | JudgeSettings, seconds: float = PROJECT_SECONDS
    ) -> None:
        """Given settings, it starts a service. Use it in a `with` block then, which closes that."""
        if isinstance(judge, JudgeSettings):
            judge = JudgeService(for_benchmark(judge, Path(__file__).parents[1]), self_test=False)
        self._judge = judge
        self._seconds = float(seconds)
        self._memory = judge.settings.memory_limit * MB

    def describe(self) -> dict[str, Any]:
        """What verdicts depend on, besides the files and their language's toolchain."""
        return {"rules": "judge", **self._judge.conditions(), "timeout": self._seconds}

    def toolchain(self, language: str) -> str:
        """Its version, once it has passed a trial. Raises InputError, naming the mend."""
        return self._judge.require(RunnerSelfTest(language, self._memory))

    def key(self, project: Project, files: Files) -> str:
        conditions = repr(self.describe()), self.toolchain(project.language)
        return digest_of(*conditions, project.digest, digest_of_files(project.admitted(files)))

    def submit(
        self, project: Project, files: Files, required: Sequence[str] = (), fresh: bool = False
    ) -> Future[Grade]:
        """Test the files, laid over the stubs. Those that the project refuses are left out.

        The grade has the cleaned `output`, a line on why it failed as `error`, and the names of
        the tests under `details["passed"]` and `details["failed"]`. Give the reference's passed
        ones as `required`. A `fresh` run is a real one, whatever is known of these files.
        """
        key, work = self.key(project, files), self._work(files)
        if fresh:
            graded = self._judge.executor.submit(work, project)
        else:  # many tests read the clock, so their verdicts hold for one machine
            graded = self._judge.run_once(key, work, project, lambda _: "this machine")
        return then(graded, lambda grade: _with_required(required, grade))

    def submit_reference(self, project: Project, files: Files) -> Future[Grade]:
        return self._judge.run_once(
            self.key(project, files), self._work(files), project, _if_passed
        )

    def lint(self, project: Project, files: Files) -> str:
        """The syntax errors in the changed files, or "". It waits for them."""
        if not project.sources(files):
            return ""
        key, work = digest_of("lint", self.key(project, files)), LintFiles(dict(files))
        return self._judge.run_once(key, work, project, lambda _: "anywhere").result().output

    def _work(self, files: Files) -> RunTests:
        return RunTests(dict(files), self._seconds, self._memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._judge.close()


def _if_passed(grade: Grade) -> Reuse:
    """A reference may have failed because the machine was busy, and that drops its task."""
    return "this machine" if grade.passed else "nowhere"


def _with_required(required: Sequence[str], grade: Grade) -> Grade:
    passed = grade.details["passed"]
    absent = (Counter(required) - Counter(passed)).total()
    grade = replace(grade, tests_total=max(grade.tests_total, len(passed) + absent))
    if not (grade.passed and absent):
        return grade
    error = f"{absent} of the tests were skipped or did not run"
    return replace(grade, verdict=Verdict.RUNTIME_ERROR, error=error)
