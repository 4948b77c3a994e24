"""From a benchmark's tasks to the rows, ids and hash that result files need."""

import dataclasses
import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from evalkit.benchmark import BenchmarkSpec, Task
from evalkit.data.selection import TaskMetadata
from evalkit.errors import InputError
from evalkit.judge.suite import digest_of
from evalkit.results.graded import graded_run
from evalkit.results.ids import metadata_of, task_id, task_order

_log = logging.getLogger(__name__)

# The keys that a run adds to a row.
_RESERVED = {
    *("output_list", "code_list", "pred_list", "thinking_list", "finish_list", "turn_list"),
    "tool_use_list",
    *("graded_list", "pass@1", "verdict_list", "metadata", "test_count"),
    *("rules", "usage", "variants"),
}


@dataclass(frozen=True)
class RunTask:
    """A task, or one of its variants, with what the result files say of it."""

    task: Task[Any]
    metadata: TaskMetadata
    row: Mapping[str, Any]  # the fields that the result files repeat
    variant: str = ""

    def forms(self) -> list["RunTask"]:
        """The task itself, then its variants."""
        variants = self.task.variants.items()
        return [self, *(RunTask(v, self.metadata, _own_fields(v), name) for name, v in variants)]


def run_tasks(
    tasks: Iterable[Task[Any]], spec: BenchmarkSpec, check: bool = False
) -> list[RunTask]:
    """In the order of the result files. `check` is for a plugin's tasks."""
    id_fields = spec.rows.id_fields
    found: dict[str, RunTask] = {}
    for task in tasks:
        if not isinstance(task, Task):
            raise TypeError(f"expected a Task, not {task!r:.60}")
        if not (isinstance(task.id, str) and task.id and task.id == task.id.strip()):
            raise ValueError(f"a task's id must be text with no space around it, not {task.id!r}")
        if task.id in found:
            raise ValueError(f'two tasks have the id "{task.id}"')
        row = _row(task, spec)
        found[task.id] = (
            _checked(task, row) if check else RunTask(task, metadata_of(row, id_fields), row)
        )
    return sorted(found.values(), key=lambda each: task_order(each.row, id_fields))


def _own_fields(task: Task[Any]) -> dict[str, Any]:
    row = {"question_content": task.statement} if task.statement else {}
    for name, value in task.fields.items():
        saved = value.isoformat() if isinstance(value, date) else value
        row["contest_date" if name == "date" else name] = saved
    return row


def _row(task: Task[Any], spec: BenchmarkSpec) -> dict[str, Any]:
    row = {"question_id": task.id, **_own_fields(task), "scenario": spec.name}
    if task_id(row, spec.rows.id_fields) != task.id:
        row["task_id"] = task.id
    return row


def _checked(own: Task[Any], row: dict[str, Any]) -> RunTask:
    """The task as `score` will read it from its saved row. Raises if it could not."""
    name = own.id
    for each in (own, *own.variants.values()):
        check_fields(each.fields, name)
    if not (own.samples is None or (isinstance(own.samples, int) and own.samples >= 0)):
        raise TypeError(f'task "{name}" has samples={own.samples!r}, which is no count')
    for label, known in own.known_answers.items():
        if not isinstance(known, tuple | list) or list(map(type, known)) != [str, bool]:
            raise TypeError(f'task "{name}": the known answer "{label}" is not (text, True|False)')
    # With any of these, a reader of the row would take the id from them.
    if row.keys() & {"id", "test_id"}:
        row["task_id"] = name
    saved = {**row, "graded_list": [True], "code_list": [""]}
    (read,) = graded_run(Path(f'task "{name}"'), [saved], None).tasks
    return RunTask(own, read.metadata, row)


def check_fields(fields: Mapping[str, Any], name: str) -> None:
    if taken := sorted(_RESERVED & fields.keys()):
        raise InputError(
            f'task "{name}" has the field "{taken[0]}", which evalkit sets. Rename it.'
        )
    for key, value in fields.items():
        try:
            json.dumps({key: None if isinstance(value, date) else value}, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f'the field "{key}" of task "{name}" is not JSON: {error}') from None


def content_hash(tasks: Iterable[RunTask]) -> str:
    """The same in every process, so that shards can be told to be of one data set."""
    contents = ([task.row, task.task.data] for task in tasks)
    return digest_of(*(json.dumps(_content(each)) for each in contents))


def _content(value: Any) -> Any:
    """`repr` would not do: it can hold an address, and orders a set differently each time."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, bytes):
        return digest_of(value)
    if isinstance(digest := getattr(value, "digest", None), str):
        return digest
    if isinstance(value, list | tuple):
        return list(map(_content, value))
    if isinstance(value, Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else value
        return sorted(json.dumps(_content(item)) for item in items)
    if callable(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    if dataclasses.is_dataclass(value):
        return [_content(getattr(value, each.name)) for each in dataclasses.fields(value)]
    return _content(getattr(value, "__dict__", None)) if " at 0x" in str(value) else str(value)


def restated(tasks: Iterable[RunTask], rows: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The ids under which saved rows hold another problem than the data set does."""
    return [each.metadata.id for each in tasks if is_restated(each.row, rows.get(each.metadata.id))]


def is_restated(row: Mapping[str, Any], saved: Mapping[str, Any] | None) -> bool:
    return any(
        str(text).split() != str(row[name]).split()
        for name in ("question_content", "code", "input")
        if saved and name in row and (text := saved.get(name))
    )


def warn_if_restated(changed: list[str], path: Path) -> None:
    if changed:
        _log.warning(
            '%d problems in %s, such as "%s", are not as the data set states them: check --dataset',
            *(len(changed), path, changed[0]),
        )
