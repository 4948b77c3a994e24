"""Answer generated questions of logic, maths, code and tool use, in many forms.

`--help` imports this module, so the task families, judges and metrics are imported where used.
"""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache, partial
from typing import Any

from evalkit.analysis.metrics import Metrics
from evalkit.benchmark import Benchmark, BenchmarkSpec, Sample, Task
from evalkit.benchmarks.reasoning import loading
from evalkit.benchmarks.reasoning.dialogue import (
    Conversation,
    QuestionExchange,
    exchanges,
    next_prompt,
    statement,
)
from evalkit.benchmarks.reasoning.extraction import abstains, stated_confidence
from evalkit.benchmarks.reasoning.judges import GivenAnswer
from evalkit.benchmarks.reasoning.matching import is_graded_by_calls, value_of
from evalkit.benchmarks.reasoning.options import ReasoningOptions
from evalkit.benchmarks.reasoning.record import LETTERS, ReasoningTask
from evalkit.context import Context
from evalkit.errors import InputError
from evalkit.judge.job import Job
from evalkit.judge.verdict import Grade
from evalkit.models.protocol import Prompt
from evalkit.results.ids import RowFormat
from evalkit.results.manifest import DataInfo

_log = logging.getLogger(__name__)


def _metrics() -> Metrics:
    from evalkit.benchmarks.reasoning.metrics import ReasoningMetrics

    return ReasoningMetrics()


class Reasoning(Benchmark):
    """Answer generated questions of logic, maths, code and tool use."""

    spec = BenchmarkSpec(
        name="reasoning",
        options=ReasoningOptions,
        sampling={"temperature": 0.0, "max_tokens": 4096},
        multi_turn=True,
        flags=frozenset(),
        metrics=_metrics,
        runs_code=False,
        rows=RowFormat(answer_field="pred_list"),
    )
    options: ReasoningOptions
    given_tasks: tuple[list[ReasoningTask], DataInfo] | None = None  # by a search for the level

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        options, data = self.options, context.settings.data
        if context.settings.command == "run":
            given = sorted(options.model_fields_set.intersection(loading.GENERATING))
            if data.dataset and given:
                raise InputError(f"--{given[0]} generates tasks, so it does not go with --dataset")
            if not (data.dataset or options.day or options.seed is not None):
                ending = loading.suffix(data, options)
                day = loading.day_to_run(context.settings.all_folders, ending)
                self.options = options.model_copy(update={"day": day})
        self.file_suffix = loading.suffix(data, self.options)

    def load(self) -> list[Task[Conversation]]:
        from evalkit.benchmarks.reasoning.ensemble import JudgeEnsemble

        options, data = self.options, self.context.settings.data
        records, self.data_info = self.given_tasks or loading.load(data, options)
        by_id = {record.id: record for record in sorted(records, key=lambda r: r.id)}
        self._ensemble = self.context.closing(JudgeEnsemble(self.context, options, by_id))
        generated = [name for name, record in by_id.items() if record.specification]
        self._with_rounds = set(generated[: options.round_tasks] if options.rounds else ())
        return [
            Task(
                name,
                self._conversation(record),
                fields=_fields(record, options),
                variants=_LazyVariants(partial(self._variants, record)),
                known_answers=_known_answers(record),
            )
            for name, record in by_id.items()
        ]

    def prompt(self, task: Task[Conversation], sample: Sample) -> Prompt | None:
        confidence = not self.options.no_confidence
        return next_prompt(task.data, sample.turns, self.context.templates, confidence)

    def extract(self, task: Task[Conversation], sample: Sample) -> str | None:
        *earlier, last = sample.turns
        return exchanges(task.data, earlier)[-1].answer_in(last.reply)

    def prepare(self, tasks: Sequence[Task[Conversation]]) -> list[Task[Conversation]]:
        ensemble = self._ensemble
        if any(ensemble.votes_on(task.data.record) for task in tasks):
            for judge in ensemble.models.values():
                judge.check_ready()
        elif ensemble.names:
            _log.warning(
                "the judges are not asked, since every task has a typed answer. "
                "--judge_scope all asks them anyway."
            )
        reason = "it has no typed answer, so it needs a judge: give --judges MODEL"
        return [task.skipped(reason) for task in tasks if not ensemble.can_grade(task.data.record)]

    def grade(self, task: Task[Conversation], sample: Sample) -> Job | Grade:
        *earlier, last = sample.turns
        exchange = exchanges(task.data, earlier)[-1]
        tools = frozenset(each.call.name for each in exchange.calls if each.call)
        given = GivenAnswer(exchange.question, sample.answer, last.reply.text, tools)
        return self._ensemble.grade(given)

    def result(self, task: Task[Conversation], samples: Sequence[Sample]) -> dict[str, Any]:
        """The metrics are computed from these fields and the task's alone."""
        dialogues = [exchanges(task.data, sample.turns) for sample in samples]
        if len(task.data.questions) > 1:
            return {"round_list": list(map(_round_results, dialogues))}
        record, finals = task.data.record, [sample.turns[-1] for sample in samples]
        columns: dict[str, list[Any]] = {
            "value_list": [value_of(record, sample.answer) for sample in samples],
            "confidence_list": [stated_confidence(turn.reply.text) for turn in finals],
            "abstained_list": [abstains(sample.answer) for sample in samples],
        }
        if record.available_tools:
            # An answer that a file gave ready extracted says nothing of the calls that led to it.
            columns["call_list"] = [
                None if turn.reply.answer is not None else [c.as_json() for c in exchange.calls]
                for turn, (exchange,) in zip(finals, dialogues, strict=True)
            ]
        if any(votes := [turn.grade and turn.grade.details.get("votes") for turn in finals]):
            columns["vote_list"] = votes
        labels = [self._ensemble.label_of(record, sample.answer) for sample in samples]
        if any(label is not None for label in labels):
            columns["label_list"] = labels
        return columns

    def generation_settings(self) -> dict[str, Any]:
        options = self.options
        return {
            "prompts": self.context.templates.digest,
            "no_confidence": options.no_confidence,
            **loading.identity(self.context.settings.data, options),
            **options.forms,
            **({"round_tasks": options.round_tasks} if options.rounds else {}),
            **({"tool_calling": "native"} if options.tool_calling == "native" else {}),
        }

    def grading_settings(self) -> dict[str, Any]:
        if not self._ensemble.names:
            return {"rules": "exact"}
        return {"rules": "judges", **self._ensemble.settings}

    def _conversation(self, *questions: ReasoningTask, feedback: bool = False) -> Conversation:
        return Conversation(questions, feedback, native_tools=self.options.tool_calling == "native")

    def _variants(self, record: ReasoningTask) -> dict[str, Task[Conversation]]:
        from evalkit.benchmarks.reasoning.tasks import variants

        options = self.options
        others = variants(
            record,
            paraphrases=options.paraphrases,
            repeat=bool(options.paraphrases),
            counterfactuals=options.counterfactuals,
            remark=bool(options.counterfactuals),
            attacks=options.attacks,
            rotations=options.rotations,
        )
        forms = {}
        for name, other in others.items():
            fields = {"variant_type": other.variant_type, **_question_fields(other)}
            forms[name] = Task(record.id, self._conversation(other), fields=fields)
        if questions := self._rounds(record):
            for arm in ("feedback", "control"):
                conversation = self._conversation(*questions, feedback=arm == "feedback")
                forms[arm] = Task(record.id, conversation, fields={"variant_type": arm})
        return forms

    def _rounds(self, record: ReasoningTask) -> tuple[ReasoningTask, ...]:
        """Each round is a sibling that the model has not seen, and then the task itself."""
        from evalkit.benchmarks.reasoning.tasks import sibling

        if record.id not in self._with_rounds:
            return ()
        siblings = [sibling(record, number) for number in range(self.options.rounds)]
        questions = tuple(each for fresh in siblings if fresh for each in (fresh, record))
        return questions if all(siblings) else ()


