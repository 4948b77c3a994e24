"""The judge as its callers see it: submit a program, get a future grade."""

import logging
import os
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Self

from evalkit.errors import InputError, JudgeError
from evalkit.folders import PACKAGE, cache_dir
from evalkit.judge.backlog import Job
from evalkit.judge.cache import VerdictCache
from evalkit.judge.languages import LANGUAGES
from evalkit.judge.rules import RULES
from evalkit.judge.settings import JudgeSettings, usable_cores
from evalkit.judge.suite import Suite, digest_of
from evalkit.judge.toolchain import find_toolchain
from evalkit.judge.verdict import Grade, Verdict
from evalkit.sandbox.policy import MB
from evalkit.sandbox.probe import choose_confinement

_log = logging.getLogger(__name__)

_NEAR_LIMIT = 0.5


class JudgeService:
    """Safe to share between threads. Equal programs are graded once."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._confinement = choose_confinement(settings.sandbox)
        # Imported once the machine is known to be Linux.
        from evalkit.judge.pool import Pool
        from evalkit.judge.runtimes import Setup

        language = LANGUAGES[settings.language]
        self._toolchain = find_toolchain(language, settings.python)
        if not self._confinement.confined:
            _log.warning("no sandbox: programs can read, change and reach all that you can")
        if not language.run and "numpy" not in self._toolchain.libraries:
            _log.warning("%s has no numpy: programs that import it will fail", settings.python)
        setup = Setup(
            language,
            self._toolchain,
            RULES[settings.rules],
            self._confinement,
            settings.memory_limit * MB,
            settings.hidden,
        )
        self._version = _source_digest()
        self._digest = digest_of(repr(self.describe()))
        self._pool = Pool(setup, settings.timeout, settings.workers or usable_cores())
        self._cache = VerdictCache(cache_dir()) if settings.verdict_cache else None
        self._lock = threading.Lock()
        self._waiting: dict[str, list[Future[Grade]]] = {}
        self._owner: int | None = os.getpid()

    def describe(self) -> dict[str, Any]:
        """Everything besides the program and its tests that a verdict depends on."""
        settings = self._settings
        return {
            "rules": settings.rules,
            "language": settings.language,
            "timeout": float(settings.timeout),
            "memory_limit": settings.memory_limit,
            "toolchain": self._toolchain.version,
            "sandbox": self._confinement.describe(),
            "judge": self._version,
        }

    def key(self, program: str, suite: Suite, all_tests: bool = False) -> str:
        return digest_of(self._digest, suite.digest, str(all_tests), program)

    def submit(self, program: str, suite: Suite, all_tests: bool = False) -> Future[Grade]:
        """The future fails with InputError for malformed tests, or else with JudgeError."""
        if self._owner != os.getpid():
            raise JudgeError("this judge is closed, or belongs to the process that made it")
        if suite.function and self._settings.language != "python":
            raise InputError("a problem that asks for a function can be graded in Python only")
        key = self.key(program, suite, all_tests)
        future: Future[Grade] = Future()
        known = self._cache.get(key) if self._cache else None
        if grade := known if program.strip() else Grade(verdict=Verdict.NO_CODE):
            future.set_result(grade)
            return future
        with self._lock:
            self._waiting.setdefault(key, []).append(future)
            if len(self._waiting[key]) > 1:
                return future
        job = Job(program, suite, all_tests)
        limit = suite.seconds or self._settings.timeout
        job.future.add_done_callback(lambda done: self._finish(key, limit, done))
        self._pool.put(job)
        return future

    def _finish(self, key: str, limit: float, done: Future[Grade]) -> None:
        error = JudgeError("the judge was closed") if done.cancelled() else done.exception()
        if self._cache and not error:
            grade = done.result()
            portable = (
                grade.verdict is not Verdict.TIME_LIMIT and grade.slowest < limit * _NEAR_LIMIT
            )
            self._cache.put(key, grade, portable=portable)
        with self._lock:
            futures = self._waiting.pop(key)
        for future in futures:
            with suppress(InvalidStateError):  # its caller cancelled it
                if error:
                    future.set_exception(error)
                else:
                    future.set_result(done.result())

    def close(self) -> None:
        """Stop the workers. What is not graded yet fails with JudgeError."""
        if self._owner == os.getpid():
            self._owner = None
            self._pool.close()
            if self._cache:
                self._cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _source_digest() -> str:
    """The judge's version is its source, so a mended judge never reuses an old verdict."""
    files = sorted(path for part in ("judge", "sandbox") for path in (PACKAGE / part).rglob("*.py"))
    return digest_of(*(path.read_bytes() for path in files))[:12]
