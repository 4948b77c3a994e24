"""Decides which waiting job a worker gets next."""

import heapq
import itertools
import threading
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from evalkit.judge.work import Material, Work

MAX_ATTEMPTS = 4  # a job is then given up, with JudgeError
_ROUND_SECONDS = 2.0
# A queue that lasts this long is slow. Large material gets longer: each helper decodes a copy.
_SLOW_SECONDS, _SLOW_SECONDS_PER_BYTE = 2.0, 1e-6


@dataclass(eq=False)
class QueuedWork:
    work: Work[Any, Any]
    material: Material
    future: Future[Any] = field(default_factory=Future)
    alone: bool = False  # nothing else is done meanwhile
    retries: int = 0


class _Round:
    """The jobs that arrived at about the same time.

    A worker stays with the material that it has decoded. Then it helps with a queue that has proved
    slow, or else starts the largest not begun, and in the end helps with the longest. So quick jobs
    are left for last, when a slow one would keep the other cores idle.
    """

    def __init__(self) -> None:
        self.closes_at = time.monotonic() + _ROUND_SECONDS
        self.queues: dict[str, deque[QueuedWork]] = {}
        self._not_begun: list[tuple[int, int, str]] = []
        self._slow_from: dict[str, float] = {}  # a time for each queue that is begun
        self._order = itertools.count()

    def put(self, job: QueuedWork) -> None:
        digest = job.material.digest
        if digest not in self.queues:
            self.queues[digest] = deque()
            heapq.heappush(self._not_begun, (-job.material.size, next(self._order), digest))
        self.queues[digest].append(job)

    def take(self, digest: str) -> QueuedWork:
        now = time.monotonic()
        if digest not in self.queues:
            digest = self._next_queue(now)
        job = self.queues[digest].popleft()
        patience = _SLOW_SECONDS + job.material.size * _SLOW_SECONDS_PER_BYTE
        self._slow_from.setdefault(digest, now + patience)
        if not self.queues[digest]:
            del self.queues[digest], self._slow_from[digest]
        return job

    def _next_queue(self, now: float) -> str:
        for digest, slow_from in self._slow_from.items():
            if slow_from < now:
                return digest
        while self._not_begun:
            if (digest := heapq.heappop(self._not_begun)[2]) in self.queues:
                return digest
        return max(self.queues, key=lambda each: len(self.queues[each]))


class Backlog:
    """Earlier rounds go first, so that a steady stream of large jobs cannot starve a small one."""

    def __init__(self, keeps_alone: bool = True) -> None:
        self._keeps_alone = keeps_alone
        self._changed = threading.Condition()
        self._rounds: deque[_Round] = deque()  # none is empty
        self._exclusive: deque[QueuedWork] = deque()
        self._running: set[QueuedWork] = set()
        self._closed = False

    def put(self, job: QueuedWork) -> Future[Any]:
        with self._changed:
            if self._closed:
                job.future.cancel()
            elif job.alone and self._keeps_alone:
                self._exclusive.append(job)
            else:
                if not self._rounds or self._rounds[-1].closes_at < time.monotonic():
                    self._rounds.append(_Round())
                self._rounds[-1].put(job)
            self._changed.notify()
        return job.future

    def take(self, decoded: str = "", wait: bool = True) -> QueuedWork | None:
        """The next job for the holder of that material. None once the backlog is closed."""
        with self._changed:
            while not self._closed:
                if job := self._choose(decoded):
                    if job.future.cancelled():
                        self._changed.notify_all()  # others may have been held back for it
                        continue
                    self._running.add(job)
                    return job
                if not wait:
                    break
                self._changed.wait()
            return None

    def release(self, job: QueuedWork, again: QueuedWork | None = None) -> None:
        """Hand a job back: for good, or with the form in which it is to be tried `again`."""
        with self._changed:
            self._running.discard(job)
            if again:
                self.put(again)
            if job.alone or self._exclusive:
                self._changed.notify_all()

    @property
    def is_empty(self) -> bool:
        return not (self._rounds or self._exclusive)

    def withdraw(self) -> list[QueuedWork]:
        """Take out the jobs that have never been begun."""
        with self._changed:
            jobs = [job for each in self._rounds for jobs in each.queues.values() for job in jobs]
            self._rounds.clear()
            for job in jobs:
                if job.retries:
                    self.put(job)
        return [job for job in jobs if not job.retries]

    def _choose(self, decoded: str) -> QueuedWork | None:
        if self._keeps_alone and (self._exclusive or any(job.alone for job in self._running)):
            return None if self._running else self._exclusive.popleft()
        if not self._rounds:
            return None
        job = self._rounds[0].take(decoded)
        if not self._rounds[0].queues:
            self._rounds.popleft()
        return job

    def close(self) -> None:
        """Cancel every job that has no result yet."""
        with self._changed:
            self._closed = True
            queues = [queue for each in self._rounds for queue in each.queues.values()]
            jobs = list(itertools.chain(self._running, self._exclusive, *queues))
            self._changed.notify_all()
        for job in jobs:
            job.future.cancel()
