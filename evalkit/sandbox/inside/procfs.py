"""Process trees, as /proc shows them. Any process may vanish between two reads."""

from __future__ import annotations

import os
from contextlib import suppress

_SIGKILL = 9


def read(path: str) -> bytes:
    """The file's content, or nothing if its process is gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def entries(path: str) -> list[int]:
    try:
        return [int(name) for name in os.listdir(path) if name.isdigit()]
    except OSError:
        return []


def threads(pid: int) -> list[int]:
    return entries(f"/proc/{pid}/task")


def stat(path: str) -> list[bytes]:
    """The fields of a stat file that follow the name: index 0 is field 3 of proc_pid_stat(5)."""
    return read(path).rpartition(b")")[2].split()


_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")  # CONFIG_PROC_CHILDREN


def children(pid: int) -> list[int]:
    if not _LISTS_CHILDREN:
        parent = [b"%d" % pid]
        return [other for other in entries("/proc") if stat(f"/proc/{other}/stat")[1:2] == parent]
    lists = (read(f"/proc/{pid}/task/{thread}/children") for thread in threads(pid))
    return [int(child) for listed in lists for child in listed.split()]


def descendants(pid: int) -> list[int]:
    found = children(pid)
    for child in found:
        found.extend(children(child))
    return found


def kill_descendants(pid: int) -> None:
    """One sweep. A process born during it survives, so sweep until the reaper has no child."""
    for victim in descendants(pid):
        with suppress(ProcessLookupError):
            os.kill(victim, _SIGKILL)
