"""Reads the files of generations that `grade` accepts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, StrictStr

from evalkit import jsonfile
from evalkit.data.fields import as_id, validate
from evalkit.errors import InputError, suggestion
from evalkit.models.protocol import Finish, Usage
from evalkit.models.tool_calling import ToolUse
from evalkit.results.ids import task_id
from evalkit.results.journal import SavedReply

Texts = list[StrictStr | None]


class _SubmittedRow(BaseModel):
    task_id: StrictStr | None = None
    output_list: Texts | None = None
    code_list: Texts | None = None
    pred_list: Texts | None = None
    thinking_list: Texts | None = None
    finish_list: list[Finish | None] | None = None
    turn_list: list[list[StrictStr]] | None = None
    usage: Usage | None = None


class _SubmittedCalls(BaseModel):
    tool_use_list: list[list[ToolUse | None]]


@dataclass(frozen=True)
class Entry:
    place: str
    samples: Mapping[str, Sequence[Sequence[SavedReply]]]  # by variant: each sample's replies
    row: dict[str, Any]


def samples_of_row(
    fields: Any, answer_field: str | None, place: str
) -> dict[str, list[list[SavedReply]]]:
    """By variant, each sample's replies: none where the file has null, several in a dialogue."""
    samples = [[reply] if reply else [] for reply in _replies(fields, answer_field, place)]
    if dialogues := fields.get("turn_list"):
        if len(dialogues) != len(samples):
            raise InputError(f"{place}: turn_list must have one list of replies for each sample")
        samples = [
            _dialogue(scored[0] if scored else SavedReply(text=""), texts)
            for scored, texts in zip(samples, dialogues, strict=True)
        ]
    if fields.get("tool_use_list"):
        uses = validate(_SubmittedCalls, fields, place).tool_use_list
        if list(map(len, uses)) != list(map(len, samples)):
            raise InputError(f"{place}: tool_use_list must have one item for each of turn_list")
        samples = [
            [replace(reply, tool_use=use) for reply, use in zip(*pair, strict=True)]
            for pair in zip(samples, uses, strict=True)
        ]
    variants = fields.get("variants") or {}
    if not isinstance(variants, dict):
        raise InputError(f'{place}: "variants" must be an object of rows, by name')
    return {
        **{
            v: samples_of_row(row, answer_field, f"{place}, {v}")[""] for v, row in variants.items()
        },
        "": samples,
    }


def _dialogue(scored: SavedReply, texts: Sequence[str]) -> list[SavedReply]:
    """The row's other lists are about the turn that was scored, which need not be the first."""
    replies: list[SavedReply] = []
    for text in texts:
        reply = SavedReply(text=text, usage=Usage() if replies else scored.usage)
        if text.rstrip().endswith(scored.text.rstrip()):
            is_inline = text != scored.text and scored.thinking in text
            reply = replace(
                reply, finish=scored.finish, thinking="" if is_inline else scored.thinking
            )
        replies.append(reply)
    return replies


def _replies(fields: Any, answer_field: str | None, place: str) -> list[SavedReply | None]:
    """The answers under `answer_field` are taken as they are; without any, replies are raw."""
    row = validate(_SubmittedRow, fields, place)
    answers: Texts | None = getattr(row, answer_field) if answer_field else None
    if answers is None and row.output_list is None:
        wanted = f'"{answer_field}" or "output_list"' if answer_field else '"output_list"'
        hint = suggestion(answer_field or "output_list", fields)
        raise InputError(f"{place}: it has no {wanted}.{hint}")
    if answers and row.output_list and len(answers) != len(row.output_list):
        raise InputError(
            f"{place}: {len(row.output_list)} replies but {len(answers)} answers in "
            f"{answer_field}. Remove one of the lists."
        )
    count = len(answers or row.output_list or ())

    def item(listed: list[Any] | None, index: int) -> Any:
        return listed[index] if listed and len(listed) == count else None

    replies: list[SavedReply | None] = []
    for index in range(count):
        text, answer = item(row.output_list, index), item(answers, index)
        reply = SavedReply(
            text=answer or "" if text is None else text,
            thinking=item(row.thinking_list, index) or "",
            finish=item(row.finish_list, index),
            usage=row.usage if row.usage and not index else Usage(),
            answer=answer,
        )
        replies.append(None if text is None and answer is None else reply)
    return replies


def official_entries(
    path: Path, answers: Mapping[str, Sequence[str]], extract: bool
) -> dict[str, Entry]:
    """Entries for the answers that a benchmark read from its official tool's file."""
    if not answers:
        raise InputError(f"{path} has no entries")
    field = "output_list" if extract else "code_list"
    entries = {}
    for name, texts in answers.items():
        place = f"{path}, task {name}"
        samples = samples_of_row({field: list(texts)}, None if extract else field, place)
        entries[name] = Entry(place, samples, {})
    return entries


def read_submission(
    path: Path, id_fields: Sequence[str], answer_field: str, extract: bool, order: Sequence[str]
) -> dict[str, Entry]:
    """Entries by task id. A list of lists has no ids, and is matched with `order`."""
    entries: dict[str, Entry] = {}
    for number, row in enumerate(_rows(path, id_fields, answer_field, order), 1):
        place = f"{path}, entry {number}"
        if extract and isinstance(row, dict) and row.get("output_list") is None:
            row = row | {"output_list": row.get(answer_field)}
        samples = samples_of_row(row, None if extract else answer_field, place)
        for name in id_fields:
            if not isinstance(as_id(row.get(name)), str):
                fault = "is not an id" if name in row else f"is missing.{suggestion(name, row)}"
                raise InputError(f'{place}: the field "{name}" {fault}')
        name = task_id(row, id_fields)
        if name in entries:
            raise InputError(
                f'{place}: "{name}" is repeated from {entries[name].place.rpartition(", ")[2]}. '
                "Put all of a task's samples in one entry."
            )
        entries[name] = Entry(place, samples, row)
    return entries


def _rows(
    path: Path, id_fields: Sequence[str], answer_field: str, order: Sequence[str]
) -> list[Any]:
    if not (rows := jsonfile.read_entries(path)):
        raise InputError(f"{path} has no entries")
    lists = sum(isinstance(row, list) for row in rows)
    if not lists:
        return rows
    if lists < len(rows):
        raise InputError(f"{path} mixes lists and objects, so it is no file of generations")
    if len(rows) != len(order):
        raise InputError(
            f"{path} has {len(rows)} lists for {len(order)} selected tasks, so they cannot be "
            f"paired. Select the same tasks, or give objects with {' and '.join(id_fields)}."
        )
    return [
        dict(zip(id_fields, name.rsplit("#", len(id_fields) - 1), strict=True))
        | {answer_field: row}
        for name, row in zip(order, rows, strict=True)
    ]
