"""Judges the known solutions of a stream of problems, holding only a few in memory at once."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from evalkit.benchmarks.testsuites import outcomes
from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.outcomes import Outcome, Record
from evalkit.benchmarks.testsuites.sources import Problems
from evalkit.data.contests.solved import BadProblemError, KnownSolution, Listing, SolvedProblem
from evalkit.judge.suite import Suite, digest_of
from evalkit.runner.steps import StepDatabase

_log = logging.getLogger(__name__)

_WAITING_PER_WORKER = 16  # solutions
_MOST_BYTES = 1 << 30  # of tests in memory, though one problem's may be more
_MOST_NAMED = 20  # solutions in a problem's record; the database has them all

_VERDICTS = """
CREATE TABLE IF NOT EXISTS verdicts (
    problem TEXT, solution TEXT, language TEXT, is_right INTEGER,
    verdict TEXT, failed_test INTEGER, error TEXT, key TEXT,
    PRIMARY KEY (problem, solution)
) WITHOUT ROWID;
"""


class AuditStore(StepDatabase):
    """A note for each finished problem, and a table of every verdict that users can query.

    A note's name, and a verdict's key, is a hash of everything that the result depends on.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, _VERDICTS)

    def outcomes(self, problem: str) -> dict[str, Outcome]:
        """Those that need no second try, by key."""
        query = "SELECT key, verdict, failed_test, error FROM verdicts WHERE problem = ?"
        with self.transaction() as database:
            rows = database.execute(query, [_storable(problem)]).fetchall()
        return {key: outcome for key, *rest in rows if (outcome := Outcome(*rest)).is_final}

    def save_outcome(
        self, problem: str, solutions: Sequence[KnownSolution], key: str, outcome: Outcome
    ) -> None:
        rows = (
            (problem, each.name, each.language, each.is_right, *outcome.as_fields().values(), key)
            for each in solutions
        )
        with self.transaction() as database:
            database.executemany(
                "REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (list(map(_storable, row)) for row in rows),
            )


