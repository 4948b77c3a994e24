"""The rounds of one problem: ask the model, try its tests, and keep the best round."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from evalkit.benchmarks.testsuites.builder import TestBatch, TestBuilder
from evalkit.benchmarks.testsuites.draft import MOST_COMMANDS, NO_TAGS, SuiteDraft
from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.options import Hardening
from evalkit.benchmarks.testsuites.outcomes import Record
from evalkit.benchmarks.testsuites.review import Review, Reviewer
from evalkit.benchmarks.testsuites.trials import LARGEST_INPUT
from evalkit.data.contests.solved import KnownSolution, SolvedProblem
from evalkit.journaled_model import JournaledModel, NoReplyError
from evalkit.judge.suite import Case, Cases
from evalkit.judge.verdict import clip
from evalkit.results.journal import Key, SavedReply
from evalkit.runner.steps import StepStore
from evalkit.sandbox.policy import MB
from evalkit.templates import Templates

_MOST_FAULTS = 8  # fed back in one round
OVERFLOW = re.compile(
    r"\bcontext\b(?! deadline| cancel)|prompt is too long|too many tokens", re.IGNORECASE
)
CUT_OFF = "Your reply was cut off at the limit on its length. Write less."


@dataclass(frozen=True)
class HardeningContext:
    """What all of a job's problems share."""

    options: Hardening
    judge: MultiLanguageJudge
    model: JournaledModel
    templates: Templates
    testlib: str | None
    rounds: StepStore  # each problem's RoundState, by its id


