"""Make working code faster: the model replaces a baseline, and both are timed."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from evalkit.benchmark import Benchmark, BenchmarkSpec, Sample, Task
from evalkit.benchmarks.optimization.extraction import entry_point, extract_solution
from evalkit.benchmarks.optimization.metrics import OptimizationMetrics
from evalkit.benchmarks.optimization.options import SpeedOptions
from evalkit.benchmarks.optimization.stored_results import stored_grade
from evalkit.benchmarks.optimization.target_cpu import cpus_by_task
from evalkit.benchmarks.optimization.tasks import SpeedTask, load_speed_tasks
from evalkit.benchmarks.optimization.timing.controls import ControlError
from evalkit.benchmarks.optimization.timing.judge import TimingJudge
from evalkit.benchmarks.optimization.timing.languages import LANGUAGES
from evalkit.context import Context
from evalkit.errors import InputError, JudgeError, suggestion
from evalkit.judge.job import Job
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade
from evalkit.models.catalog import Catalog
from evalkit.models.protocol import Prompt
from evalkit.models.settings import ModelChoice
from evalkit.progress import with_progress
from evalkit.results.journal import SavedReply
from evalkit.results.manifest import DataInfo

_log = logging.getLogger(__name__)


class Optimization(Benchmark):
    """Make working code faster, and time it against the original."""

    spec = BenchmarkSpec(
        name="optimization",
        options=SpeedOptions,
        flags=frozenset({"python"}),
        n=1,
        sampling={"temperature": 0.0, "max_tokens": 4000},
        model_lists=("configs.json",),
        exclusive=True,
        metrics=OptimizationMetrics,
    )
    options: SpeedOptions

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.needs_model = not (self.options.reuse_candidate or self.options.reuse_results)
        if not self.needs_model:
            self.file_suffix = "_stored" if self.options.reuse_results else "_reused"
        if self.options.reuse_results and context.settings.command != "run":
            raise InputError("--reuse_results is for `evalkit run --model NAME --evaluate`")
        self._plan = self.options.plan()
        self._stored: str | None = None
        self._is_verifying = context.settings.command == "verify"

    def load(self) -> list[Task[SpeedTask]]:
        settings = self.context.settings
        if not (dataset := self.context.dataset):
            raise InputError(
                "--scenario optimization needs --dataset: `starter`, or a checkout of "
                "github.com/HKUST-KnowComp/Perfcodebench"
            )
        if settings.data.dataset_revision:
            raise InputError("--dataset_revision chooses data on the Hub: use `git checkout` here")
        items = load_speed_tasks(dataset)
        self.context.hide([items[0].folder.parent])
        self.data_info = DataInfo(name=dataset, hash=digest_of(*map(_digest, items)))
        if not self.needs_model and settings.model:
            self._stored = _stored_name(settings.model.choice, items, dataset)
            if settings.n > 1:
                raise InputError("--reuse_candidate finds one candidate for each task: drop --n")
        return list(map(self._task, items))

    def _task(self, item: SpeedTask) -> Task[SpeedTask]:
        row = {
            "question_title": item.instance.title,
            "question_content": item.instance.goal,
            "platform": item.language,
            "family": item.family,
            "baseline": item.own.baseline,
        }
        known = {"reference": (item.own.reference, True)}
        return Task(item.id, item, fields=row, known_answers=known)

    def generation_settings(self) -> dict[str, Any]:
        if self._stored:
            return {"reuse_candidate": True}
        cpu = {"target_cpu": self.options.target_cpu} if self.options.target_cpu else {}
        return {"prompts": self.context.templates.digest, **cpu}

    @cached_property
    def _cpus(self) -> Mapping[str, str]:
        return cpus_by_task(self.context.journal)

    def prompt(self, task: Task[SpeedTask], sample: Sample) -> Prompt | SavedReply:
        item = task.data
        if self._stored:  # a task that the model left unanswered counts against it
            source = item.stored_candidate(self._stored) or ""
            return SavedReply(text=source, answer=source)
        return self.context.templates.prompt(
            task=item.instance,
            language=LANGUAGES[item.language],
            contract=item.contract,
            baseline=item.own.baseline,
            inputs=item.instance.input_sizes or item.harness.inputs,
            repeats=item.harness.repeats,
            compiler=item.compiler_flags,
            cpu=self.options.target_cpu or self._cpus[task.id],
        )

    def extract(self, task: Task[SpeedTask], sample: Sample) -> str:
        language, entry = LANGUAGES[task.data.language], entry_point(task.data.contract)
        return extract_solution(sample.turns[-1].reply.text, language, entry, self.context.style)

    def result(self, task: Task[SpeedTask], samples: Sequence[Sample]) -> dict[str, Any]:
        grades = [sample.turns[-1].grade for sample in samples]
        details = [grade.details if grade else {} for grade in grades]
        if not all(details):
            return {}
        if self.options.reuse_results:
            return dict(details[0])
        return {
            "reference": details[0]["reference"],
            "build_log_list": [each.get("build_log", "") for each in details],
            "timing_list": [each.get("timing") for each in details],
        }

    @cached_property
    def _judge(self) -> TimingJudge:
        return self.context.closing(TimingJudge(self.context.judge, self._plan))

    def grading_settings(self) -> dict[str, Any]:
        return {"reuse_results": True} if self.options.reuse_results else self._judge.describe()

    def prepare(self, tasks: Sequence[Task[SpeedTask]]) -> Iterator[Task[SpeedTask]]:
        if self.options.reuse_results:
            return iter(())
        prepared = self._judge.threads.map(self._prepared, tasks)
        return with_progress("trying baselines and references", "tasks", prepared, len(tasks))

    def _prepared(self, task: Task[SpeedTask]) -> Task[SpeedTask]:
        """The task, skipped or with a note if its baseline and reference call for that."""
        try:
            self._judge.require(task.data.programs, compile_anyway=self._is_verifying)
            controls = self._judge.controls(task.data.programs)
        except ControlError as error:
            return task.skipped(str(error), broken=not error.is_over_a_limit)
        except (InputError, JudgeError) as error:
            return task.skipped(str(error))
        if controls.reference_is_faster:
            return task
        return replace(task, note="its reference is not faster than its baseline here")

    def grade(self, task: Task[SpeedTask], sample: Sample) -> Job | Grade:
        """Equal answers are each timed: two measurements of one program are two samples."""
        if self._stored and self.options.reuse_results:
            return stored_grade(task.data.stored_result(self._stored), bool(sample.answer))
        judge, programs, answer = self._judge, task.data.programs, sample.answer
        key = digest_of(repr(judge.describe()), judge.key(programs), answer)
        grade = partial(judge.grade, programs, answer, timed=not self._is_verifying)
        return Job(key, partial(judge.threads.submit, grade))


def _digest(item: SpeedTask) -> str:
    return digest_of(item.id, item.own.recipe.digest, item.own.baseline, item.own.reference)


def _stored_name(choice: ModelChoice, items: Sequence[SpeedTask], dataset: str) -> str:
    """The folder of the model's candidates, which is named for its alias or for its id."""
    served = Catalog(choice.model_list).bare_name(choice.model)
    names = [name.replace("/", "__") for name in (choice.model, served)]
    for name in names:
        if any(name in item.stored_models() for item in items):
            return name
    if any(item.stored_candidate(names[0]) is not None for item in items):
        return names[0]
    known = sorted(set().union(*(item.stored_models() for item in items)))
    hint = suggestion(names[0], known) or (f" It has {', '.join(known)}." if known else "")
    raise InputError(f'--reuse_candidate: {dataset} stores no candidate of "{names[0]}".{hint}')
