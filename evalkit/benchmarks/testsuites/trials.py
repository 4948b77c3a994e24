"""What hardening runs on the judge's workers: generators, validators, solutions and checkers.

A program's failure is returned as a result, since the model is told about it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from evalkit.judge.checker_proof import JUNK as JUNK
from evalkit.judge.checker_proof import accepts
from evalkit.judge.program import CheckerError, RunLimits
from evalkit.judge.rules import Comparison
from evalkit.judge.suite import Case, HelperProgram, Suite
from evalkit.judge.verdict import Grade, Verdict, clip
from evalkit.judge.work import Attempt, NoMaterial, Result, Work, WorkerContext
from evalkit.sandbox.policy import MB, Limits

if TYPE_CHECKING:
    from evalkit.judge.runtimes import TestRun

LARGEST_INPUT = 16 * MB
_ALL_INPUTS = 128 * MB
_ALL_OUTPUTS = 8 * LARGEST_INPUT  # of one reference
_MOST_TIMEOUTS = 3  # after which a program is not run on the remaining inputs
_MOST_PROBED = 12  # tests
_SKIPPED = f"it was not run, after {_MOST_TIMEOUTS} that passed the time limit"
_UNUSED_OPTION = b"FAIL Opts: unused key"  # testlib prints it at exit, after the whole input
_NO_LIBRARY = re.compile(r"^(ImportError|ModuleNotFoundError): ", re.MULTILINE)

TestOutcome = Grade | CheckerError | None  # a program on one test; None where it was not run


def lacks_library(error: str) -> bool:
    """Such a crash is this machine's doing, and says nothing of the program or the test."""
    return bool(_NO_LIBRARY.search(error))


class GeneratedInput(NamedTuple):
    input: bytes = b""
    error: str = ""


@dataclass(frozen=True)
class GenerateInputs(Work[NoMaterial, list[GeneratedInput]]):
    generator: HelperProgram
    commands: tuple[tuple[str, ...], ...]  # the arguments of each run
    seconds: float
    memory: int

    def do(self, material: NoMaterial, worker: WorkerContext) -> Attempt[list[GeneratedInput]]:
        from evalkit.judge.helper_runner import BuildError, HelperRunner, how_it_failed

        limits = Limits(self.seconds, self.memory, LARGEST_INPUT)
        made: list[GeneratedInput] = []
        timeouts = size = 0
        for arguments in self.commands:
            if timeouts >= _MOST_TIMEOUTS or size > _ALL_INPUTS:
                is_full = f"it was not run: the inputs before it fill {_ALL_INPUTS // MB} MB"
                made.append(GeneratedInput(error=is_full if size > _ALL_INPUTS else _SKIPPED))
                continue
            try:
                done = HelperRunner.of(worker).run(self.generator, arguments, limits)
            except BuildError as error:
                return Attempt(
                    [GeneratedInput(error=f"it does not compile: {error}")] * len(self.commands)
                )
            timeouts += done.exit.breach in ("time", "wall")
            if done.exit.succeeded or (not done.exit.breach and _UNUSED_OPTION in done.stderr):
                made.append(GeneratedInput(done.stdout))
                size += len(done.stdout)
            else:
                made.append(GeneratedInput(error=how_it_failed(done)))
        return Attempt(made)


@dataclass(frozen=True)
class ValidateInputs(Work[NoMaterial, list[str]]):
    """For each input, why the validator rejects it. Empty if it is legal."""

    validator: HelperProgram
    inputs: tuple[bytes, ...]
    seconds: float

    def do(self, material: NoMaterial, worker: WorkerContext) -> Attempt[list[str]]:
        from evalkit.judge.helper_runner import LIMITS, BuildError, HelperRunner, how_it_failed

        validator, limits = self.validator, replace(LIMITS, seconds=self.seconds)
        legal = 42 if validator.convention == "kattis" else 0
        reasons, timeouts = [], 0
        for given in self.inputs:
            if timeouts >= _MOST_TIMEOUTS:
                reasons.append(_SKIPPED)
                continue
            try:
                done = HelperRunner.of(worker).run(validator, validator.flags, limits, given)
            except BuildError as error:
                return Attempt([f"it does not compile: {error}"] * len(self.inputs))
            timeouts += done.exit.breach in ("time", "wall")
            is_legal = done.exit.status == legal and not done.exit.breach
            reasons.append("" if is_legal else how_it_failed(done))
        return Attempt(reasons)


@dataclass(frozen=True)
class JudgeEach(Work[Suite, list[TestOutcome]]):
    limits: RunLimits
    program: str

    def do(self, material: Suite, worker: WorkerContext) -> Attempt[list[TestOutcome]]:
        grader = self.limits.grader(material, worker)
        outcomes: list[TestOutcome] = [None] * len(grader.cases)
        failures = []
        for index, run in enumerate(_runs(self.limits, self.program, material, worker)):
            failures += [run] * bool(run.failure)
            try:
                is_right = not run.failure and grader.accepts(index, run.output)
            except CheckerError as error:
                outcomes[index] = error
                continue
            outcomes[index] = (
                Grade(verdict=Verdict.ACCEPTED) if is_right else grader.failure(index, run)
            )
        return _attempt(outcomes, failures)


class Decision(NamedTuple):
    expected: bytes | None
    objection: str = ""
    is_split: bool = False  # some reference gave an answer, so one more could settle it


class Voter(NamedTuple):
    name: str
    family: str  # copies of one program share it
    limits: RunLimits
    program: str


