"""The system call filter, as a classic BPF program.

It is an allow-list: a call that it does not name fails with ENOSYS, which makes libraries fall
back to an older one (clone3 to clone, openat2 to openat) whose arguments a filter can read.
"""

import errno
import os
import struct
from collections.abc import Iterable

from evalkit.sandbox import syscalls

Code = list[bytes]

FORKS = ("clone", "fork", "vfork")

_LOAD, _AND, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x45, 0x06
_NEW_NAMESPACES, _THREAD = 0x7E020000, 0x10000
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX. Others change inode flags or owners.
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# Descriptor flags, locks and duplication. F_SETOWN and leases would reach other processes.
_FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030, 1032, 1034)
_CONNECTED = (1, 5)  # SOCK_STREAM, and the SOCK_SEQPACKET with which Rust starts processes
_PR_SET_DUMPABLE, _PR_SET_NAME, _PR_GET_NAME = 4, 15, 16
# Landlock does not cover these (nor truncate, before its third version).
_METADATA = (
    "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat truncate"
)


def _op(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)


def _fail(error: int) -> Code:
    return [_op(_RETURN, 0x00050000 | error)]


_ALLOW = [_op(_RETURN, 0x7FFF0000)]
_ASK = [_op(_RETURN, 0x7FC00000)]
_KILL = [_op(_RETURN, 0x80000000)]
_REFUSE = _fail(errno.EPERM)


def _argument(index: int) -> Code:
    """Load an argument's low half, which is all that the kernel reads of an int."""
    return [_op(_LOAD, 16 + 8 * index)]


def _when(value: int, then: Code) -> Code:
    return [_op(_IF_EQUAL, value, 0, len(then)), *then]


def _only(index: int, values: Iterable[int], otherwise: Code = _REFUSE) -> Code:
    return [*_argument(index), *(op for value in values for op in _when(value, _ALLOW)), *otherwise]


def _open(flags: int) -> Code:
    """O_TRUNC empties a file even if it is opened for reading, unseen by early Landlock."""
    masked = [*_argument(flags), _op(_AND, os.O_TRUNC | os.O_ACCMODE)]
    return masked + _when(os.O_TRUNC, _REFUSE) + _when(os.O_TRUNC | 3, _REFUSE) + _ALLOW


def program(machine: str, gated: bool, signals_scoped: bool, gates_threads: bool = True) -> bytes:
    """Build the filter. If `gated`, a call that it cannot judge waits for `gate.Gate`."""
    fork = _ASK if gated else _ALLOW
    signal = _ALLOW if signals_scoped else _ASK if gated else _REFUSE
    rules: dict[str, Code] = {
        **dict.fromkeys(syscalls.HARMLESS, _ALLOW),
        **dict.fromkeys(_METADATA.split(), _REFUSE),
        **dict.fromkeys(("kill", "tkill", "tgkill"), signal),
        **dict.fromkeys(
            ("prlimit64", "getpgid", "getsid", "sched_getparam", "sched_getscheduler"),
            _only(0, [0]),
        ),
        "fork": fork,
        "vfork": fork,
        "clone": [
            *_argument(0),
            *(_op(_IF_ANY_BIT, _NEW_NAMESPACES, 0, 1), *_REFUSE),
            *([] if gates_threads else [_op(_IF_ANY_BIT, _THREAD, 0, 1), *_ALLOW]),
            *fork,
        ],
        "open": _open(1),
        "openat": _open(2),
        "ioctl": _only(1, _IOCTLS, _fail(errno.ENOTTY)),
        "fcntl": _only(1, _FCNTLS),
        "fallocate": _fail(errno.EOPNOTSUPP),
        # A process that made itself undumpable would hide its memory and files from the meter.
        "prctl": [
            *_argument(0),
            *_when(_PR_SET_DUMPABLE, _only(1, [1])),
            *_only(0, [_PR_SET_NAME, _PR_GET_NAME]),
        ],
        "socket": _fail(errno.EACCES),
        # No datagram pairs: such a socket can send to any address, paired or not.
        "socketpair": [
            *_argument(1),
            _op(_AND, 0xF),
            *(op for kind in _CONNECTED for op in _when(kind, _only(0, [1]))),
            *_REFUSE,
        ],
    }
    numbers = syscalls.numbers(machine)
    code = [_op(_LOAD, 4), _op(_IF_EQUAL, syscalls.ARCHITECTURES[machine][1], 1, 0), *_KILL]
    code.append(_op(_LOAD, 0))
    for name, rule in rules.items():
        if name in numbers:
            code += _when(numbers[name], rule)
    return b"".join(code + _fail(errno.ENOSYS))
