"""The actor on each node: a local pool behind calls that carry work in batches."""

import functools
import queue
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from evalkit.errors import EvalkitError, InputError, JudgeError
from evalkit.folders import PACKAGE
from evalkit.judge.serialization import pack, unpack
from evalkit.judge.settings import JudgeSettings
from evalkit.judge.suite import digest_of
from evalkit.judge.work import Attempt, Material, Probe
from evalkit.sandbox.probe import choose_confinement

_LONGEST_POLL = 1.0  # seconds
_GATHERING = 0.4  # seconds. A call costs the driver as much as several samples do.

# A job's number, and its Attempt or its EvalkitError. A result may itself be an error.
Outcome = tuple[int, bytes]


class HandedBackError(JudgeError):
    """The job was not begun, and another node may get to it sooner."""


@dataclass
class WorkBatch:
    """Each part is packed by itself, so that one which cannot travel does not cost the node."""

    materials: dict[str, bytes] = field(default_factory=dict)  # by digest
    jobs: list[tuple[int, bytes, str, bool]] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # materials to let go once these are begun


@functools.cache
def source_digest() -> str:
    """Work is pickled by name, so both ends must have the very same code."""
    return digest_of(*(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))))


class Node:
    """Its calls return their errors, which Ray would wrap beyond recognition."""

    def open(self, settings: JudgeSettings, source: str) -> str | InputError:
        if source != source_digest():
            return InputError("it has another version of evalkit")
        self._materials: dict[str, Material | JudgeError] = {}
        self._futures: dict[int, Future[Any]] = {}  # by the job's number
        self._outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        try:
            confinement = choose_confinement(settings.sandbox)
        except InputError as error:
            return error
        from evalkit.judge.pool import Pool  # once the machine is known to be Linux

        self._pool = Pool(confinement, settings.hidden, settings.workers)
        return self._pool.sandbox

    def require(self, probe: Probe) -> str | InputError:
        try:
            return self._pool.require(probe)
        except InputError as error:
            return error

    def receive(self, batch: WorkBatch) -> None:
        for digest, data in batch.materials.items():
            self._materials[digest] = unpack(data)
        for number, data, digest, alone in batch.jobs:
            work, material = unpack(data), self._materials[digest]
            if isinstance(material, JudgeError):
                self._outcomes.put((number, pack(material)))
            elif isinstance(work, JudgeError):
                self._outcomes.put((number, pack(work)))
            else:
                future = self._futures[number] = self._pool.submit(work, material, alone)
                future.add_done_callback(functools.partial(self._finish, number))
        for digest in batch.dropped:
            del self._materials[digest]

    def cancel(self, number: int) -> None:
        if future := self._futures.get(number):
            future.cancel()

    def hand_back(self) -> None:
        self._pool.withdraw(HandedBackError())

    def _finish(self, number: int, done: Future[Any]) -> None:
        del self._futures[number]
        error = JudgeError("it was cancelled") if done.cancelled() else done.exception()
        if error and not isinstance(error, EvalkitError):
            error = JudgeError(repr(error))
        self._outcomes.put((number, pack(error or Attempt(done.result()))))

    def collect(self) -> Sequence[Outcome]:
        """All that has finished, once anything has. It waits for more while work is plentiful."""
        outcomes = []
        with suppress(queue.Empty):
            outcomes.append(self._outcomes.get(timeout=_LONGEST_POLL))
            end = time.monotonic() + _GATHERING
            while True:
                can_wait = len(self._futures) > self._pool.size + len(outcomes)
                outcomes.append(self._outcomes.get(can_wait, max(0, end - time.monotonic())))
        return outcomes
