"""Files of tasks: ours, LivingBench's, or typed by hand."""

import difflib
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.benchmarks.reasoning.families import families_at
from evalkit.benchmarks.reasoning.families.levelled.base import LevelledPuzzle
from evalkit.benchmarks.reasoning.families.puzzle import task_of
from evalkit.benchmarks.reasoning.record import FORMAT_VERSION, LETTERS, ReasoningTask
from evalkit.data.fields import validate
from evalkit.data.rows import read_rows
from evalkit.errors import InputError

_log = logging.getLogger(__name__)

_FIELDS = ReasoningTask.model_fields.keys() - {"level"}  # that any task may have
_KEEP = 'To keep it as a task of your own, remove its "specification" and "answer".'


def read_task_files(files: Iterable[Path]) -> list[ReasoningTask]:
    """A task may be in several files, if it is the same in each."""
    tasks: dict[str, ReasoningTask] = {}
    for path in files:
        for task in read_tasks(path):
            if tasks.setdefault(task.id, task) != task:
                raise InputError(f'{path}: another file has another task with the id "{task.id}"')
    return list(tasks.values())


def read_tasks(path: Path) -> list[ReasoningTask]:
    tasks: dict[str, ReasoningTask] = {}
    places: dict[str, str] = {}
    foreign: set[str] = set()
    for fields, span in read_rows(path):
        task = read_task(fields, span.place)
        foreign |= fields.keys() - (_FIELDS | {"level"} if task.level else _FIELDS)
        if task.id in tasks:
            raise InputError(
                f'{span.place}: the id "{task.id}" is also that of {places[task.id]}. '
                "Remove one, or give each an id of its own."
            )
        tasks[task.id], places[task.id] = task, span.place.rpartition(", ")[2]
    if not tasks:
        raise InputError(f"{path} holds no tasks")
    if foreign:
        _log.warning("%s: these fields are not used: %s", path, ", ".join(sorted(foreign)))
    return list(tasks.values())


def read_task(fields: Any, place: str) -> ReasoningTask:
    task = validate(ReasoningTask, _given(fields, place), place)
    try:
        task = task.completed(
            format="multiple_choice" if task.choices else task.format,
            reference_answer=task.reference_answer or (task.answer.value if task.answer else None),
        )
        _check(task)
    except UnicodeEncodeError:
        raise InputError(f"{place}: it holds half of a surrogate pair, which is no text") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    if task.specification:
        _check_specification(task, task.specification.puzzle, task.specification.wording, place)
    return task


def line_of(task: ReasoningTask, **more: Any) -> bytes:
    return json.dumps(task.model_dump(mode="json") | more).encode() + b"\n"


def write_tasks(path: Path, tasks: Iterable[ReasoningTask]) -> None:
    jsonfile.write_atomically(path, map(line_of, tasks))


def _given(fields: Any, place: str) -> Any:
    """Unknown fields are ignored, unless one looks like a misspelling of ours."""
    if not isinstance(fields, dict):
        return fields
    given = {name: value for name, value in fields.items() if value is not None}
    if given.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{place}: its format_version is {given['format_version']!r}, and this evalkit reads "
            f"{FORMAT_VERSION}. Upgrade evalkit."
        )
    if not isinstance(given.get("answer", {}), dict):
        raise InputError(f'{place}: write the answer under "reference_answer", not "answer"')
    match given.get("specification"):
        case {"puzzle": {"distraction": _}}:
            pass
        case _:  # many data sets have a "level" of their own, which is none of ours
            given.pop("level", None)
    lacking = sorted(_FIELDS - fields.keys())
    for name in given:
        is_foreign = name not in ReasoningTask.model_fields
        if is_foreign and (near := difflib.get_close_matches(name.lower(), lacking, 1, 0.85)):
            raise InputError(f'{place}: no field "{name}". Did you mean "{near[0]}"?')
    return given


def _check(task: ReasoningTask) -> None:
    if not task.prompt.strip():
        raise ValueError("the prompt is empty")
    if task.format == "multiple_choice" and len(task.choices) < 2:
        raise ValueError('a multiple_choice task needs two or more "choices"')
    if len({choice.strip() for choice in task.choices}) < len(task.choices):
        raise ValueError("two choices are the same, so there is no single answer")
    if not task.answer:
        return
    is_choice = task.answer.type == "choice"
    letters = list(LETTERS[: len(task.choices)])
    if (is_choice or letters) and not (is_choice and task.answer.value in letters):
        raise ValueError('an answer of the type "choice" goes with "choices", and is their letter')
    # An edit of the reference alone would otherwise change nothing.
    implied = task.completed(answer=None).answer
    if implied and implied.type == task.answer.type and implied.value != task.answer.value:
        raise ValueError('"answer" and "reference_answer" disagree. Remove "answer", or mend it.')


def _check_specification(
    task: ReasoningTask, fields: dict[str, Any], wording: int, place: str
) -> None:
    """Variants and tools work from the specification, so it must still say what the task does."""
    families = families_at(task.level)
    if task.family not in families:
        raise InputError(f'{place}: no family "{task.family}". {_KEEP}')
    puzzle = validate(families[task.family], fields, f"{place}, specification")
    if isinstance(puzzle, LevelledPuzzle) and not puzzle.fits(task.prompt):
        raise InputError(f"{place}: its specification is too large for its prompt. {_KEEP}")
    try:
        made = task_of(puzzle, task.difficulty, wording, level=task.level)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        made = None
    if (
        not made
        or made.reference_answer != task.reference_answer
        or (made.answer != task.answer and not task.choices)
        or (made.prompt != task.prompt and not task.is_variant)
    ):
        raise InputError(f"{place}: its prompt or answer is not its specification's. {_KEEP}")
