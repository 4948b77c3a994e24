"""Two attempts at an exercise, the second with the output of its tests."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from evalkit.benchmark import Benchmark, BenchmarkSpec, Sample, Task, Turn
from evalkit.benchmarks.repoedit.dialogue import (
    ATTEMPTS,
    FORMATS,
    DialogueRules,
    DialogueState,
    files_of,
    states,
)
from evalkit.benchmarks.repoedit.exercises import Exercise, read_exercises
from evalkit.benchmarks.repoedit.metrics import RepoEditMetrics
from evalkit.benchmarks.repoedit.options import RepoEditOptions
from evalkit.benchmarks.repoedit.references import check_references
from evalkit.benchmarks.repoedit.runners import TEST_RUNNERS
from evalkit.benchmarks.repoedit.testing.project import Files, Project, digest_of_files
from evalkit.benchmarks.repoedit.testing.service import ProjectJudge
from evalkit.benchmarks.repoedit.whole import render_whole
from evalkit.context import Context
from evalkit.data.source import STARTER, DataChoice
from evalkit.errors import InputError, JudgeError, suggestion
from evalkit.folders import TASKS
from evalkit.judge.job import Job
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade, Verdict
from evalkit.models.protocol import Message, Prompt
from evalkit.replies import split_thinking
from evalkit.results.manifest import DataInfo, SkipReason

_SOURCES = "a checkout of LiveRepoReflection or polyglot-benchmark, or `starter`"
_WHOLE_VERSION = "whole_format_version"  # absent from the settings of runs in the first


@dataclass(frozen=True)
class Assignment:
    exercise: Exercise
    edit_format: str
    required_tests: Sequence[str] | None = None  # those that the reference passed, from `prepare`


class RepoEdit(Benchmark):
    """Edit the files of a small repository until its hidden tests pass."""

    spec = BenchmarkSpec(
        name="repoedit",
        options=RepoEditOptions,
        n=1,
        sampling={"temperature": 0.0, "max_tokens": 8192},
        multi_turn=True,
        flags=frozenset(),
        metrics=RepoEditMetrics,
        scored_answer="first",
    )
    options: RepoEditOptions

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if context.style == "base":
            raise InputError("repoedit is a conversation, so it needs a chat model")
        self.file_suffix = f"_{self.options.edit_format}"
        self._lint_errors: dict[tuple[str, str], str] = {}  # a dialogue is replayed at every turn

    def load(self) -> list[Task[Assignment]]:
        folder = _folder(self.context.settings.data)
        self.context.hide([folder])
        exercises = read_exercises(folder)
        digest = digest_of(*(exercise.digest for exercise in exercises))
        self.data_info = DataInfo(name=str(self.context.dataset), hash=digest)
        chosen = self.options.edit_format
        return [
            self._task(exercise, edit_format)
            for exercise in exercises
            for edit_format in (FORMATS if chosen == "both" else [chosen])
        ]

    def _task(self, exercise: Exercise, edit_format: str) -> Task[Assignment]:
        fields: dict[str, Any] = {
            "question_id": exercise.id,
            "question_title": exercise.name,
            "question_content": exercise.instructions,
            "platform": exercise.language,
            "edit_format": edit_format,
            "lint": self.options.lint,
        }
        name = f"{exercise.id}#{edit_format}" if self.options.edit_format == "both" else exercise.id
        known = {"reference": (render_whole(exercise.reference), True)}
        task = Task(name, Assignment(exercise, edit_format), fields=fields, known_answers=known)
        if not exercise.project.stubs:
            return task.skipped("files.solution lists no file that a model may edit")
        return task if exercise.reference else task.skipped("it has no reference solution")

    def generation_settings(self) -> dict[str, Any]:
        """The time limit is here because a timeout is part of the feedback."""
        settings = self.options.model_dump(exclude=None if self.options.lint else {"lint"})
        if self.options.edit_format != "diff" and not self._reads_literally:
            settings[_WHOLE_VERSION] = 2
        return settings | {"prompts": self.context.templates.digest}

    @property
    def _reads_literally(self) -> bool:
        """Read another way, a saved reply to test output could count toward the first attempt."""
        saved = self.context.saved_settings
        return bool(saved) and _WHOLE_VERSION not in saved

    def _states(self, task: Task[Assignment], turns: Sequence[Turn]) -> list[DialogueState]:
        rules = DialogueRules(self._lint if self.options.lint else None, self._reads_literally)
        replies = [turn.reply.text for turn in turns]
        return states(task.data.exercise.project, task.data.edit_format, replies, rules)

    def _lint(self, project: Project, files: Files) -> str:
        if (key := (project.digest, digest_of_files(files))) not in self._lint_errors:
            try:
                self._lint_errors[key] = self._judge.lint(project, files)
            except JudgeError as error:  # which would stop the run, and not just this sample
                raise RuntimeError(f"the linter gave no result: {error}") from None
        return self._lint_errors[key]

    def prompt(self, task: Task[Assignment], sample: Sample) -> Prompt | None:
        turns = sample.turns
        attempts = _attempts(turns)
        if len(attempts) == ATTEMPTS or any(turn.grade and turn.grade.passed for turn in attempts):
            return None
        messages: list[Message] = []
        for number, state in enumerate(self._states(task, turns)):
            last = turns[number - 1] if number else None
            *system, request = self._request(task, state, last, is_latest=number == len(turns))
            if last:  # no API takes an empty message
                said = split_thinking(last.reply.text)[1]
                messages.append(Message("assistant", said if said.strip() else "(no reply)"))
            messages += [request] if last else [*system, request]
        return tuple(messages)

    def _request(
        self, task: Task[Assignment], state: DialogueState, last: Turn | None, is_latest: bool
    ) -> Sequence[Message]:
        """Only the latest request shows the files, so that no stale copy misleads the model."""
        exercise = task.data.exercise
        runner, fixed = TEST_RUNNERS[exercise.language], exercise.project.fixed
        prompt = self.context.templates.prompt(
            edit_format=state.edit_format,
            language=runner.title,
            instructions=exercise.instructions,
            paths=list(state.files),
            files=render_whole(state.files) if is_latest else "",
            manifest=render_whole({p: fixed[p] for p in [runner.manifest] if fixed.get(p)}),
            malformed=state.error,
            lint=state.lint,
            refused=state.refused,
            grade=last.grade if last else None,
        )
        assert not isinstance(prompt, str)
        if state.lint and state.lint.partition("\n")[0] not in prompt[-1].content:
            raise InputError("--lint needs your repoedit.user.jinja to show the variable `lint`")
        return prompt

    def extract(self, task: Task[Assignment], sample: Sample) -> str | None:
        return self._states(task, sample.turns)[-1].answer

    def result(self, task: Task[Assignment], samples: Sequence[Sample]) -> dict[str, Any]:
        dialogues = [sample.turns for sample in samples]
        if any(turns[0].reply.answer is not None for turns in dialogues):
            return {}  # bare answers, which had neither a format nor a second attempt
        histories = [self._states(task, turns) for turns in dialogues]
        linted = [sum(bool(state.lint) for state in history) for history in histories]
        return {
            "attempt_list": [list(map(_described, _attempts(turns))) for turns in dialogues],
            "malformed_list": [sum(bool(s.error) for s in history) for history in histories],
        } | ({"lint_list": linted} if self.options.lint else {})

    @cached_property
    def _judge(self) -> ProjectJudge:
        return ProjectJudge(self.context.judge, self.options.timeout)

    def grading_settings(self) -> dict[str, Any]:
        return self._judge.describe()

    def prepare(self, tasks: Sequence[Task[Assignment]]) -> Iterator[Task[Assignment]]:
        results = check_references(self._judge, (task.data.exercise for task in tasks))
        for task in tasks:
            if isinstance(result := results[task.data.exercise.id], SkipReason):
                yield replace(task, skip=result)
            else:
                yield replace(task, data=replace(task.data, required_tests=result))

    def grade(self, task: Task[Assignment], sample: Sample) -> Job:
        """Untouched stubs are tested too, for the feedback. They never pass, though some could."""
        project, required = task.data.exercise.project, task.data.required_tests
        assert required is not None
        files = files_of(sample.answer, project)
        key = digest_of(self._judge.key(project, files), str(bool(files)), *required)
        job = Job(key, partial(self._judge.submit, project, files, required))
        return job if files else job.then(_as_untouched)


def _as_untouched(grade: Grade) -> Grade:
    return replace(grade, verdict=Verdict.NO_CODE, error="no file was changed")


def _folder(choice: DataChoice) -> Path:
    if choice.dataset_revision:
        raise InputError("--dataset_revision is for data on the Hub: check that commit out instead")
    if not choice.dataset:
        raise InputError(f"repoedit needs --dataset: {_SOURCES}")
    if choice.dataset == STARTER:
        return TASKS / "exercises"
    folder = Path(os.path.expanduser(choice.dataset))
    if not folder.is_dir():
        hint = suggestion(choice.dataset, [STARTER, *map(str, folder.parent.glob("*/"))])
        raise InputError(f"--dataset {choice.dataset}: no such folder. Give {_SOURCES}.{hint}")
    return folder.absolute()


def _attempts(turns: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.answer is not None]


def _described(attempt: Turn) -> dict[str, Any]:
    if not (grade := attempt.grade):
        return {"answer": attempt.answer}
    names = ("passed", "verdict", "error", "tests_passed", "tests_total", "output")
    described = {name: getattr(grade, name) for name in names}
    return described | {"answer": attempt.answer, "toolchain": grade.details.get("toolchain")}
