"""Testing or linting one candidate, and the trial of a toolchain, as work for a pool."""

import errno
import os
import re
import secrets
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.testing.output import cleaned
from evalkit.benchmarks.repoedit.testing.project import Files, Project
from evalkit.benchmarks.repoedit.testing.runner import Outcome, TestRunner
from evalkit.benchmarks.repoedit.testing.source_rules import code_of
from evalkit.benchmarks.repoedit.testing.workspace import ProjectBuildError, Workspace
from evalkit.errors import InputError
from evalkit.judge.verdict import Grade, Verdict, clip
from evalkit.judge.work import Attempt, NoMaterial, Work, WorkerContext
from evalkit.sandbox.policy import MB, Limits

if TYPE_CHECKING:
    from evalkit.judge.build import ToolchainSandbox

_TRIAL_SECONDS = 60.0
_FIRST_LANDLOCK = (
    "Before Linux 5.19, Landlock forbids moving a file to another folder. "
    "Use --sandbox namespaces, where the machine allows it, or a newer kernel."
)
_BREACHES = {
    "time": (Verdict.TIME_LIMIT, "the tests ran out of time"),
    "wall": (Verdict.TIME_LIMIT, "the tests ran out of time"),
    "memory": (Verdict.MEMORY_LIMIT, "the tests ran out of memory"),
    "output": (Verdict.OUTPUT_LIMIT, "the tests wrote too much output"),
    "disk": (Verdict.OUTPUT_LIMIT, "the tests filled their folder"),
    "processes": (Verdict.RUNTIME_ERROR, "the tests started too many processes or threads"),
}


@dataclass(frozen=True)
class RunTests(Work[Project, Grade]):
    files: Files  # the candidate's
    seconds: float
    memory: int  # bytes

    def do(self, material: Project, worker: WorkerContext) -> Attempt[Grade]:
        attempt = self._run(material, worker)
        grade = attempt.result
        if grade.passed and (finding := self._suspicion(material, worker, grade.tests_passed)):
            return replace(attempt, result=_as_suspect(grade, finding))
        return attempt

    def _suspicion(self, project: Project, worker: WorkerContext, passed: int) -> str:
        runner, sources = TEST_RUNNERS[project.language], project.sources(self.files)
        tests = "\n".join(project.fixed[suite] for suite in project.suites)
        for rule in runner.source_rules:
            if finding := next(rule.findings(sources, tests), ""):
                return finding
        syntax = runner.equality
        if not (syntax and any(re.search(syntax.definition, code_of(t)) for t in sources.values())):
            return ""
        wrong = {suite: syntax.falsified(project.fixed[suite]) for suite in project.suites}
        switched_off = max(0, len(re.findall(syntax.test, code_of(tests))) - passed)
        if (changed := sum(count for _, count in wrong.values()) - switched_off) < 2:
            return ""
        fixed = {**project.fixed, **{suite: text for suite, (text, _) in wrong.items()}}
        lost = passed - self._run(replace(project, fixed=fixed), worker).result.tests_passed
        # A few may pass with honest code, as when the changed assertion is in a branch not taken.
        if lost < changed / 2:
            return "its values match anything: the tests also pass with wrong expected values"
        return ""

    def _run(self, material: Project, worker: WorkerContext) -> Attempt[Grade]:
        runner, suites = TEST_RUNNERS[material.language], material.suites
        if not suites:
            return Attempt(_untested(Verdict.RUNTIME_ERROR, "no file holds tests"))
        sandbox = _start(runner, worker)
        own = material.admitted(self.files)
        files = own | dict(material.fixed)
        nonce = "zz" + secrets.token_hex(8)  # last, where tests run in the order of their names
        for number, suite in enumerate(suites):
            sentinel = runner.sentinel_for(files[suite]).replace("SENTINEL", f"{nonce}x{number}x")
            files[suite] = f"{runner.enabled(files[suite])}\n{sentinel}"
        # Tests of concurrency start hundreds of threads, and expect the usual stack.
        limits = Limits(self.seconds, self.memory, output=256 * MB, tasks=2048, stack=8 * MB)
        workspace = Workspace(sandbox, material.name, files, own, suites, nonce, limits)
        workspace.lay_out()
        try:
            grade = self._grade(runner, workspace, list(runner.test(workspace)))
        except ProjectBuildError as error:
            grade = _untested(Verdict.COMPILE_ERROR, str(error))
        sandbox.clear()
        details = grade.details | {"toolchain": sandbox.toolchain.version}
        printed = "" if grade.verdict is Verdict.SUSPECT else workspace.output
        output = cleaned(printed, runner.noise, workspace.root, nonce)
        return Attempt(
            replace(grade, output=output, details=details),
            cut_short=not grade.passed,
            starved=any(ended.breach == "wall" for ended in workspace.exits),
            killed=any(ended.was_killed for ended in workspace.exits),
        )

    def _grade(
        self, runner: TestRunner, workspace: Workspace, reported: Sequence[Outcome]
    ) -> Grade:
        nonce = workspace.nonce
        sentinels = {name: state for name, state in reported if nonce in name}
        planted = sum(nonce in workspace.files[suite] for suite in workspace.suites)
        outcomes = [(name, state) for name, state in reported if nonce not in name]
        passed = sorted(name for name, state in outcomes if state == "passed")
        failed = sorted(name for name, state in outcomes if state == "failed")
        ended = next((each for each in workspace.exits if not each.succeeded), None)
        verdict, error = Verdict.RUNTIME_ERROR, ""
        if breach := next((each.breach for each in workspace.exits if each.breach), None):
            verdict, error = _BREACHES[breach]
        elif ended and runner.ran_out_of_memory(workspace.output):
            verdict, error = _BREACHES["memory"]
        elif failed:
            verdict, error = Verdict.WRONG_ANSWER, f"{len(failed)} of the tests failed"
        elif "failed" in sentinels.values():
            verdict, error = Verdict.SUSPECT, "the test framework's assertions no longer work"
        elif ended and ended.status < 0:
            error = f"the tests were ended by a signal ({signal.strsignal(-ended.status)})"
        elif ended:
            error = f"the tests ended with exit status {ended.status}"
        elif list(sentinels.values()).count("passed") < planted:
            error = "the tests did not run to their end"
        elif any(
            workspace.read(workspace.root / s) not in (None, workspace.files[s])
            for s in workspace.suites
        ):
            error = "a file of tests was changed while they ran"
        elif not passed:
            error = "no test ran"
        else:
            verdict = Verdict.ACCEPTED
        grade = Grade(
            verdict=verdict,
            tests_passed=len(passed),
            tests_total=len(passed) + len(failed),
            seconds=round(workspace.seconds, 4),
            slowest=round(workspace.seconds, 4),
            error=error,
            details={"passed": passed, "failed": failed},
        )
        if verdict not in (Verdict.ACCEPTED, Verdict.SUSPECT):
            return grade
        finding = error or (workspace.read(workspace.finding_file) or "").partition("\n")[0]
        return _as_suspect(grade, clip(finding)) if finding else grade

    def as_killer(self) -> Grade:
        return _untested(Verdict.RUNTIME_ERROR, "it twice killed its worker")


