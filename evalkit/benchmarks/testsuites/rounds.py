"""Hardens one problem: divides its solutions, runs the rounds, and measures the result."""

import re
from collections.abc import Iterable, Sequence

from pydantic import ValidationError

from evalkit.benchmarks.testsuites import outcomes
from evalkit.benchmarks.testsuites.ballot import LEAST_TO_OUTVOTE, family, is_known_right, votes
from evalkit.benchmarks.testsuites.builder import TestBuilder
from evalkit.benchmarks.testsuites.draft import MOST_COMMANDS, SuiteDraft
from evalkit.benchmarks.testsuites.feedback_loop import (
    CUT_OFF,
    OVERFLOW,
    FeedbackLoop,
    HardeningContext,
    RoundState,
    TooFewVotersError,
)
from evalkit.benchmarks.testsuites.findings import failing_accepted
from evalkit.benchmarks.testsuites.outcomes import Record
from evalkit.benchmarks.testsuites.review import Judged, Reviewer, judge_all
from evalkit.data.contests.solved import KnownSolution, SolvedProblem
from evalkit.data.statements import allows_several_answers
from evalkit.journaled_model import NoReplyError
from evalkit.judge.suite import NO_CASES, digest_of
from evalkit.judge.verdict import clip
from evalkit.runner.steps import StepStore

_QUORUM = 2
_MOST_VOTERS = 9
_REFUSED = re.compile(r"HTTP (400|413|422)\b")


def key_of(solved: SolvedProblem) -> str:
    """A hash of the whole problem, so that its saved rounds are not reused after it changes."""
    tools = repr((solved.generator, solved.commands, solved.validator))
    solutions = map(repr, solved.solutions)
    return digest_of(solved.problem.statement, solved.suite.digest, tools, *solutions)[:16]


def harden_problem(
    solved: SolvedProblem, context: HardeningContext
) -> tuple[SolvedProblem, Record]:
    """Raises JudgeError if the judge itself fails, and BadProblemError if the problem is why."""
    options, judge, key = context.options, context.judge, key_of(solved)
    if not any(each.is_right for each in solved.solutions):
        return solved, {"status": "skipped", "reason": "it has no right solution"}
    suite = solved.with_suite(cases=NO_CASES).suite if options.only_generate else solved.suite
    before = judge_all(judge, distinct(solved.solutions), suite)
    # A generation that passed when it was saved, but fails here, could be right or wrong.
    refuted = {each for each, outcome in before.items() if each.is_presumed and not outcome.passed}
    before |= {
        each: outcomes.Outcome("unlabelled") for each in refuted if not before[each].is_apart
    }
    usable = [each for each, outcome in before.items() if not outcome.is_apart]
    right = [each for each in usable if each.is_right]
    is_sole = len(right) == 1 and not right[0].is_presumed
    quorum = options.quorum or (1 if is_sole else _QUORUM)
    if len(right) < quorum:
        reason = f"fewer right solutions can be judged than the --quorum of {quorum}"
        lost = [before[s] for s in before if s.is_right and before[s].is_apart]
        if lost:
            reason += f". One is counted apart as {lost[0].verdict} {clip(lost[0].error)}".rstrip()
        apart = outcomes.apart_of(before.items())
        return solved, {"status": "skipped", "reason": reason, "apart": apart}

    held = [] if options.only_generate else held_out(usable, options.holdout, quorum)
    state = _saved_state(context.rounds, solved.id, key) or RoundState(
        key=key, held_out=[each.name for each in held], draft=_first_draft(solved)
    )
    while True:
        ending = _run_rounds(solved, context, state, before, quorum)
        if isinstance(ending, tuple):
            break
        # The rounds are judged again with more voters. Their replies are in the journal.
        names = [name for name in state.held_out if name not in ending]
        state = RoundState(key=key, held_out=names, draft=_first_draft(solved))
    hardened, after, record = ending
    best, own_tests = state.best, len(solved.suite.cases.load())
    return hardened, record | {
        "tests_added": len(best.tests) if best else 0,
        "checker_written": bool(best and best.has_checker),
        "quorum": quorum,
        "best_round": best.round if best else 0,
        "rounds": state.rounds,
        "is_over": state.is_over,
        "apart": outcomes.apart_of(after.items()),
        "failing_accepted": failing_accepted(
            after, own_tests, best.commands if best else [], state.held_out
        ),
        "disputed": state.disputed,
        "called_to_vote": [each.name for each in held if each.name not in state.held_out],
        "validator_written": hardened.validator != solved.validator,
        **({} if options.only_generate else _figures(before, after, state.held_out)),
    }


