"""The worker processes, and what is done when one of them fails."""

import logging
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from evalkit.errors import EvalkitError, InputError, JudgeError
from evalkit.folders import PACKAGE
from evalkit.judge.backlog import MAX_ATTEMPTS, Backlog, QueuedWork
from evalkit.judge.executor import UNCONFINED_WARNING
from evalkit.judge.serialization import pack, unpack
from evalkit.judge.settings import usable_cores
from evalkit.judge.work import Attempt, Given, NoMaterial, Probe, Result, Work, WorkerContext
from evalkit.judge.worker import WorkerDiedError, WorkRequest
from evalkit.sandbox import host, scratch
from evalkit.sandbox.inside import procfs
from evalkit.sandbox.policy import Confinement

_log = logging.getLogger(__name__)

# A new interpreter rather than multiprocessing's spawn, which would run a library user's script
# again, or its fork, which is unsafe beside threads and would copy a loaded model.
_BOOT = "import sys; sys.path.append(sys.argv[1]); from evalkit.judge.worker import main; main()"
_STOPPED_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, 128 + signal.SIGTERM)
# Stopping cancelled work costs a new worker, so work that is nearly done gets this long to end.
_CANCEL_POLL_MS = 200


class Worker:
    """The pool's handle on one worker process, which starts when it is first needed."""

    def __init__(self, context: WorkerContext, core: int | None) -> None:
        self._context = context
        self._core = core
        self._process: subprocess.Popen[bytes] | None = None
        self._decoded = ""

    def start(self) -> None:
        if self._process:
            return
        try:
            self._folder = Path(tempfile.mkdtemp(prefix="evalkit-")).resolve()
        except OSError as error:
            raise host.disk_error(error.strerror) from None
        near, far = socket.socketpair()
        with far:
            arguments = (PACKAGE.parent, str(far.fileno()), self._folder)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[far.fileno()],
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
        self.pin(self._process.pid)
        self._connection = Connection(near.detach())
        self._decoded = ""
        with suppress(ConnectionError):  # the first request will find it dead
            self._connection.send(replace(self._context, folder=self._folder))

    def pin(self, task: int) -> None:
        if self._core is not None:
            with suppress(OSError):
                os.sched_setaffinity(task, [self._core])

    def attempt(self, job: QueuedWork) -> Attempt[Any]:
        digest = job.material.digest
        try:
            self.start()
            material = None if digest == self._decoded else job.material
            request = WorkRequest(job.work, material, is_retry=job.retries > 0)
            self._connection.send_bytes(pack(request))
            self._await_answer(job)
            result: Attempt[Any] | EvalkitError = unpack(self._connection.recv_bytes())
        except (EOFError, ConnectionError):
            status = self.stop()
            raise WorkerDiedError(f"a worker died with status {status}", status) from None
        except OSError as error:
            result = JudgeError(f"cannot start a worker: {error}")
        if isinstance(result, EvalkitError):
            self.stop()
            raise result
        self._decoded = digest
        return result

    def _await_answer(self, job: QueuedWork) -> None:
        answered = select.poll()
        answered.register(self._connection, select.POLLIN)
        while not answered.poll(_CANCEL_POLL_MS):
            if job.future.cancelled():
                self.stop()
                raise CancelledError

    def interrupt(self) -> None:
        """Have the process clean up and exit. Safe from any thread."""
        if process := self._process:
            process.terminate()  # closing the socket is not enough: a fork may hold it open

    def stop(self) -> int:
        if not self._process:
            return 0
        self.interrupt()
        self._connection.close()
        self._process.communicate()
        status = self._process.returncode
        scratch.remove(self._folder)
        self._process, self._decoded = None, ""
        return status


