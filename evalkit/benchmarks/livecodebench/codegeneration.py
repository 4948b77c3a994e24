"""Write a program from a problem's statement.

`evalkit run --help` imports this module, so what only a run needs is imported where it is used.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from pydantic import Field

from evalkit.analysis.metrics import Findings, Measure
from evalkit.benchmark import BenchmarkSpec, Sample, Task
from evalkit.benchmarks.livecodebench import choosing
from evalkit.benchmarks.livecodebench.scenario import (
    LiveCodeBenchMetrics,
    LiveCodeBenchOptions,
    LiveCodeBenchScenario,
)
from evalkit.context import Context
from evalkit.data.columns import plain_name
from evalkit.data.source import STARTER, Source
from evalkit.errors import InputError
from evalkit.judge.job import Job
from evalkit.judge.rules.threads import leaves_thread_running
from evalkit.models.protocol import Prompt
from evalkit.results.graded import GradedRun
from evalkit.results.manifest import DataInfo

if TYPE_CHECKING:
    from evalkit.data.contests.solved import Listing
    from evalkit.data.datasets import Dataset
    from evalkit.data.problem import Problem

_log = logging.getLogger(__name__)

ProblemTask: TypeAlias = Task["Problem"]

PROGRAM_FLAGS = frozenset(
    {"language", "python", "rules", "not_fast", "split", "subset", "custom_reader", "testlib_path"}
    | {"columns"}
)


class GenerationOptions(LiveCodeBenchOptions):
    variant: Literal["paraphrase", "distractor"] | None = Field(
        default=None, description="restate each problem, in a run of its own"
    )
    choose: bool = Field(
        False, description="also score best-of-n and majority, by the public tests"
    )

    def implied_flags(self, model: str | None) -> Mapping[str, Any]:
        grades = {"evaluate": True} if model and self.choose else {}
        return {**super().implied_flags(model), **grades}


class ProgramMetrics(LiveCodeBenchMetrics):
    measures: ClassVar[Mapping[str, Measure]] = {
        "best_of_n": choosing.best_of_n,
        "majority": choosing.majority,
    }

    def summarise(self, run: GradedRun) -> Findings:
        """A file that records no rules is LiveCodeBench's own, whose grader has the same race."""
        findings = super().summarise(run)
        if run.rules == "judge":
            return findings
        races = Counter(
            task.metadata.id
            for task in run.tasks
            for program in task.answers
            if program and leaves_thread_running(program)
        )
        figures = {"thread_races": dict(races)} if races else {}
        return Findings(findings.figures | figures, findings.tables)


class CodeGeneration(LiveCodeBenchScenario):
    """Write a program from a contest problem's statement."""

    spec = BenchmarkSpec(
        name="codegeneration",
        options=GenerationOptions,
        flags=PROGRAM_FLAGS,
        official_rules="lcb",
        n=10,
        metrics=ProgramMetrics,
    )
    options: GenerationOptions

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.file_suffix = f"_{self.options.variant}" if self.options.variant else ""

    def load(self) -> list[ProblemTask]:
        tasks, self.data_info = load_problem_tasks(self.context)
        variant = self.options.variant
        return [_restated(task, variant) for task in tasks] if variant else tasks

    def prepare(self, tasks: Sequence[ProblemTask]) -> list[ProblemTask]:
        check_tests(self.context, tasks)
        chosen = tasks if self.options.choose else ()
        return [replace(task, data=choosing.with_public_results(task.data)) for task in chosen]

    def prompt(self, task: ProblemTask, sample: Sample) -> Prompt:
        if self.checkout:
            return self.checkout.prompt(problem_fields(task.data))
        values = {"problem": task.data, "language": self.context.language}
        return self.context.templates.prompt(**_column_values(task.data) | values)

    def grade(self, task: ProblemTask, sample: Sample) -> Job:
        return self.context.run_tests(task.data, sample.answer)

    def result(self, task: ProblemTask, samples: Sequence[Sample]) -> dict[str, Any]:
        if not (task.data.suite.public_tests and all(s.turns[-1].grade for s in samples)):
            return {}
        details = [grade.details for each in samples if (grade := each.turns[-1].grade)]
        return {"public_list": [d.get("public", {"passed": 0, "outputs": None}) for d in details]}

    def generation_settings(self) -> dict[str, Any]:
        language = self.context.settings.judge.language
        return {"language": language, **self.prompt_settings(), "variant": self.options.variant}


