"""The record of a run: every reply and verdict, appended as it arrives, one JSON object a line."""

import io
import json
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from evalkit.errors import EvalkitError, InputError
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade
from evalkit.models.protocol import Batch, Finish, Message, Prompt, Reply, ToolMessage, Usage
from evalkit.models.tool_calling import FunctionResult, FunctionTool, ToolUse
from evalkit.results.manifest import check_version

_log = logging.getLogger(__name__)

VERSION = 1
_SYNC_EVERY = 1.0  # seconds; a killed process loses nothing, a power cut at most this


class Key(NamedTuple):
    task: str
    variant: str
    sample: int
    turn: int


def request_id(key: Key, prompt: Prompt) -> str:
    return digest_of(f"({key.task!r}, {key.variant!r}, {key.turn}, {hashed_text(prompt)})")


def hashed_text(prompt: Prompt) -> str:
    """Saved replies are found by a hash of this text, so its spelling must never change."""
    if isinstance(prompt, str):
        return repr(prompt)
    messages = [
        json.dumps(asdict(each))
        if isinstance(each, ToolMessage)
        else f"Message(role={each.role!r}, content={each.content!r})"
        for each in prompt
    ]
    return f"({messages[0]},)" if len(messages) == 1 else f"({', '.join(messages)})"


@dataclass(frozen=True, kw_only=True)
class SavedReply:
    text: str
    thinking: str = ""
    finish: Finish | None = None  # None for a reply that came from a file
    usage: Usage = field(default_factory=Usage)
    request: str | None = None  # None likewise
    answer: str | None = None  # given with the reply, in place of what extraction would find
    tool_use: ToolUse | None = None

    @classmethod
    def of(cls, reply: Reply) -> Self:
        return cls(**{name: value for name, value in vars(reply).items() if name != "sample"})