class Pool:
    """Each worker is driven by a thread here, on which the jobs' futures are completed."""

    def __init__(
        self, confinement: Confinement, hidden: tuple[Path, ...], size: int | None
    ) -> None:
        if not confinement.confined:
            _log.warning(UNCONFINED_WARNING)
        self.size = size or usable_cores()
        self.sandbox = confinement.describe()
        self._is_confined = confinement.confined
        self._backlog = Backlog()
        self._probes: dict[Probe, str] = {}  # those that passed, with their answers
        self._probe_lock = threading.Lock()
        self._memory_kills = _memory_kills()
        context = WorkerContext(confinement, hidden, tuple(sorted(os.sched_getaffinity(0))), Path())
        self._workers = [Worker(context, core) for core in _cores(context.cores, self.size)]
        self._threads: list[threading.Thread] = []
        for worker in self._workers:
            with suppress(OSError, JudgeError):  # its first job will try again, and report it
                worker.start()
            self._threads.append(threading.Thread(target=self._drive, args=[worker], daemon=True))
            self._threads[-1].start()

    def require(self, probe: Probe) -> str:
        """A probe that passed is not run again, however many callers share the pool."""
        if probe not in self._probes:
            with self._probe_lock:
                try:
                    if probe not in self._probes:
                        self._probes[probe] = self.submit(probe, NoMaterial()).result()
                except JudgeError as error:
                    raise InputError(f"the judge failed its self-test: {error}") from None
        return self._probes[probe]

    def submit(
        self, work: Work[Given, Result], material: Given, alone: bool = False
    ) -> Future[Result]:
        return self._backlog.put(QueuedWork(work, material, alone=alone))

    def withdraw(self, error: Exception) -> None:
        """Fail the work that has not been begun."""
        for job in self._backlog.withdraw():
            with suppress(InvalidStateError):
                job.future.set_exception(error)

    def _drive(self, worker: Worker) -> None:
        worker.pin(threading.get_native_id())
        decoded = ""
        while job := self._backlog.take(decoded):
            decoded = job.material.digest
            try:
                outcome: Attempt[Any] | QueuedWork | Exception = self._try(worker, job)
            except Exception as error:
                outcome = error
            with suppress(InvalidStateError):  # cancelled meanwhile
                if isinstance(outcome, Attempt):
                    job.future.set_result(outcome.result)
                elif isinstance(outcome, Exception):
                    job.future.set_exception(outcome)
            self._backlog.release(job, again=outcome if isinstance(outcome, QueuedWork) else None)

    def _try(self, worker: Worker, job: QueuedWork) -> Attempt[Any] | QueuedWork:
        """An attempt that stands, or the job as it is to be tried again."""
        try:
            attempt = worker.attempt(job)
        except WorkerDiedError as death:
            if not job.future.cancelled() and self._is_to_blame(worker, job, death):
                return Attempt(job.work.as_killer())
            return _retry(job, str(death), alone=job.retries > 0)
        except JudgeError as fault:
            return _retry(job, str(fault), alone=False)
        if attempt.cut_short:
            if self._memory_ran_out():
                advice = "the machine ran out of memory: lower --num_process_evaluate"
                return _retry(job, advice, alone=True)
            if (attempt.starved or attempt.killed) and not job.alone:
                return replace(job, alone=True, retries=max(job.retries, 1))
        return attempt

    def _is_to_blame(self, worker: Worker, job: QueuedWork, death: WorkerDiedError) -> bool:
        """A confined program cannot send a signal, so such a death is never its doing."""
        if self._is_confined and death.status in _STOPPED_FROM_OUTSIDE:
            return False
        if self._memory_ran_out() or not job.retries:
            return False
        try:
            for probe in list(self._probes):
                worker.attempt(QueuedWork(probe, NoMaterial()))
        except EvalkitError:
            return False
        return True

    def _memory_ran_out(self) -> bool:
        """Whether the kernel has killed anything for memory since this was last asked."""
        before, self._memory_kills = self._memory_kills, _memory_kills()
        return before != self._memory_kills

    def close(self) -> None:
        self._backlog.close()
        for worker in self._workers:
            worker.interrupt()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join()
        for worker in self._workers:
            worker.stop()


def _cores(cores: tuple[int, ...], workers: int) -> list[int | None]:
    """A worker and its program take turns, which on one core costs a tenth of waking another.

    With cores to spare nothing is pinned, since two runs would choose the same ones.
    """
    return [cores[n % len(cores)] if workers >= len(cores) else None for n in range(workers)]


def _retry(job: QueuedWork, fault: str, alone: bool) -> QueuedWork:
    if job.retries + 1 >= MAX_ATTEMPTS:
        raise JudgeError(fault)
    return replace(job, alone=alone or job.alone, retries=job.retries + 1)


def _memory_kills() -> bytes:
    return procfs.read("/proc/vmstat").partition(b"\noom_kill ")[2].partition(b"\n")[0]