def problem_fields(problem: "Problem") -> dict[str, Any]:
    """What LiveCodeBench's formatters read of a problem."""
    return {"question_content": problem.statement, "starter_code": problem.starter_code}


def load_problem_tasks(context: Context) -> tuple[list[ProblemTask], DataInfo]:
    """The problems of `--dataset` that can be solved in `--language`."""
    from evalkit.data.datasets import open_problems, read_problems

    choice, command = context.settings.data, context.settings.command
    opened = open_problems(choice)
    context.hide((opened if isinstance(opened, Source) else opened.source).files)
    if command == "grade":
        context.start_judge()
    dataset = read_problems(opened, keeps_malformed=command == "verify")
    tasks = [
        Task(
            problem.id,
            problem,
            fields=problem.row,
            entry_point=problem.suite.function,
            known_answers=_known_answers(context, dataset, problem.id),
            note=_doubt(problem) if problem.id in dataset.listings else "",
        )
        for problem in dataset.items
        if not (context.language.run and problem.suite.function)  # starter code is Python
    ]
    if not tasks:
        raise InputError(f"{dataset.source.name} has no problem that reads standard input")
    tasks = [t.skipped("it has no tests") if t.data.suite.is_empty else t for t in tasks]
    if doubted := [task for task in tasks if task.note and command != "verify"]:
        _log.warning(
            '%d problems, such as "%s", seem to allow several answers but have no checker, so '
            "some right programs will fail. `evalkit tasks verify` lists them.",
            *(len(doubted), doubted[0].id),
        )
    left_out = {each.problem.id: each for each in dataset.left_out if command == "verify"}
    for id in left_out.keys() - dataset.listings.keys():
        task = Task(id, left_out[id].problem, fields=left_out[id].problem.row)
        tasks.append(task.skipped(left_out[id].reason, broken=left_out[id].is_malformed))
    return tasks, DataInfo.of(dataset.source, choice, map(_content, dataset.items))


def _content(problem: "Problem") -> str:
    """What the data's hash is made of. Other columns do not change a verdict."""
    from evalkit.data.problem import Description

    suite = problem.suite
    row = {name: value for name, value in problem.row.items() if name in Description.model_fields}
    is_code = suite.code_tests or suite.test_file
    return repr((row, suite.digest if is_code else suite.cases.digest))


def _known_answers(context: Context, dataset: "Dataset", id: str) -> Mapping[str, tuple[str, bool]]:
    from evalkit.data.starter import known_solutions

    if listing := dataset.listings.get(id):
        return _References(listing, context.settings.judge.language)
    has_solutions = dataset.source.name == STARTER and not context.language.run
    return known_solutions(id) if has_solutions else {}


class _References(Mapping[str, tuple[str, bool]]):
    """A problem's right solutions in one language. They are read when they are first used."""

    def __init__(self, listing: "Listing", language: str) -> None:
        self._listing, self._language = listing, language

    @cached_property
    def _by_name(self) -> dict[str, tuple[str, bool]]:
        right = (each for each in self._listing.load().solutions if each.is_right)
        return {
            each.name: (each.program, True) for each in right if each.language == self._language
        }

    def __getitem__(self, name: str) -> tuple[str, bool]:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)


def _doubt(problem: "Problem") -> str:
    from evalkit.data.statements import allows_several_answers

    suite = problem.suite
    is_exact = not (suite.confined_checker or suite.code_tests or suite.test_file)
    is_open = is_exact and allows_several_answers(problem.statement)
    return "its statement allows several answers, but only one passes" if is_open else ""


def _column_values(problem: "Problem") -> dict[str, Any]:
    """For templates: the column "Sub topic" is `sub_topic`."""
    named = {plain_name(name): value for name, value in problem.row.items()}
    return {name: value for name, value in named.items() if name.isidentifier() and name != "self"}


def check_tests(context: Context, tasks: Sequence[ProblemTask]) -> None:
    """Report malformed tests before a model is paid to answer."""
    if context.settings.command == "run":
        for task in tasks:
            task.data.suite.cases.check()


def _restated(task: ProblemTask, variant: str) -> ProblemTask:
    """The saved row keeps the data set's statement, by which results are matched to the task."""
    from evalkit.benchmarks.livecodebench.variants import distracted, paraphrased

    statement = (paraphrased if variant == "paraphrase" else distracted)(task.data.statement)
    if statement == task.data.statement:
        return task.skipped(f"its {variant} would be the original")
    fields = {**task.fields, "variant_content": statement}
    return replace(task, data=replace(task.data, statement=statement), fields=fields)
