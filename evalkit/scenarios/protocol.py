"""What the loop asks of a scenario. It never asks which scenario it has."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from evalkit.judge.settings import JudgeSettings
from evalkit.judge.verdict import Grade
from evalkit.models.protocol import Prompt, Style
from evalkit.problems.selection import Facts
from evalkit.problems.source import DataChoice
from evalkit.results.journal import SavedReply
from evalkit.results.manifest import DataInfo

Item = TypeVar("Item")


@dataclass(frozen=True)
class Task(Generic[Item]):
    facts: Facts
    row: Mapping[str, Any]  # the fields that the result files repeat
    item: Item  # the scenario's own
    variant: str = ""
    obstacle: str | None = None  # why it cannot be graded, which is no fault of a model's


@dataclass(frozen=True)
class Turn:
    reply: SavedReply
    answer: str
    grade: Grade | None = None


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What can be known of a scenario before its data is read."""

    name: str
    id_fields: tuple[str, ...] = ("question_id",)
    answer_field: str = "code_list"
    flags: frozenset[str] = frozenset()  # those that not every scenario takes
    default_n: int = 10
    percent_in_eval: bool = False


@dataclass(frozen=True, kw_only=True)
class ScenarioSettings:
    data: DataChoice = field(default_factory=DataChoice)
    judge: JudgeSettings = field(default_factory=JudgeSettings)
    style: Style = "chat"
    prompts: Path | None = None
    cot_code_execution: bool = False
    # Where a scenario that builds on a code generation run finds it.
    eval_all_file: Path | None = None
    codegen_n: int = 10
    temperature: float = 0.2
    folder: Path = Path()


class Grader(Protocol):
    def describe(self) -> dict[str, Any]:
        """What verdicts depend on, besides the task and the answer. It has at least `rules`."""

    def check(self, task: Task[Any]) -> None:
        """Raise InputError if the task cannot be graded, before a model is paid to answer it."""

    def key(self, task: Task[Any], answer: str) -> str:
        """Equal keys promise equal grades."""

    def grade(self, task: Task[Any], answer: str) -> Future[Grade]:
        """A future that fails leaves the sample missing."""

    def close(self) -> None: ...


class Scenario(Protocol):
    traits: ClassVar[Traits]
    data: DataInfo

    def __init__(self, settings: ScenarioSettings) -> None: ...

    @property
    def tasks(self) -> Sequence[Task[Any]]:
        """All that the data set offers, in the order of the result files."""

    def identity(self) -> dict[str, Any]:
        """What shapes the prompts, by flag. Runs that differ here must not be mixed."""

    def samples(self, task: Task[Any], n: int) -> int:
        """How many samples the task gets under `--n`; with 0 it is left out."""

    def ask(
        self, task: Task[Any], sample: int, turns: Sequence[Turn]
    ) -> Prompt | SavedReply | None:
        """The next prompt, or a reply that needs no model, or None when the sample is finished."""

    def extract(self, task: Task[Any], reply: str) -> str:
        """The answer in a reply, or nothing."""

    def columns(self, task: Task[Any]) -> dict[str, Any]:
        """Further fields for the task's row in a run's files."""

    def known_answers(self, task: Task[Any]) -> Mapping[str, tuple[str, bool]]:
        """Answers for `tasks verify`, by name, each with whether it must pass."""

    def open_grader(self) -> Grader: ...