def _storable(value: Any) -> Any:
    """SQLite refuses the lone surrogates that JSON and file names can hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


@dataclass(eq=False)
class _PendingProblem:
    """A problem that still waits for verdicts."""

    position: int
    solved: SolvedProblem
    key: str | None
    size: int
    by_key: dict[str, list[KnownSolution]] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)


class Auditor:
    def __init__(
        self, problems: Problems, judge: MultiLanguageJudge, store: AuditStore, reuses: bool
    ) -> None:
        self._problems = problems
        self._judge = judge
        self._store = store
        self._reuses = reuses
        self._conditions = repr(judge.conditions())
        self._preparation = repr(problems.preparation())
        self._pending: set[_PendingProblem] = set()
        self._waiting = 0
        self._graded: SimpleQueue[tuple[_PendingProblem, str, Future[Any]]] = SimpleQueue()

    def records(self) -> Iterator[Record]:
        """One for each problem, as it is finished."""
        for position, listing in self._problems:
            yield from self._begin(position, listing)
            while self._is_full() or not self._graded.empty():
                yield from self._collect()
        while self._waiting:
            yield from self._collect()

    def _is_full(self) -> bool:
        is_busy = self._waiting > _WAITING_PER_WORKER * self._judge.executor.size
        return is_busy or sum(each.size for each in self._pending) > _MOST_BYTES

    def _begin(self, position: int, listing: Listing) -> Iterator[Record]:
        key = listing.stamp and digest_of(listing.stamp(), self._conditions, self._preparation)
        saved = self._store.note(key) if key and self._reuses else None
        if saved and self._still_holds(saved):
            yield saved | {"position": position}
            return
        try:
            solved = self._problems.load(listing)
        except BadProblemError as error:
            _log.warning("%s", error)
            yield {"position": position, "id": listing.place, "unreadable": str(error)}
            return
        if reason := _skip_reason(solved):
            record = {"position": position, "id": solved.id, "left_out": reason, "toolchains": {}}
            yield self._saved(key, record)
            return
        size = sum(len(part) for case in solved.suite.cases.load() for part in case)
        problem = _PendingProblem(position, solved, key, size)
        self._pending.add(problem)
        self._submit(problem)
        yield from self._finish(problem)

    def _still_holds(self, record: Record) -> bool:
        """`not_judged` lists only the first few, but those with an error come first."""
        listed = (Outcome(o["verdict"], error=o["error"]) for o in record.get("not_judged", ()))
        return (
            "checker_fault" not in record.get("apart", ())
            and all(each.is_final for each in listed)
            and all(self._judge.version(n) == v for n, v in record["toolchains"].items())
        )

    def _submit(self, problem: _PendingProblem) -> None:
        solved, judge = problem.solved, self._judge
        for each in solved.solutions:
            how = repr((each.language, judge.version(each.language), each.is_right is None))
            key = digest_of(self._conditions, solved.suite.digest, how, each.program)
            problem.by_key.setdefault(key, []).append(each)
        known = self._store.outcomes(solved.id) if self._reuses else {}
        for key, (first, *_) in problem.by_key.items():
            if outcome := known.get(key) or outcomes.without_running(judge, first):
                self._record_outcome(problem, key, outcome)
                continue
            self._waiting += 1
            outcomes.submit(judge, first, solved.suite).add_done_callback(
                lambda done, key=key: self._graded.put((problem, key, done))  # type: ignore[misc]
            )

    def _collect(self) -> Iterator[Record]:
        problem, key, done = self._graded.get()
        self._waiting -= 1
        self._record_outcome(problem, key, Outcome.of(done))
        yield from self._finish(problem)

    def _record_outcome(self, problem: _PendingProblem, key: str, outcome: Outcome) -> None:
        problem.outcomes[key] = outcome
        self._store.save_outcome(problem.solved.id, problem.by_key[key], key, outcome)

    def _finish(self, problem: _PendingProblem) -> Iterator[Record]:
        if len(problem.outcomes) < len(problem.by_key):
            return
        self._pending.remove(problem)
        judged = [
            (each, problem.outcomes[k]) for k, same in problem.by_key.items() for each in same
        ]
        record = {
            "position": problem.position,
            "id": problem.solved.id,
            "tests": _count_tests(problem.solved.suite),
            **outcomes.counts_of(judged),
            "apart": outcomes.apart_of(judged),
            "misjudged": _named([(s, o) for s, o in judged if _is_misjudged(s, o)]),
            "not_judged": _named([(s, o) for s, o in judged if o.is_apart]),
            "toolchains": outcomes.toolchains(self._judge, problem.solved.solutions),
        }
        if blocked := [outcome.error for _, outcome in judged if outcome.is_blocked]:
            record["blocked"] = {"solutions": len(blocked), "error": blocked[0]}
        is_final = all(outcome.is_final for _, outcome in judged)
        yield self._saved(problem.key if is_final else None, record)

    def _saved(self, key: str | None, record: Record) -> Record:
        if key:
            self._store.save_note(key, record)
        return record


def _skip_reason(solved: SolvedProblem) -> str:
    if solved.skip_reason or not solved.solutions:
        return solved.skip_reason or "it has no known solutions"
    return "it has no tests" if solved.suite.is_empty else ""


def _count_tests(suite: Suite) -> int:
    code = suite.code_tests or suite.test_file
    return len(code.tests if code else suite.cases.load())


def _is_misjudged(solution: KnownSolution, outcome: Outcome) -> bool:
    return not outcome.is_apart and outcome.passed != solution.is_right


def _named(judged: list[tuple[KnownSolution, Outcome]]) -> list[dict[str, Any]]:
    """Those with an error to show come first."""
    judged = sorted(judged, key=lambda pair: not pair[1].error)
    return [
        {"solution": each.name, "language": each.language, "is_right": each.is_right}
        | outcome.as_fields()
        for each, outcome in judged[:_MOST_NAMED]
    ]