class BestRound(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    round: int = 0  # 0 is the original suite
    merit: tuple[float, int]
    draft: SuiteDraft = SuiteDraft()
    has_checker: bool = False
    tests: list[Case] = []
    commands: list[str] = []  # of each test. Earlier releases did not save them
    contested: list[Case] = []  # the tests on which an accepted solution was outvoted


class RoundState(BaseModel):
    format_version: Literal[1] = 1
    key: str  # of the problem and its solutions
    held_out: list[str]
    draft: SuiteDraft
    best: BestRound | None = None
    feedback: dict[str, Any] | None = None
    rounds: list[dict[str, Any]] = []
    is_over: bool = False  # another round has nothing to mend, or cannot be asked for
    disputed: dict[str, str] = {}  # why, by command


class TooFewVotersError(Exception):
    """The working set is split over a test, and a held-out solution could settle it."""


@dataclass(frozen=True)
class FeedbackLoop:
    context: HardeningContext
    solved: SolvedProblem
    builder: TestBuilder
    reviewer: Reviewer | None  # None: only generate
    references: list[KnownSolution]
    quorum: int
    has_reserve: bool  # whether a held-out solution would be called to vote

    def run(self, state: RoundState) -> None:
        """Each round is saved as it ends. After a NoReplyError, `state` has those so far."""
        if not state.best:
            state.best = BestRound(merit=self._review(TestBatch(self.solved.suite)).score)
        while not state.is_over and len(state.rounds) < self.context.options.rounds:
            try:
                self._try_reply(state, state.best, self._ask(state))
            except NoReplyError as error:
                if not (state.rounds and OVERFLOW.search(str(error))):
                    raise
                state.rounds[-1]["faults"].append(f"The next round could not be asked: {error}")
                state.is_over = True
            self.context.rounds.save_note(self.solved.id, state.model_dump(mode="json"))

    def _ask(self, state: RoundState) -> SavedReply:
        context, suite = self.context, self.solved.suite
        usual = "cpp" if context.testlib and not suite.function else "python"
        limits = context.judge.limits().for_test(suite)
        prompt = context.templates.prompt(
            problem=self.solved.problem,
            title=self.solved.problem.row.get("question_title", ""),
            function=suite.function,
            samples=[clip(case.input.strip()) for case in self.solved.samples[:2]],
            language=context.options.generator_language or usual,
            testlib=bool(context.testlib),
            needs_validator=not self.builder.own_validator,
            takes_checker=not self.builder.has_checker,
            limits={
                "commands": MOST_COMMANDS,
                "seconds": f"{context.options.generator_timeout:g}",
                "megabytes": LARGEST_INPUT // MB,
                "generator_memory": context.judge.limits().memory // MB,
                "solution_seconds": f"{limits.seconds:g}",
                "solution_memory": f"{limits.memory / MB:g}",
            },
            draft=state.draft,
            feedback=state.feedback,
        )
        key = Key(self.solved.id, state.key, 0, len(state.rounds))
        return context.model.ask(key, prompt).result()

    def _try_reply(self, state: RoundState, best: BestRound, reply: SavedReply) -> None:
        draft, notes = state.draft.revised(reply.text)
        if reply.finish == "length":
            notes = [CUT_OFF, *(note for note in notes if note != NO_TAGS)]
        last = state.rounds[-1] if state.rounds else {}
        if last.get("outvoted") and notes == [NO_TAGS] and not _has_more_to_mend(state):
            notes = []  # the model stands by its tests
        vet = self.reviewer.objection_to_checker if self.reviewer else lambda _: ""
        batch = self.builder.make(draft, self.references, self.quorum, vet)
        review = self._review(batch)
        if batch.is_split and self.has_reserve:
            raise TooFewVotersError
        state.best = best = self._still_sound(best, draft, batch, review)
        faults = list(dict.fromkeys([*notes, *batch.notes]))
        faults += [_failure(reason, commands) for reason, commands in batch.failures.items()]
        if not batch.tests and not faults:
            faults.append("Every input is one of the problem's own tests.")
        shown = self.context.options.max_sample_solutions
        state.draft, state.disputed = draft, _still_disputed(state, batch)
        state.feedback = {
            "tests": len(batch.tests),
            "faults": faults[:_MOST_FAULTS],
            "wrongly_accepted": review.wrongly_accepted[:shown],
            "wrongly_rejected": review.wrongly_rejected[:shown],
        }
        figures: Record = {"commands": len(draft.commands), "tests": len(batch.tests)}
        figures |= {"kept": len(review.tests), **review.counts, "faults": faults[:_MOST_FAULTS]}
        outvoted = {e["name"]: e["command"] for e in review.wrongly_rejected if e["is_outvoted"]}
        state.rounds.append(figures | ({"outvoted": outvoted} if outvoted else {}))
        # The model gets one round to object to a finding, as by mending its validator.
        is_news = outvoted.keys() - last.get("outvoted", {}).keys()
        has_vetoes = len(review.wrongly_rejected) > len(outvoted)
        state.is_over = not (faults or review.wrongly_accepted or has_vetoes or is_news)
        # On a tie the later round wins, unless it keeps fewer tests.
        is_better = (review.score, len(review.tests)) >= (best.merit, len(best.tests))
        if is_better and (review.tests or review.score > best.merit):
            state.best = self._as_best(len(state.rounds), draft, batch, review)

    def _as_best(
        self, round: int, draft: SuiteDraft, batch: TestBatch, review: Review
    ) -> BestRound:
        has_checker = batch.suite.confined_checker != self.solved.suite.confined_checker
        return BestRound(
            round=round if review.tests or has_checker else 0,
            merit=review.score,
            draft=draft,
            has_checker=has_checker,
            tests=review.tests,
            commands=[batch.tests[case] for case in review.tests],
            contested=[case for case in review.tests if case in review.contested],
        )

    def _still_sound(
        self, best: BestRound, draft: SuiteDraft, batch: TestBatch, review: Review
    ) -> BestRound:
        """The best round, less the tests that this later one calls illegal or no longer upholds.

        An illegal test rejects wrong solutions too, so its round would otherwise stay the best.
        """
        withdrawn, tools = {*best.contested} - review.sound, best.draft
        is_new = not self.builder.own_validator and draft.validator != tools.validator
        if is_new and batch.validator and best.tests:
            withdrawn |= self.builder.illegal(batch.validator, best.tests)
            tools = tools.model_copy(update={"validator": draft.validator})
        if not withdrawn:
            return best
        commands = dict(zip(best.tests, best.commands, strict=False))
        rest = TestBatch(
            self._with_checker(best).suite,
            {case: commands.get(case, "") for case in best.tests if case not in withdrawn},
            wants_checker=best.has_checker,
        )
        return self._as_best(best.round, tools, rest, self._review(rest))

    def _with_checker(self, best: BestRound) -> SolvedProblem:
        if not best.has_checker:
            return self.solved
        return self.solved.with_suite(confined_checker=self.builder.checker(best.draft.checker))

    def _review(self, batch: TestBatch) -> Review:
        return self.reviewer.review(batch) if self.reviewer else Review(list(batch.tests))

    def hardened(self, best: BestRound) -> SolvedProblem:
        """The problem's own tests come first, and none of them is dropped."""
        solved, builder = self._with_checker(best), self.builder
        return replace(
            solved.with_suite(cases=Cases((*solved.suite.cases.load(), *best.tests))),
            generator=builder.tool(best.draft.generator),
            validator=builder.own_validator or builder.tool(best.draft.validator),
            commands=best.draft.commands,
        )


def _still_disputed(state: RoundState, batch: TestBatch) -> dict[str, str]:
    """Removing a command does not explain why an accepted solution failed on its input."""
    outvoted = state.rounds[-1].get("outvoted", {}) if state.rounds else {}
    earlier = state.disputed | {
        command: f"{name} failed and was outvoted, but a later round did not make this test"
        for name, command in outvoted.items()
    }
    settled = {*batch.tests.values(), *batch.illegal}
    settled |= {*map(clip, settled)}
    unsettled = {command: why for command, why in earlier.items() if command not in settled}
    return unsettled | batch.disputed


def _has_more_to_mend(state: RoundState) -> bool:
    feedback = state.feedback or {}
    return bool(feedback.get("faults") or feedback.get("wrongly_accepted"))


def _failure(reason: str, commands: list[str]) -> str:
    others = f" and {len(commands) - 1} more" * (len(commands) > 1)
    return f"`{clip(commands[0])}`{others}: {reason}"