def _run_rounds(
    solved: SolvedProblem, context: HardeningContext, state: RoundState, before: Judged, quorum: int
) -> tuple[SolvedProblem, Judged, Record] | set[str]:
    """The new problem, its verdicts and its status. Or the held-out solutions that must vote."""
    options, judge = context.options, context.judge
    usable = [each for each, outcome in before.items() if not outcome.is_apart]
    seen = {each: before[each] for each in usable if each.name not in state.held_out}
    references = sorted((s for s in seen if s.is_right), key=lambda s: not seen[s].passed)
    trusted = [each for each in usable if is_known_right(each) and before[each].passed]
    voters = [each for each in trusted if each in seen]
    families = {*map(family, voters)}
    reserve = [each for each in trusted if family(each) not in families]
    is_open = allows_several_answers(solved.problem.statement)
    loop = FeedbackLoop(
        context,
        solved,
        TestBuilder(solved, judge, options, context.testlib),
        None
        if options.only_generate
        else Reviewer(judge, solved.suite, seen, options.spare_tests, quorum, is_open),
        references[: max(_MOST_VOTERS, quorum)],
        quorum,
        has_reserve=bool(reserve) and len(families) <= max(quorum, LEAST_TO_OUTVOTE),
    )
    record: Record = {}
    try:
        loop.run(state)
    except TooFewVotersError:
        return {reserve[0].name}
    except NoReplyError as error:
        record = _without_reply(str(error))
    if not (state.best and state.best.round):
        is_cut = any(CUT_OFF in each["faults"] for each in state.rounds)
        reason = "no round gave a test that adds anything"
        reason += ". A reply was cut off: raise --max_tokens, with a new --out" * is_cut
        return solved, before, record or {"status": "unchanged", "reason": reason}
    solved, after = loop.hardened(state.best), before
    if not options.only_generate:
        after = {**before, **judge_all(judge, usable, solved.suite)}
    # The working set's majority must not outvote what is the majority of all.
    passing = [each for each in trusted if after[each].passed]
    unheard = {each.name for each in trusted if each not in seen}
    if state.best.contested and unheard and votes(passing) <= votes({*trusted} - {*passing}):
        return unheard
    return solved, after, record or {"status": "hardened"}


def _without_reply(error: str) -> Record:
    record = {"status": "incomplete", "reason": f"the model gave no reply: {error}"}
    if OVERFLOW.search(error):
        mend = "Give the server a longer context, or lower --max_tokens with a new --out"
    elif _REFUSED.search(error):
        mend = "The server refuses this request: mend what it names, or use another --model"
    else:
        return record
    return record | {"mend": mend}


def distinct(solutions: Iterable[KnownSolution]) -> list[KnownSolution]:
    """Without copies, which would vote twice or be both seen and held out. Shuffled by hash."""
    first: dict[str, KnownSolution] = {}
    for each in solutions:
        first.setdefault(digest_of(each.language, *each.program.split()), each)
    return [first[digest] for digest in sorted(first)]


def held_out(solutions: Sequence[KnownSolution], share: float, quorum: int) -> list[KnownSolution]:
    """At least one of each kind, so long as the loop keeps a quorum and one wrong solution."""
    held = []
    for is_right, needed in ((True, quorum), (False, 1)):
        kind = [each for each in solutions if each.is_right is is_right]
        wanted = max(1, round(share * len(kind))) if share else 0
        held += kind[: max(0, min(wanted, len(kind) - needed))]
    return held


def _saved_state(rounds: StepStore, problem_id: str, key: str) -> RoundState | None:
    """The replies are in the journal, so a lost state costs only time."""
    try:
        state = RoundState.model_validate(rounds.note(problem_id))
    except ValidationError:
        return None
    return state if state.key == key else None


def _first_draft(solved: SolvedProblem) -> SuiteDraft:
    if not solved.generator:
        return SuiteDraft()
    return SuiteDraft(generator=solved.generator.source, commands=solved.commands[:MOST_COMMANDS])


def _figures(before: Judged, after: Judged, held: list[str]) -> Record:
    """Before and after are of the same solutions: those that have a verdict both times."""
    both = [each for each in before if not (before[each].is_apart or after[each].is_apart)]

    def counts(solutions: list[KnownSolution]) -> Record:
        return {
            name: outcomes.counts_of((each, judged[each]) for each in solutions)
            for name, judged in (("before", before), ("after", after))
        }

    return {
        "held_out": counts([each for each in both if each.name in held]),
        "in_loop": counts([each for each in both if each.name not in held]),
        "held_out_solutions": held,
        "overturned": {
            each.name: after[each].verdict
            for each in both
            if each.is_presumed and before[each].passed and not after[each].passed
        },
    }