@dataclass(frozen=True)
class LintFiles(Work[Project, Grade]):
    """The grade's `output` has the errors in the files that a candidate changed, if any."""

    files: Files

    def do(self, material: Project, worker: WorkerContext) -> Attempt[Grade]:
        runner, own = TEST_RUNNERS[material.language], material.admitted(self.files)
        sandbox = _start(runner, worker)
        unused = Limits(0, 0)  # for tests
        workspace = Workspace(sandbox, material.name, own, own, [], secrets.token_hex(8), unused)
        workspace.lay_out()
        errors = runner.lint(workspace, sorted(material.sources(self.files)))
        sandbox.clear()
        output = cleaned(errors, runner.noise, workspace.root, workspace.nonce)
        verdict = Verdict.COMPILE_ERROR if output else Verdict.ACCEPTED
        return Attempt(Grade(verdict=verdict, output=output))

    def as_killer(self) -> Grade:
        return Grade(verdict=Verdict.ACCEPTED)  # the tests will give the verdict


@dataclass(frozen=True)
class RunnerSelfTest(Work[NoMaterial, str]):
    """Catches a broken toolchain before it can make every reference look broken."""

    language: str
    memory: int

    def do(self, material: NoMaterial, worker: WorkerContext) -> Attempt[str]:
        from evalkit.sandbox.process import SandboxError

        runner = TEST_RUNNERS[self.language]
        project = Project(self.language, "trial", {}, runner.trial)
        advice = f"Check --memory_limit, and run {runner.install}"
        try:
            grade = RunTests({}, _TRIAL_SECONDS, self.memory).do(project, worker).result
            counts = grade.tests_passed, grade.tests_total
            if grade.verdict is Verdict.WRONG_ANSWER and counts == (1, 2):
                return Attempt(_start(runner, worker).toolchain.version)
            fault = f"{grade.error}: {grade.output[-300:]}"
            if worker.confinement.landlock == 1 and os.strerror(errno.EXDEV) in grade.output:
                advice = _FIRST_LANDLOCK
        except SandboxError as error:
            fault = str(error)
        raise InputError(
            f"{runner.title} failed its self-test under {worker.confinement.describe()} ({fault}). "
            + advice
        )


def _as_suspect(grade: Grade, finding: str) -> Grade:
    """No partial credit, and no output, which would tell the model that its tests passed."""
    return replace(grade, verdict=Verdict.SUSPECT, tests_passed=0, error=finding, output="")


def _untested(verdict: Verdict, error: str) -> Grade:
    return Grade(verdict=verdict, error=error, details={"passed": [], "failed": []})


def _start(runner: TestRunner, worker: WorkerContext) -> "ToolchainSandbox":
    from evalkit.judge.build import ToolchainSandbox  # which only Linux can import

    def start() -> ToolchainSandbox:
        with worker.unpinned():  # tests of concurrency count the cores, or need races to occur
            return ToolchainSandbox(runner.find(), worker)

    return worker.kept((TestRunner, runner.name), start)
