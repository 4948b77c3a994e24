"""The machine that timings are taken on."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evalkit.errors import InputError
from evalkit.judge.settings import usable_cores
from evalkit.judge.work import Attempt, NoMaterial, Work, WorkerContext


@contextmanager
def on_every_core(worker: WorkerContext) -> Iterator[int]:
    """A worker may be pinned, which would deny threads their cores and share one with the meter.

    Under a container's CPU quota, only as many cores are taken as it pays for.
    """
    with worker.unpinned():
        os.sched_setaffinity(0, worker.cores[: usable_cores()])
        yield usable_cores()


def describe_machine(worker: WorkerContext) -> str:
    with on_every_core(worker) as cores:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
        processor = proc_field("model name", Path("/proc/cpuinfo")) or platform.machine()
        parts = [processor, f"{cores} cores", f"{memory:.0f} GB", f"Linux {platform.release()}"]
    gpus = Path("/proc/driver/nvidia/gpus").glob("*/information")
    return ", ".join([*parts, *sorted({proc_field("Model", gpu) for gpu in gpus} - {""})])


def proc_field(name: str, path: Path) -> str:
    found = re.search(rf"^{name}\s*:(.+)", path.read_text(errors="replace"), re.MULTILINE)
    return " ".join(found[1].split()) if found else ""


@dataclass(frozen=True)
class MachineProbe(Work[NoMaterial, str]):
    def do(self, material: NoMaterial, worker: WorkerContext) -> Attempt[str]:
        return Attempt(describe_machine(worker))


@dataclass(frozen=True)
class GpuProbe(Work[NoMaterial, str]):
    def do(self, material: NoMaterial, worker: WorkerContext) -> Attempt[str]:
        if not any(Path("/dev").glob("nvidia[0-9]*")) and not Path("/dev/dxg").exists():
            raise InputError("it needs an NVIDIA GPU to run, and there is none")
        if worker.confinement.confined:
            raise InputError(
                "a confined process cannot reach the GPU: give --sandbox none, on a machine that "
                "you can throw away"
            )
        return Attempt("a GPU")
