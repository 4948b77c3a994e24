"""The driver's end of one node: one thread sends it work, and another collects the results."""

import functools
import itertools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from evalkit.errors import EvalkitError, InputError, JudgeError
from evalkit.judge.backlog import Backlog, QueuedWork
from evalkit.judge.cluster.node import HandedBackError, Node, WorkBatch, source_digest
from evalkit.judge.serialization import pack, unpack
from evalkit.judge.settings import JudgeSettings
from evalkit.judge.work import Attempt, Material
from evalkit.sandbox.policy import MB

_QUEUED_SECONDS = 1.0  # of work on a node, at its latest pace: enough to travel in batches
_SHORTEST_SPAN = 0.05  # seconds. A result that was already waiting says nothing of the pace.
_MOST_QUEUED = 256  # for each worker
_BATCH_BYTES = 32 * MB
_HELD_BYTES = 2048 * MB  # of material on a node, beyond which the least recently used goes
_ENTRY_BYTES = 4096  # so that a great many small ones count too


class NodeClient:
    def __init__(self, node: dict[str, Any], settings: JudgeSettings) -> None:
        """`node` is one of `ray.nodes()`. `opening` will say whether it can be used."""
        self.id: str = node["NodeID"]
        self.name = f"{node['NodeManagerAddress']} ({node['NodeManagerHostname']})"
        self.size: int = settings.workers or int(node["Resources"]["CPU"])
        # It reserves no CPUs, so it starts beside a trainer that holds them all. Verdicts allow
        # for a busy machine.
        on_node = NodeAffinitySchedulingStrategy(self.id, soft=False)
        actor = ray.remote(Node).options(num_cpus=0, max_concurrency=4, scheduling_strategy=on_node)
        self.actor = actor.remote()
        own = replace(settings, workers=self.size)
        self.opening = self.actor.open.remote(own, source_digest())
        self._changed = threading.Condition()
        self._in_flight: dict[int, QueuedWork] = {}
        self._window = self.size  # how many jobs may be in flight
        self._numbers = itertools.count()
        self._held: dict[str, int] = {}  # sizes by digest, the least recently used first
        self._held_bytes = 0
        self._is_closed = False

    def start(self, backlog: Backlog, on_loss: Callable[["NodeClient", str], None]) -> None:
        self._backlog = backlog

        def run(step: Callable[[], None]) -> None:
            try:
                while not self._is_closed:
                    step()
            except Exception as error:
                if not self._is_closed:
                    on_loss(self, first_line(error))

        self._latest = ""
        for step in (self._send, self._collect):
            threading.Thread(target=run, args=[step], daemon=True).start()

    def _send(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._in_flight) < self._window or self._is_closed)
        batch = WorkBatch()
        while len(self._in_flight) < self._window and _size(batch) < _BATCH_BYTES:
            job = self._backlog.take(self._latest, wait=not batch.jobs)
            if not job:
                break
            self._latest = job.material.digest
            with self._changed:
                if self._is_closed:
                    self._backlog.release(job, again=job)
                    return
                self._in_flight[number := next(self._numbers)] = job
            try:
                work = pack(job.work)
                self._pack(job.material, batch)
            except EvalkitError as error:
                self._finish(number, error)
            except Exception as error:  # no fault of the node's
                self._finish(number, JudgeError(f"{type(error).__name__}: {error}"))
            else:
                batch.jobs.append((number, work, job.material.digest, job.alone))
        while self._held_bytes > _HELD_BYTES and len(self._held) > 1:
            batch.dropped.append(oldest := next(iter(self._held)))
            self._held_bytes -= self._held.pop(oldest)
        if batch.jobs:
            ray.get(self.actor.receive.remote(batch))
        for number, *_ in batch.jobs:  # only now, or the cancellation could overtake its job
            if job := self._in_flight.get(number):
                job.future.add_done_callback(functools.partial(self._pass_on_cancel, number))

    def _pass_on_cancel(self, number: int, future: Future[Any]) -> None:
        if future.cancelled() and not self._is_closed:
            self.actor.cancel.remote(number)

    def _pack(self, material: Material, batch: WorkBatch) -> None:
        if (size := self._held.pop(material.digest, None)) is None:
            try:
                data = batch.materials[material.digest] = pack(material.portable())
            except OSError as error:
                raise InputError(f"cannot read a task's files: {error}") from None
            size = len(data) + _ENTRY_BYTES
            self._held_bytes += size
        self._held[material.digest] = size

    def _collect(self) -> None:
        started = time.monotonic()
        collected = [
            (number, unpack(data)) for number, data in ray.get(self.actor.collect.remote())
        ]
        done = sum(not isinstance(outcome, HandedBackError) for _, outcome in collected)
        seconds = max(time.monotonic() - started, _SHORTEST_SPAN)
        queued = int(done / seconds * _QUEUED_SECONDS)
        self._window = self.size + min(queued, self.size * _MOST_QUEUED)
        for number, outcome in collected:
            self._finish(number, outcome)
        with self._changed:
            self._changed.notify()
        # Slow programs have followed quick ones, and other nodes are about to run out of work.
        if self._backlog.is_empty and len(self._in_flight) > self._window + queued:
            self.actor.hand_back.remote()

    def _finish(self, number: int, outcome: Attempt[Any] | EvalkitError) -> None:
        with self._changed:
            job = self._in_flight.pop(number, None)
        if job and isinstance(outcome, HandedBackError):
            self._backlog.release(job, again=job)
        elif job:
            self._backlog.release(job)
            with suppress(InvalidStateError):  # cancelled meanwhile
                if isinstance(outcome, EvalkitError):
                    job.future.set_exception(outcome)
                else:
                    job.future.set_result(outcome.result)

    def close(self) -> list[QueuedWork]:
        """End the actor, and with it the node's workers. Return the jobs that it had."""
        with self._changed:
            self._is_closed = True
            jobs, self._in_flight = list(self._in_flight.values()), {}
            self._changed.notify()
        if ray.is_initialized():
            with suppress(Exception):  # the head may be gone, and the jobs must still be returned
                ray.kill(self.actor)
        return jobs


def _size(batch: WorkBatch) -> int:
    return sum(map(len, batch.materials.values()))


def first_line(error: BaseException) -> str:
    """Of an import that failed on a node, Ray puts the cause last."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [repr(error)]
    return next((line for line in reversed(lines) if "ModuleNotFoundError" in line), lines[0])