@dataclass(frozen=True)
class OutputVote(Work[Suite, list[Decision]]):
    """Chooses each input's expected output: one that a quorum and a majority of references give.

    Outputs agree if the suite's comparison says so. A crash votes against; a timeout abstains.
    """

    voters: tuple[Voter, ...]
    quorum: int

    def do(self, material: Suite, worker: WorkerContext) -> Attempt[list[Decision]]:
        first = self.voters[0].limits
        cases = first.grader(material, worker).cases
        outputs: list[dict[bytes, list[Voter]]] = [{} for _ in cases]
        failures: list[dict[Voter, TestRun]] = [{} for _ in cases]
        for voter in self.voters:
            room = _ALL_OUTPUTS
            for index, run in enumerate(_runs(voter.limits, voter.program, material, worker)):
                if not run.failure and len(run.output) <= min(LARGEST_INPUT, room):
                    room -= len(run.output)
                    outputs[index].setdefault(run.output, []).append(voter)
                elif run.failure and run.failure is not Verdict.COMPILE_ERROR:
                    failures[index][voter] = run
        is_right = first.is_right(material, worker)
        decisions = [
            self._decide(is_right, case.input, outputs[index], failures[index])
            for index, case in enumerate(cases)
        ]
        return _attempt(decisions, [run for runs in failures for run in runs.values()])

    def _decide(
        self,
        is_right: Comparison,
        given: bytes,
        outputs: dict[bytes, list[Voter]],
        failures: dict[Voter, "TestRun"],
    ) -> Decision:
        passing = {a: {b for b in outputs if accepts(is_right, Case(given, a), b)} for a in outputs}
        valid = [each for each in outputs if each in passing[each]]
        # A checker that accepts b for a, but not a for b, has found b to be the better answer.
        unbeaten = [a for a in valid if all(a in passing[b] for b in valid if b in passing[a])]
        agreeing = {a: [voter for b in passing[a] for voter in outputs[b]] for a in unbeaten}
        if agreeing:
            best = max(agreeing, key=lambda a: (_votes(agreeing[a]), len(outputs[a])))
            against = [voter for b in outputs.keys() - passing[best] for voter in outputs[b]]
            against += [
                voter
                for voter, run in failures.items()
                if run.failure is Verdict.RUNTIME_ERROR and not lacks_library(run.error)
            ]
            if len(agreeing[best]) >= self.quorum and _votes(agreeing[best]) > _votes(against):
                return Decision(best)
        reasons = [
            f"{' and '.join(voter.name for voter in voters)} gave {clip(text.strip())!r}"
            for text, voters in sorted(outputs.items(), key=lambda pair: -len(pair[1]))[:3]
        ]
        reasons += [
            f"{voter.name} ended with {run.failure} {clip(run.error)}".strip()
            for voter, run in list(failures.items())[:3]
        ]
        reasons += ["the checker accepts none of these"] * bool(outputs and not valid)
        objection = "; ".join(reasons) or "no reference gave an output of a usable size"
        return Decision(None, objection, bool(valid))


def _votes(voters: Sequence[Voter]) -> int:
    return len({voter.family for voter in voters})


@dataclass(frozen=True)
class TryChecker(Work[Suite, str]):
    """What is wrong with the suite's checker, as far as its own tests can tell."""

    limits: RunLimits

    def do(self, material: Suite, worker: WorkerContext) -> Attempt[str]:
        cases = sorted(material.cases.load(), key=lambda case: len(case.input))[:_MOST_PROBED]
        spaces_count = material.tokens and material.tokens.space_change_sensitive
        endings = () if material.function or spaces_count else (b"", b" \n")
        try:
            return Attempt(_objection(self.limits.is_right(material, worker), cases, endings))
        except CheckerError as error:
            return Attempt(str(error))


def _objection(is_right: Comparison, cases: Sequence[Case], endings: Sequence[bytes]) -> str:
    """A right answer must stay right when its trailing whitespace is any of `endings`."""
    for case in cases:
        shown = f"for the input {clip(case.input)!r}"
        if not is_right(case, case.expected):
            return f"it rejects the right answer {clip(case.expected)!r} {shown}"
        if is_right(case, JUNK):
            return f"it accepts the nonsense {JUNK.decode()!r} {shown}"
    for case in cases[:1]:
        for answer in (case.expected.rstrip() + ending for ending in endings):
            if not is_right(case, answer):
                return f"it rejects {clip(answer)!r}, but blank space at the end must not count"
    others = [(a, b.expected) for a in cases for b in cases if a.expected != b.expected]
    if len(others) > 2 and all(accepts(is_right, *pair) for pair in others):
        return "it accepts the answer to every other test too"
    return ""


def _runs(
    limits: RunLimits, program: str, suite: Suite, worker: WorkerContext
) -> Iterator["TestRun"]:
    timeouts = 0
    with closing(limits.grader(suite, worker).runs(limits.runtime(worker)[1], program)) as runs:
        for run in runs:
            yield run
            timeouts += run.failure is Verdict.TIME_LIMIT
            if timeouts >= _MOST_TIMEOUTS or run.failure is Verdict.COMPILE_ERROR:
                return


def _attempt(result: Result, failures: Sequence["TestRun"]) -> Attempt[Result]:
    from evalkit.judge.grader import attempt_of

    return attempt_of(result, [run.exit for run in failures if run.exit], bool(failures))
