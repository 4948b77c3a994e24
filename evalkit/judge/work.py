"""What a worker can be given: anything that has to run code confined.

Work and its material are pickled to the worker, which may be on another machine. So they name
tools and do not locate them, and their modules must be quick to import.
"""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

from evalkit.errors import JudgeError
from evalkit.sandbox.policy import Confinement

Given = TypeVar("Given", bound="Material")
Result = TypeVar("Result")
Kept = TypeVar("Kept")


class Material(Protocol):
    """The bulky part that several works share, such as a problem's tests. It is sent once."""

    @property
    def digest(self) -> str:
        """Changes whenever the content does."""

    @property
    def size(self) -> int:
        """Roughly how many bytes. The largest is begun first."""

    def portable(self) -> "Material":
        """The same, with whatever it would read from this machine's files inside it."""


@dataclass(frozen=True)
class NoMaterial:
    digest: str = "nothing"
    size: int = 0

    def portable(self) -> Self:
        return self


@dataclass(frozen=True)
class Attempt(Generic[Result]):
    """A result, and any sign that the machine caused it. Such work is run again, alone."""

    result: Result
    cut_short: bool = False  # a process ended badly, which a machine short of memory can cause
    starved: bool = False  # it ran out of real time without using up its own
    killed: bool = False  # by a SIGKILL that was not the sandbox's, or by a passing shortage


@dataclass
class WorkerContext:
    """What a worker offers to its work."""

    confinement: Confinement
    hidden: tuple[Path, ...]  # never to be readable, even from inside a toolchain's folder
    cores: tuple[int, ...]  # all of the pool's; the worker may be pinned to one
    folder: Path  # the worker's own, and removed with it
    is_retry: bool = False  # an earlier result was in doubt, so no cached one may be used
    _kept: dict[Hashable, Any] = field(default_factory=dict)
    _decoded: dict[Hashable, Any] = field(default_factory=dict)

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Made once for the worker's life, as a fork server is. It needs no closing."""
        return _once(self._kept, key, make)

    def decoded(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Made once for the material in hand, and let go with it."""
        return _once(self._decoded, key, make)

    def forget_material(self) -> None:
        self._decoded.clear()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @contextmanager
    def unpinned(self) -> Iterator[None]:
        """Processes that are started inside it may run on all of the pool's cores."""
        pinned = os.sched_getaffinity(0)
        try:
            _run_on(set(self.cores))
            yield
        finally:
            _run_on(pinned)


def _run_on(cores: set[int]) -> None:
    if os.sched_getaffinity(0) != cores:  # a host that forbids the change has pinned nothing
        os.sched_setaffinity(0, cores)


def _once(made: dict[Hashable, Any], key: Hashable, make: Callable[[], Kept]) -> Kept:
    if key not in made:
        made[key] = make()
    value: Kept = made[key]
    return value


class Work(ABC, Generic[Given, Result]):
    @abstractmethod
    def do(self, material: Given, worker: WorkerContext) -> Attempt[Result]:
        """InputError reaches the caller at once. Any other error is tried again, on a new worker,
        and then reaches it as JudgeError.
        """

    def as_killer(self) -> Result:
        """The result for work that twice killed a healthy worker. It must not count as missing."""
        raise JudgeError("it twice killed its worker")


# Tries a toolchain for real, and gives its version or raises InputError.
Probe = Work[NoMaterial, str]
