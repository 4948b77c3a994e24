"""Write a program from a problem's statement."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, ClassVar

from evalkit.errors import InputError
from evalkit.judge.languages import LANGUAGES
from evalkit.judge.service import JudgeService
from evalkit.judge.settings import JudgeSettings
from evalkit.judge.suite import NO_CASES
from evalkit.judge.verdict import Grade
from evalkit.models.protocol import Prompt
from evalkit.problems.datasets import load_code_problems
from evalkit.problems.problem import Problem
from evalkit.problems.source import STARTER
from evalkit.problems.starter import known_solutions
from evalkit.results.journal import SavedReply
from evalkit.scenarios.programs import EXTRACTORS
from evalkit.scenarios.protocol import Grader, Scenario, ScenarioSettings, Task, Traits, Turn
from evalkit.scenarios.tasks import info_of, tasks_of
from evalkit.scenarios.templates import Templates

PROGRAM_FLAGS = frozenset({"language", "python", "rules", "not_fast"})


class CodeGeneration(Scenario):
    traits: ClassVar = Traits(name="codegeneration", flags=PROGRAM_FLAGS)

    def __init__(self, settings: ScenarioSettings) -> None:
        self._settings = settings
        self._language = LANGUAGES[settings.judge.language]
        self._templates = Templates(self.traits.name, settings.style, settings.prompts)
        dataset = load_code_problems(settings.data)
        self._data_files = dataset.source.files
        self.data = info_of(dataset, settings.data)
        self.tasks = [
            replace(task, obstacle="it has no tests") if task.item.suite.cases == NO_CASES else task
            for task in tasks_of(dataset, self.traits)
        ]
        if self._language.run:  # starter code is Python
            self.tasks = [task for task in self.tasks if not task.item.suite.function]
        if not self.tasks:
            raise InputError(f"{self.data.name} has no problem that reads standard input")

    def identity(self) -> dict[str, Any]:
        return {"language": self._settings.judge.language, "prompts": self._templates.digest}

    def ask(
        self, task: Task[Problem], sample: int, turns: Sequence[Turn]
    ) -> Prompt | SavedReply | None:
        return None if turns else self._templates.prompt(problem=task.item, language=self._language)

    def extract(self, task: Task[Problem], turns: Sequence[Turn], reply: str) -> str:
        extract = EXTRACTORS[self._settings.judge.rules]
        return extract(reply, self._language, task.item.suite.function, self._settings.style)

    def known_answers(self, task: Task[Problem]) -> Mapping[str, tuple[str, bool]]:
        has_them = self.data.name == STARTER and not self._language.run
        return known_solutions(task.item.id) if has_them else {}

    def open_grader(self) -> Grader:
        judge = self._settings.judge
        return ProgramGrader(replace(judge, hidden=(*judge.hidden, *self._data_files)))


class ProgramGrader(Grader):
    def __init__(self, settings: JudgeSettings) -> None:
        self._judge = JudgeService(settings)

    def describe(self) -> dict[str, Any]:
        return self._judge.describe()

    def check(self, task: Task[Problem]) -> None:
        task.item.suite.cases.check()

    def key(self, task: Task[Problem], answer: str) -> str:
        return self._judge.key(answer, task.item.suite)

    def grade(self, task: Task[Problem], answer: str) -> Future[Grade]:
        return self._judge.submit(answer, task.item.suite)

    def close(self) -> None:
        self._judge.close()
