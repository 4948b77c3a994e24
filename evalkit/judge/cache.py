"""Verdicts by content, shared between runs. Losing it costs only time, so it never fails a run."""

import json
import logging
import platform
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalkit.judge.verdict import Grade

_log = logging.getLogger(__name__)

FILE_NAME = "verdicts-v1.sqlite"
_SCHEMA = "CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, machine TEXT, grade TEXT)"
_WRITE_EVERY = 2.0  # seconds


class VerdictCache:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._machine = _machine()
        self._lock = threading.Lock()
        self._unwritten: dict[str, tuple[str | None, str]] = {}
        self._written = time.monotonic()
        self._database: sqlite3.Connection | None = None
        with self._guarded():
            folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=30, check_same_thread=False)
            self._database.execute(_SCHEMA)

    def get(self, key: str) -> Grade | None:
        with self._guarded():
            row = self._unwritten.get(key)
            if not row and self._database:
                query = "SELECT machine, grade FROM verdicts WHERE key = ?"
                row = self._database.execute(query, [key]).fetchone()
            if row and row[0] in (None, self._machine):
                return Grade.from_dict(json.loads(row[1]))
        return None

    def put(self, key: str, grade: Grade, *, portable: bool) -> None:
        """A verdict that is not `portable` is reused on this machine alone."""
        with self._guarded():
            if self._database:
                self._unwritten[key] = (
                    None if portable else self._machine,
                    json.dumps(vars(grade)),
                )
            if time.monotonic() - self._written > _WRITE_EVERY:
                self._write()

    def close(self) -> None:
        with self._guarded():
            self._write()
            self._disconnect()

    def _write(self) -> None:
        if self._database and self._unwritten:
            with self._database:
                rows = [(key, *row) for key, row in self._unwritten.items()]
                self._database.executemany("REPLACE INTO verdicts VALUES (?, ?, ?)", rows)
        self._unwritten.clear()
        self._written = time.monotonic()

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError, ValueError) as error:
                _log.warning("going on without the verdict cache %s: %s", self._path, error)
                self._disconnect()


def _machine() -> str:
    with open("/proc/cpuinfo") as lines:
        processor = next((line for line in lines if line.startswith("model name")), "")
    return f"{platform.node()} {processor.partition(':')[2].strip()}"
