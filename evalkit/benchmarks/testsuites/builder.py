"""From a draft to tests: inputs that are legal, with outputs that a quorum agrees on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from evalkit.benchmarks.testsuites.ballot import family
from evalkit.benchmarks.testsuites.draft import SuiteDraft, arguments_of
from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.options import Hardening
from evalkit.benchmarks.testsuites.trials import (
    JUNK,
    Decision,
    GenerateInputs,
    OutputVote,
    TryChecker,
    ValidateInputs,
    Voter,
)
from evalkit.data.contests.solved import (
    KnownSolution,
    SolvedProblem,
    lacks_testlib,
    one_problem,
    tool_of,
    with_testlib,
)
from evalkit.judge.suite import Case, Cases, HelperProgram, Suite
from evalkit.judge.verdict import clip
from evalkit.judge.work import Given, NoMaterial, Result, Work

_ASSUMED_LEGAL = 3  # of the first tests, for a problem that has no samples


@dataclass
class TestBatch:
    """The tests that a draft gave, and what went wrong in making them."""

    suite: Suite  # the problem's own, with the draft's checker if that is sound
    tests: dict[Case, str] = field(default_factory=dict)  # each new one, with its command
    notes: list[str] = field(default_factory=list)
    failures: dict[str, list[str]] = field(default_factory=dict)  # commands, by what went wrong
    validator: HelperProgram | None = None  # if it is sound
    wants_checker: bool = False  # the model wrote one, sound or not
    # Legal inputs that were dropped since right solutions fail or differ on them: why, by command.
    disputed: dict[str, str] = field(default_factory=dict)
    illegal: set[str] = field(default_factory=set)  # commands, as the validator says
    is_split: bool = False  # one more right solution could settle one of those

    def fail(self, command: str, reason: str) -> None:
        self.failures.setdefault(reason, []).append(command)


class TestBuilder:
    """For one problem. Its methods raise JudgeError, or BadProblemError if it is at fault."""

    def __init__(
        self,
        solved: SolvedProblem,
        judge: MultiLanguageJudge,
        options: Hardening,
        testlib: str | None,
    ) -> None:
        self._solved = solved
        self._judge = judge
        self._seconds = options.generator_timeout
        self._testlib = testlib
        self._originals = solved.suite.cases.load()
        self._samples = solved.samples or tuple(self._originals[:_ASSUMED_LEGAL])
        self._decided: dict[tuple[HelperProgram | None, bytes], Decision] = {}
        # The model may not replace the data set's own validator or checker.
        own = solved.validator
        self.own_validator = own if own and not self._validator_fault(own) else None
        self.has_checker = bool(solved.suite.checker or solved.suite.confined_checker)

    def tool(self, source: str) -> HelperProgram | None:
        return with_testlib(tool_of(source), self._testlib)

    def checker(self, source: str) -> HelperProgram | None:
        tool = self.tool(source)
        return replace(tool, convention="function") if tool and tool.language == "python" else tool

    def make(
        self,
        draft: SuiteDraft,
        references: Sequence[KnownSolution],
        quorum: int,
        vet: Callable[[Suite], str],
    ) -> TestBatch:
        """`vet` gives a reason to reject a new checker that has passed the basic probes."""
        batch = TestBatch(self._solved.suite)
        if checker := None if self.has_checker else self.checker(draft.checker):
            batch.wants_checker = True
            self._adopt(checker, batch, vet)
        generator = self.tool(draft.generator)
        validator = self.own_validator or self.tool(draft.validator)
        faults = {
            "generator": self._unrunnable(generator),
            "validator": "" if self.own_validator else self._validator_fault(validator),
        }
        batch.notes += [f"The {name} is of no use: {why}" for name, why in faults.items() if why]
        batch.notes += ["There are no commands."] * (not draft.commands)
        inputs = (
            self._inputs(generator, draft, batch) if generator and not faults["generator"] else {}
        )
        batch.validator = None if faults["validator"] else validator
        if batch.validator and inputs:
            self._vote(self._legal(batch.validator, inputs, batch), references, quorum, batch)
        return batch

    def illegal(self, validator: HelperProgram, tests: Sequence[Case]) -> set[Case]:
        work = ValidateInputs(validator, tuple(case.input for case in tests), self._seconds)
        return {case for case, why in zip(tests, self._run(work, NoMaterial()), strict=True) if why}

    def _adopt(self, checker: HelperProgram, batch: TestBatch, vet: Callable[[Suite], str]) -> None:
        suite = replace(batch.suite, confined_checker=checker)
        probed = replace(suite, cases=Cases(self._samples + tuple(self._originals[:20])))
        probe = TryChecker(self._judge.limits())
        if why := self._unrunnable(checker) or self._run(probe, probed) or vet(suite):
            batch.notes.append(f"The checker was not used: {why}")
        else:
            batch.suite = suite

    def _unrunnable(self, tool: HelperProgram | None) -> str:
        if not tool:
            return "there is none"
        if lacks_testlib(tool):
            return "testlib.h is not available, so write it in Python"
        return "" if self._judge.version(tool.language) else "only Python can be run here"

    def _validator_fault(self, validator: HelperProgram | None) -> str:
        if (why := self._unrunnable(validator)) or not validator:
            return why
        inputs = (*(_tidied(case.input) for case in self._samples), JUNK)
        *on_samples, on_junk = self._run(
            ValidateInputs(validator, inputs, self._seconds), NoMaterial()
        )
        for given, objection in zip(inputs, on_samples, strict=False):
            if objection:
                return f"it rejects the legal input {clip(given)!r}: {objection}"
        # Where the input is any line of text, nonsense is legal.
        takes_text = self._samples and all(_is_a_line_of_text(c.input) for c in self._samples)
        return "" if on_junk or takes_text else f"it accepts the nonsense {JUNK.decode()!r}"

    def _inputs(
        self, generator: HelperProgram, draft: SuiteDraft, batch: TestBatch
    ) -> dict[bytes, str]:
        """Each new and distinct one, with the first command that made it."""
        commands = {}
        for command in draft.commands:
            try:
                commands[command] = arguments_of(command)
            except ValueError as error:
                batch.fail(command, str(error))
        work = GenerateInputs(
            generator, (*commands.values(),), self._seconds, self._judge.limits().memory
        )
        old, inputs = {_tidied(case.input) for case in self._originals}, dict[bytes, str]()
        for command, made in zip(commands, self._run(work, NoMaterial()), strict=True):
            if why := made.error or self._malformed(made.input):
                batch.fail(command, f"the generator failed: {why}")
            elif _tidied(made.input) not in old:
                inputs.setdefault(_tidied(made.input), command)
        return inputs

    def _malformed(self, given: bytes) -> str:
        try:
            if not given.decode().strip():
                return "it printed nothing"
            if not self._solved.suite.function:
                return ""
            count = len(Case(given, b"").arguments())
        except (ValueError, RecursionError):
            return (
                f"it must print {'a JSON value a line' if self._solved.suite.function else 'UTF-8'}"
            )
        wanted = len(self._samples[0].arguments()) if self._samples else count
        return "" if count == wanted else f"it printed {count} arguments, not {wanted}"

    def _legal(
        self, validator: HelperProgram, inputs: dict[bytes, str], batch: TestBatch
    ) -> dict[bytes, str]:
        objections = self._run(
            ValidateInputs(validator, tuple(inputs), self._seconds), NoMaterial()
        )
        legal = {}
        for (given, command), objection in zip(inputs.items(), objections, strict=True):
            if objection:
                batch.fail(command, f"the validator rejected the input: {objection}")
                batch.illegal.add(command)
            else:
                legal[given] = command
        return legal

    def _vote(
        self,
        inputs: dict[bytes, str],
        references: Sequence[KnownSolution],
        quorum: int,
        batch: TestBatch,
    ) -> None:
        checker = batch.suite.confined_checker
        # The smallest come first, because a solution is given up after a few timeouts.
        if new := sorted(
            (each for each in inputs if (checker, each) not in self._decided), key=len
        ):
            voters = tuple(
                Voter(each.name, family(each), self._judge.limits(each.language), each.program)
                for each in references
            )
            suite = replace(batch.suite, cases=Cases(tuple(Case(given, b"") for given in new)))
            for given, decision in zip(
                new, self._run(OutputVote(voters, quorum), suite), strict=True
            ):
                self._decided[checker, given] = decision
        self._decided = {(checker, given): self._decided[checker, given] for given in inputs}
        for given, command in inputs.items():
            expected, objection, is_split = self._decided[checker, given]
            if expected is None:
                batch.fail(command, f"too few references agree on {clip(given)!r}: {objection}")
                batch.disputed[command] = objection
                batch.is_split |= is_split
            else:
                batch.tests[Case(given, expected)] = command

    def _run(self, work: Work[Given, Result], material: Given) -> Result:
        with one_problem():
            return self._judge.executor.submit(work, material).result()


def _tidied(given: bytes) -> bytes:
    """Strict validators want Unix line ends, and one at the end."""
    return given.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"


def _is_a_line_of_text(given: bytes) -> bool:
    return b"\n" not in given.strip() and given.lower() != given.upper()
