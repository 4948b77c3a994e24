"""What confines a process, and what it may use."""

from dataclasses import dataclass
from typing import Literal

MB = 1 << 20

# "wall" is the backstop: the charged time stayed within the limit, but the real time ran out.
Breach = Literal["time", "wall", "memory", "output", "disk", "processes"]


@dataclass(frozen=True)
class Confinement:
    """The kernel features in force. Either one brings the system call filter with it."""

    landlock: int = 0  # the ABI version; 0 is off
    namespaces: bool = False

    @property
    def confined(self) -> bool:
        return bool(self.landlock or self.namespaces)

    def describe(self) -> str:
        parts = [f"Landlock ABI {self.landlock}"] * bool(self.landlock)
        parts += ["namespaces"] * self.namespaces + ["seccomp"] * self.confined
        return ", ".join([*parts, "rlimits"])


@dataclass(frozen=True)
class Limits:
    """Each covers the whole process tree."""

    seconds: float
    memory: int  # resident bytes
    output: int = 64 * MB  # for each stream, and for the scratch folder
    tasks: int = 256  # processes and threads at once
    stack: int = 512 * MB  # for each thread; contest programs recurse deeply

    @property
    def wall_seconds(self) -> float:
        return 10 * self.seconds + 5
