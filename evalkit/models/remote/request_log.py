"""--log_requests: each request and its raw response, as a line of JSON."""

import json
import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from evalkit.errors import InputError

log = logging.getLogger(__name__)


class RequestLog:
    """Headers are never written, and a key that a server echoes is hidden."""

    def __init__(self, path: Path, redact: Callable[[str], str]) -> None:
        self._path = path
        self._redact = redact
        self._lock = threading.Lock()
        self._broken = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("a").close()
        except OSError as error:
            raise InputError(f"--log_requests: cannot write {path}: {error.strerror}.") from error

    def write(self, **fields: Any) -> None:
        record = {"time": datetime.now(UTC).isoformat(), **self._clean(fields)}
        with self._lock:
            if self._broken:
                return
            try:
                with self._path.open("a", encoding="utf-8") as file:
                    file.write(json.dumps(record) + "\n")
            except OSError as error:
                # A debugging aid must not cost a reply that is paid for.
                self._broken = True
                log.warning("--log_requests stops here: %s: %s.", self._path, error.strerror)

    def _clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._clean(item) for item in value]
        return self._redact(value) if isinstance(value, str) else value
