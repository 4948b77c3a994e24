"""A private root, process table and network, without privileges."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from evalkit.sandbox.inside.libc import call

_NEW_MOUNTS = 0x00020000
_NEW_USER_PID_NET_IPC = 0x10000000 | 0x20000000 | 0x40000000 | 0x08000000
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC = 1, 2, 4, 8
_REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 32, 4096, 16384, 1 << 18
_DETACH = 2

_STREAM_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}


def unshare() -> None:
    """Enter new namespaces. The next child is the first process of the new process table."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", _NEW_USER_PID_NET_IPC)
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


def change_root(root: str, view: Mapping[str, Any], scratch: str, pivot_root: int) -> None:
    """Make a root that holds only the view, at its usual paths, and `scratch` to write in."""
    call("unshare", _NEW_MOUNTS)
    _mount(None, "/", _RECURSIVE | _PRIVATE)
    _mount("tmpfs", root, _NO_SUID, "tmpfs")
    for path in view["listed"]:
        os.makedirs(root + path, exist_ok=True)
    for path in (*view["granted"], scratch):
        if os.path.isdir(path):
            os.makedirs(root + path, exist_ok=True)
        else:
            os.makedirs(os.path.dirname(root + path), exist_ok=True)
            open(root + path, "x").close()
        _mount(path, root + path, _BIND | _RECURSIVE)
    for path, target in {**view["links"], **_STREAM_LINKS}.items():
        if not os.path.lexists(root + path):
            os.makedirs(os.path.dirname(root + path), exist_ok=True)
            os.symlink(target, root + path)
    os.mkdir(root + "/proc")
    _make_read_only(root, but=root + scratch)
    flags = _READ_ONLY | _NO_SUID | _NO_DEVICES | _NO_EXEC
    try:
        _mount("proc", root + "/proc", flags, "proc", "hidepid=2,subset=pid")
    except OSError:  # "subset" came with Linux 5.8
        _mount("proc", root + "/proc", flags, "proc", "hidepid=2")
    os.chdir(root)
    call("syscall", pivot_root, b".", b".")
    call("umount2", b".", _DETACH)


def _make_read_only(root: str, but: str) -> None:
    with open("/proc/self/mountinfo", "rb") as table:
        escaped = [line.split()[4] for line in table]
    for field in escaped:
        point = os.fsdecode(re.sub(rb"\\(\d{3})", lambda m: bytes([int(m[1], 8)]), field))
        if f"{point}/".startswith(f"{root}/") and point != but:
            # A user namespace may add restrictions to a mount but must repeat the ones it has.
            kept = os.statvfs(point).f_flag & (_NO_SUID | _NO_DEVICES | _NO_EXEC)
            _mount(None, point, _REMOUNT | _BIND | _READ_ONLY | kept)


def _mount(source: str | None, target: str, flags: int, kind: str = "", data: str = "") -> None:
    origin = os.fsencode(source) if source else None
    try:
        call("mount", origin, os.fsencode(target), kind.encode(), flags, data.encode() or None)
    except OSError as error:
        raise OSError(error.errno, error.strerror, target) from None
