"""The calls that Python's os module lacks."""

from __future__ import annotations

import ctypes
import os
import struct

_LIBC = ctypes.CDLL(None, use_errno=True)

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38


def call(name: str, *arguments: int | bytes | None) -> int:
    """Call the C library, passing integers at full width, and raise OSError on failure."""
    wide = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_LIBC, name)(*wide)
    if result < 0:
        error = ctypes.get_errno()
        raise OSError(error, f"{name}: {os.strerror(error)}")
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def drop_privileges() -> None:
    """Give up every capability, for good: without new privileges, exec cannot restore root's."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


def install_filter(seccomp_number: int, program: bytes, *, listen: bool) -> int:
    """Install a seccomp filter. With `listen`, return the descriptor that it asks on."""
    set_mode_filter, spec_allow, new_listener = 1, 4, 8
    code = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    # Without spec_allow, kernels before 5.16 slow every filtered process down, which skews time.
    flags = spec_allow | (new_listener if listen else 0)
    return call("syscall", seccomp_number, set_mode_filter, flags, header)
