"""The judge of projects as its callers see it: submit files, get a future grade."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Self

from evalkit.errors import InputError, JudgeError
from evalkit.folders import cache_dir
from evalkit.judge.cache import VerdictCache
from evalkit.judge.executor import Executor, open_executor
from evalkit.judge.projects.project import Files, Project, digest_of_files
from evalkit.judge.projects.work import RunTests, TryKit
from evalkit.judge.service import judge_version
from evalkit.judge.settings import JudgeSettings
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import Grade
from evalkit.sandbox.policy import MB

SECONDS = 180.0  # for all of a project's tests


class ProjectJudge:
    """Safe to share between threads. Equal files are graded once."""

    def __init__(
        self, settings: JudgeSettings, seconds: float = SECONDS, executor: Executor | None = None
    ) -> None:
        """A given executor is not the judge's to close."""
        self._seconds = float(seconds)
        self._memory_limit = settings.memory_limit
        self._is_shared = bool(executor)
        self._executor = executor or open_executor(settings)
        self._cache = VerdictCache(cache_dir()) if settings.verdict_cache else None
        self._toolchains: dict[str, str | InputError] = {}
        self._lock = threading.Lock()
        self._waiting: dict[str, list[Future[Grade]]] = {}
        self._owner: int | None = os.getpid()

    def describe(self) -> dict[str, Any]:
        """What verdicts depend on, besides the files and their language's toolchain."""
        return {
            "rules": "judge",
            "timeout": self._seconds,
            "memory_limit": self._memory_limit,
            "sandbox": self._executor.sandbox,
            "judge": judge_version(),
        }

    def toolchain(self, language: str) -> str:
        """Its version, once it has passed a trial. Raises InputError, naming the mend."""
        if language not in self._toolchains:
            try:
                probe = TryKit(language, self._memory_limit * MB)
                self._toolchains[language] = self._executor.require(probe)
            except InputError as error:
                self._toolchains[language] = error
        if isinstance(found := self._toolchains[language], InputError):
            raise InputError(str(found))
        return found

    def key(self, project: Project, files: Files, required: Sequence[str] = ()) -> str:
        terms = repr(self.describe()), self.toolchain(project.language)
        return digest_of(
            *terms, project.digest, digest_of_files(project.admitted(files)), *required
        )

    def submit(
        self, project: Project, files: Files, required: Sequence[str] = (), fresh: bool = False
    ) -> Future[Grade]:
        """Test the files, laid over the stubs. Those that the project refuses are left out.

        The grade has the cleaned `output`, a line on why it failed as `error`, and the names of
        the tests under `details["passed"]` and `details["failed"]`. Give the reference's passed
        ones as `required`. A `fresh` run is a real one, whatever is known of these files.
        """
        if self._owner != os.getpid():
            raise JudgeError("this judge is closed, or belongs to the process that made it")
        key = self.key(project, files, required)
        future: Future[Grade] = Future()
        if self._cache and not fresh and (known := self._cache.get(key)):
            future.set_result(known)
            return future
        ticket = f"{key} {id(future)}" if fresh else key
        with self._lock:
            self._waiting.setdefault(ticket, []).append(future)
            if len(self._waiting[ticket]) > 1:
                return future
        work = RunTests(dict(files), tuple(required), self._seconds, self._memory_limit * MB)
        graded = self._executor.submit(work, project)
        graded.add_done_callback(lambda done: self._finish(ticket, None if fresh else key, done))
        return future

    def _finish(self, ticket: str, key: str | None, done: Future[Grade]) -> None:
        error = JudgeError("the judge was closed") if done.cancelled() else done.exception()
        if self._cache and key and not error:
            self._cache.put(key, done.result(), portable=False)  # many tests read the clock
        with self._lock:
            futures = self._waiting.pop(ticket)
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
            if not self._is_shared:
                self._executor.close()
            if self._cache:
                self._cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
