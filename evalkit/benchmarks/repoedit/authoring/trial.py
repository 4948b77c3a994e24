"""A finished exercise is tried as in a `repoedit` run, by solvers and to repair failing code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from evalkit.benchmark import Sample, Task, Turn
from evalkit.benchmarks.repoedit.authoring.context import GenerationContext, together
from evalkit.benchmarks.repoedit.authoring.draft import Chat, ExerciseDraft, RepairDialogue
from evalkit.benchmarks.repoedit.authoring.writing import Candidate
from evalkit.benchmarks.repoedit.benchmark import Assignment, RepoEdit
from evalkit.benchmarks.repoedit.dialogue import files_of
from evalkit.benchmarks.repoedit.testing.project import Files, digest_of_files
from evalkit.benchmarks.repoedit.whole import render_whole
from evalkit.judge.verdict import Grade, Verdict
from evalkit.models.protocol import Message
from evalkit.replies import split_thinking
from evalkit.results.journal import Key, SavedReply

_REPAIR_TURN = 5  # in an author's key, after the steps of writing
# With any other verdict, the tests' output does not show what is wrong.
_TELLING = (Verdict.WRONG_ANSWER, Verdict.RUNTIME_ERROR, Verdict.COMPILE_ERROR)


@dataclass(frozen=True)
class FailedAttempt:
    source: Literal["author", "solver", "mutant"]
    files: Files
    grade: Grade
    repair: str = ""  # a model's next reply, which may fail too


class ExerciseTrial:
    def __init__(self, context: GenerationContext, benchmark: RepoEdit, draft: ExerciseDraft):
        assert draft.exercise and draft.checks
        self._context = context
        self._benchmark = benchmark
        self._name = f"draft {draft.number}"
        self._exercise = draft.exercise
        self._required = draft.checks.passed
        self._task = Task(draft.exercise.id, Assignment(draft.exercise, "whole"))

    async def solve(self, model: str) -> tuple[int | None, FailedAttempt | None]:
        """The attempt that passed, counted from 1, and the first attempt if that failed."""
        turns: list[Turn] = []
        while prompt := self._benchmark.prompt(self._task, Sample(0, turns)):
            key = Key(self._name, f"solver {model}", 0, len(turns))
            turns.append(await self._next(turns, await self._context.ask(key, prompt)))
        attempts = [(turn.answer or "", turn.grade) for turn in turns if turn.grade]
        solved_on = len(attempts) if any(grade.passed for _, grade in attempts) else None
        answer, grade = attempts[0]
        if grade.passed or not answer:
            return solved_on, None
        files = files_of(answer, self._exercise.project)
        return solved_on, FailedAttempt("solver", files, grade, turns[-1].reply.text)

    async def repairs(
        self,
        candidates: Sequence[Candidate],
        by_solvers: Sequence[FailedAttempt],
        killed: Sequence[tuple[Files, Grade]],
    ) -> list[RepairDialogue]:
        """One for each failure of a model. If there is none, a killed mutant stands in."""
        distinct = {digest_of_files(each.solution): n for n, each in enumerate(candidates)}
        by_authors = await together([self._by_author(n, candidates[n]) for n in distinct.values()])
        failures = [each for each in [*by_authors, *by_solvers] if each and _tells(each.grade)]
        mutants = [FailedAttempt("mutant", *each) for each in killed if _tells(each[1])]
        dialogues = await together([self._dialogue(each) for each in failures or mutants[:1]])
        return [each for each in dialogues if each]

    async def _by_author(self, index: int, candidate: Candidate) -> FailedAttempt | None:
        if not candidate.solution:
            return None
        grade = await self._context.test(self._exercise.project, candidate.solution)
        if not _tells(grade):
            return None
        failure = FailedAttempt("author", candidate.solution, grade)
        key = Key(self._name, f"author {candidate.model}", index, _REPAIR_TURN)
        reply = await self._context.ask(key, self._feedback(failure))
        return replace(failure, repair=reply.text if reply.finish != "length" else "")

    async def _dialogue(self, failure: FailedAttempt) -> RepairDialogue | None:
        """The model's repair, or else the reference. Either is tested over the failing files."""
        repairs: dict[Literal["model", "reference"], str] = {
            "model": split_thinking(failure.repair)[1].encode(errors="replace").decode().strip(),
            "reference": render_whole(self._exercise.reference).strip(),
        }
        for source, said in repairs.items():
            turn = await self._next([_as_turn(failure)], SavedReply(text=said)) if said else None
            if turn and turn.grade and turn.grade.passed:
                chat = (*self._feedback(failure), Message("assistant", said))
                return RepairDialogue(
                    failure_from=failure.source, repair_from=source, messages=chat
                )
        return None

    def _feedback(self, failure: FailedAttempt) -> Chat:
        """A run shows the files only in its latest request, but here the first needs them too."""
        first, second = (
            self._benchmark.prompt(self._task, Sample(0, turns))
            for turns in ([], [_as_turn(failure)])
        )
        assert isinstance(first, tuple) and isinstance(second, tuple)
        return (*first, *second[len(first) :])

    async def _next(self, turns: Sequence[Turn], reply: SavedReply) -> Turn:
        answer = self._benchmark.extract(self._task, Sample(0, [*turns, Turn(reply, None)]))
        if answer is None:
            return Turn(reply, None)
        project = self._exercise.project
        grade = await self._context.test(project, files_of(answer, project), self._required)
        return Turn(reply, answer, grade)


def _as_turn(failure: FailedAttempt) -> Turn:
    answer = render_whole(failure.files)
    return Turn(SavedReply(text=answer), answer, failure.grade)


def _tells(grade: Grade) -> bool:
    return grade.verdict in _TELLING and bool(grade.output)