class SaveError(EvalkitError):
    def __init__(self, path: Path, error: Exception) -> None:
        cause = error.strerror if isinstance(error, OSError) else None
        super().__init__(
            f"cannot write {path}: {cause or error}. What came before is saved: "
            "mend that, and run the same command to go on."
        )


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Turn a failure to write into a SaveError that names the path."""
    try:
        yield
    except OSError as error:
        raise SaveError(path, error) from None


class Journal:
    """Safe to append to from any thread. Its opener holds the run's lock, unless it is `dry`,
    when what is appended stays in memory.
    """

    def __init__(self, path: Path, dry: bool = False) -> None:
        self.path = path
        self.is_dry = dry
        self._lock = threading.Lock()
        self._synced = time.monotonic()
        self.settings: dict[str, Any] | None = None
        self.replies: dict[Key, SavedReply] = {}
        self.withdrawn: set[Key] = set()  # any reply that they have now is a second draw
        self.verdicts: dict[tuple[Key, str], Grade] = {}  # by what was graded, and how
        self.notes: dict[str, Any] = {}  # the finished steps of a job that makes tasks or tests
        self._requests: set[str] = set()
        self._batches: dict[str, Batch] = {}
        self._descriptor: int | None = None
        self._size = self._replay() if path.exists() else 0

    def _replay(self) -> int:
        """Take in the records, and return where the last whole line ends."""
        end = 0
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    break  # torn by a crash: the next record takes its place
                end += len(line)
                try:
                    record = json.loads(line)
                    if number == 1:
                        check_version(record, VERSION, self.path)
                    self._apply(record)
                except (ValueError, KeyError, TypeError, AttributeError):
                    if number == 1:
                        raise InputError(f"{self.path} is no journal. Move it away.") from None
                    _log.warning("%s, line %d is damaged and is passed over", self.path, number)
        return end

    def _apply(self, record: dict[str, Any]) -> None:
        match record["type"]:
            case "settings":
                self.settings = record["settings"]
            case "request":
                self._requests.add(record["id"])
            case "reply":
                fields = record["reply"] | {"usage": Usage(**record["reply"]["usage"])}
                fields["tool_use"] = ToolUse.from_json(fields.get("tool_use"))
                self.replies[_key(record)] = SavedReply(**fields)
            case "withdrawn":
                self.replies.pop(_key(record), None)
                self.withdrawn.add(_key(record))
            case "verdict":
                self.verdicts[_key(record), record["of"]] = Grade.from_dict(record["grade"])
            case "note":
                self.notes[record["name"]] = record["value"]
            case "batch":
                self._batches[record["id"]] = Batch(record["id"], record["samples"])
            case "batch_collected":
                self._batches.pop(record["id"], None)

    @property
    def has_begun(self) -> bool:
        """Whether a model has been paid. Until then, the settings are free to change."""
        return bool(self.replies or self._batches)

    @property
    def begun_with(self) -> dict[str, Any]:
        """The settings that the job must go on with. Empty until it has begun."""
        return self.settings if self.settings and self.has_begun else {}

    def save_settings(self, settings: dict[str, Any]) -> None:
        if settings != self.settings:
            self._append({"type": "settings", "settings": settings})

    def save_request(self, request: str, prompt: Prompt) -> None:
        """Keep the messages that were really sent."""
        if request not in self._requests:
            sent = prompt if isinstance(prompt, str) else [asdict(message) for message in prompt]
            self._append({"type": "request", "id": request, "prompt": sent})

    def save_reply(self, key: Key, reply: SavedReply) -> None:
        if self.replies.get(key) != reply:
            fields = vars(reply) | {"usage": vars(reply.usage)}  # far quicker than `asdict`
            del fields["tool_use"]
            if reply.tool_use:
                fields["tool_use"] = asdict(reply.tool_use)
            self._append({"type": "reply", **key._asdict(), "reply": fields})

    def withdraw(self, key: Key) -> None:
        """Its reply stays in the file, but is to be asked for again."""
        self._append({"type": "withdrawn", **key._asdict()})

    def copy_reply(self, other: "Journal", key: Key) -> None:
        """A second draw stays known as one."""
        if key in other.withdrawn and key not in self.withdrawn:
            self.withdraw(key)
        self.save_reply(key, other.replies[key])

    def save_verdict(self, key: Key, of: str, grade: Grade) -> None:
        self._append({"type": "verdict", **key._asdict(), "of": of, "grade": vars(grade)})

    def note(self, name: str) -> Any:
        return self.notes.get(name)

    def save_note(self, name: str, value: Any) -> None:
        """Give the value as JSON will bring it back: lists, not tuples."""
        self._append({"type": "note", "name": name, "value": value})

    def prompts(self) -> dict[str, Prompt]:
        """By request. They are read from the file again, since a run has no need of them."""
        found: dict[str, Prompt] = {}
        with self.path.open("rb") if self._requests else io.BytesIO() as lines:
            for line in lines:
                if line.startswith(b'{"type": "request"'):
                    with suppress(ValueError, KeyError, TypeError):  # torn
                        sent = (record := json.loads(line))["prompt"]
                        is_text = isinstance(sent, str)
                        found[record["id"]] = sent if is_text else tuple(map(_message, sent))
        return found

    def absorb(self, other: "Journal") -> None:
        """Append the other's settings, prompts, replies and verdicts, where they are new."""
        if other.settings:
            self.save_settings(other.settings)
        for request, prompt in other.prompts().items():
            self.save_request(request, prompt)
        for key in other.replies:
            self.copy_reply(other, key)
        for (key, of), grade in other.verdicts.items():
            if self.verdicts.get((key, of)) != grade:
                self.save_verdict(key, of, grade)

    def open_batches(self) -> list[Batch]:
        return list(self._batches.values())

    def batch_submitted(self, batch: Batch) -> None:
        self._append({"type": "batch", **vars(batch)}, sync=True)

    def batch_collected(self, batch_id: str) -> None:
        self._append({"type": "batch_collected", "id": batch_id})

    def _append(self, record: dict[str, Any], sync: bool = False) -> None:
        data = json.dumps(record).encode() + b"\n"
        with self._lock:
            if not self._size:
                data = b'{"type": "journal", "format_version": %d}\n' % VERSION + data
            if not self.is_dry:
                with saving(self.path):
                    self._write(data, sync)
            self._apply(record)

    def _write(self, data: bytes, sync: bool) -> None:
        if self._descriptor is None:
            flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self._descriptor = os.open(self.path, flags, 0o666)
            os.ftruncate(self._descriptor, self._size)
        # Each record starts where the last whole one ended, over anything that a failure left.
        os.lseek(self._descriptor, self._size, os.SEEK_SET)
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]
        self._size += len(data)
        if sync or time.monotonic() - self._synced > _SYNC_EVERY:
            os.fsync(self._descriptor)
            self._synced = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._descriptor is not None:
                with suppress(OSError):
                    os.fsync(self._descriptor)
                os.close(self._descriptor)
                self._descriptor = None


def _message(fields: dict[str, Any]) -> Message:
    if "tools" not in fields:
        return Message(**fields)
    return ToolMessage(
        fields["role"],
        fields["content"],
        tools=tuple(FunctionTool(**each) for each in fields["tools"]),
        tool_use=ToolUse.from_json(fields["tool_use"]),
        results=tuple(FunctionResult(**each) for each in fields["results"]),
    )


def _key(record: dict[str, Any]) -> Key:
    return Key(*(record[name] for name in Key._fields))
