"""One try at an exercise, what became of it, and how the journal keeps it."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from evalkit.benchmarks.repoedit.authoring.provenance import Provenance
from evalkit.benchmarks.repoedit.authoring.similarity import Match
from evalkit.benchmarks.repoedit.exercises import Exercise
from evalkit.data.fields import validate
from evalkit.models.protocol import Message
from evalkit.results.journal import Journal

Chat = tuple[Message, ...]

_NOTE = "draft "  # starts the name of a finished draft's note in the journal


class Stage(StrEnum):
    """Where a draft can be dropped, in order."""

    STATEMENT = "statement"
    NAME = "name"
    STUBS = "stubs"
    TESTS = "tests"
    SOLUTIONS = "solutions"
    NO_SOLUTION_PASSES = "no_solution_passes"
    STUBS_PASS = "stubs_pass"
    UNSTABLE = "unstable"
    UNTESTED_FUNCTION = "untested_function"
    LIKE_A_SEED = "like_a_seed"
    TOO_EASY = "too_easy"
    REPEATED = "repeated"


class DroppedError(Exception):
    """The fault is in what a model wrote, so asking again would not mend it."""

    def __init__(self, stage: Stage, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


class MutationScore(BaseModel):
    killed: int
    survivors: list[str]  # each one's change
    not_compiled: int
    strength: float | None  # the share that was killed, of those that compiled


class Checks(BaseModel):
    """The results of checking the chosen tests and solution. None: an old draft lacks the check."""

    passed: list[str]  # the tests' names
    solutions: int
    solutions_passing: int
    confirmed: bool  # each set of tests is passed by a solution that is not its author's
    distinct_solutions: int | None = None
    test_sets: int | None = None  # distinct ones
    test_sets_joined: int | None = None
    functions_tested: list[str] | None = None
    functions_unchecked: list[str] | None = None
    mutants: MutationScore | None = None


class RepairDialogue(BaseModel):
    """A task, code that fails, the tests' output, and a reply with which they pass."""

    failure_from: Literal["author", "solver", "mutant"]
    repair_from: Literal["model", "reference"]
    messages: Chat


class ExerciseDraft(BaseModel):
    """Filled in stage by stage. The `source_` fields are LiveRepoReflection's."""

    number: int
    language: str
    source_ids: dict[str, list[str]]
    seeds: list[Provenance] = []
    source_models: dict[str, str] = {}
    source_messages: dict[str, Chat] = {}  # each step's whole chat, which ends in its reply
    exercise: Exercise | None = None
    checks: Checks | None = None
    nearest_seed: Match = Match()
    solved_on: dict[str, int | None] = {}  # the attempt, by solver
    repairs: list[RepairDialogue] = []
    dropped_at: Stage | None = None
    reason: str = ""

    def has_passed(self, stage: Stage) -> bool:
        order = list(Stage)
        return not self.dropped_at or order.index(self.dropped_at) > order.index(stage)

    @property
    def dialogue(self) -> Chat:
        """All steps as one chat. It has the first set of tests, and the reference."""
        return self.source_messages["unit_test"] + self.source_messages["answer"][-2:]


def save_draft(journal: Journal, draft: ExerciseDraft) -> None:
    journal.save_note(f"{_NOTE}{draft.number}", draft.model_dump(mode="json"))


def has_draft(journal: Journal, number: int) -> bool:
    return f"{_NOTE}{number}" in journal.notes


def drafts_in(journal: Journal) -> list[ExerciseDraft]:
    """Those that are finished, in order."""
    notes = ((name, note) for name, note in journal.notes.items() if name.startswith(_NOTE))
    drafts = (validate(ExerciseDraft, note, f"{journal.path}, {name}") for name, note in notes)
    return sorted(drafts, key=lambda draft: draft.number)