def _fields(record: ReasoningTask, options: ReasoningOptions) -> dict[str, Any]:
    tools = list(dict.fromkeys(call.name for call in record.expected_tool_calls))
    return {
        "question_id": record.id,
        "scenario": "reasoning",
        "platform": record.source.lower(),
        "task_type": record.family,
        "difficulty": record.difficulty,
        **({"level": record.level} if record.level else {}),
        **({"contest_date": record.day.isoformat()} if record.day else {}),
        "required_skills": list(record.required_skills),
        "format": record.format,
        "content_hash": record.content_hash,
        **_question_fields(record),
        **({"expected_tools": tools} if record.available_tools else {}),
        **({"tool_calling": options.tool_calling} if record.available_tools else {}),
        "calibration_bins": options.calibration_bins,
    }


def _question_fields(record: ReasoningTask) -> dict[str, Any]:
    return {
        "question_content": statement(record),
        "reference_answer": record.reference_answer,
        **({"choices": list(record.choices)} if record.choices else {}),
    }


def _round_results(dialogue: Sequence[QuestionExchange]) -> list[dict[str, bool]]:
    pairs = zip(dialogue[::2], dialogue[1::2], strict=False)
    return [{"fresh": a.passed, "repeated": b.passed} for a, b in pairs if b.final]


def _known_answers(record: ReasoningTask) -> Mapping[str, tuple[str, bool]]:
    if not record.answer or is_graded_by_calls(record):
        return {}
    kind, value = record.answer.type, record.answer.value
    right = value if kind == "choice" else record.reference_answer or value
    answers = {"the reference": (right, True)}
    if kind == "boolean":
        wrong = "no" if value == "true" else "yes"
    elif kind == "choice":
        wrong = LETTERS[value == LETTERS[0]]
    elif kind == "number" and "/" not in value:
        wrong = str(Decimal(value) + 1)
    else:
        return answers
    return answers | {"another": (wrong, False), "both": (f"{right} or {wrong}", False)}


class _LazyVariants(Mapping[str, Task[Conversation]]):
    """Variants are slow to make, and only the selected tasks need theirs."""

    def __init__(self, make: Callable[[], dict[str, Task[Conversation]]]) -> None:
        self._made = cache(make)

    def __getitem__(self, name: str) -> Task[Conversation]:
        return self._made()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._made())

    def __len__(self) -> int:
        return len(self._made())
