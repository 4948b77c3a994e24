"""Landlock rule sets: see landlock(7). The call numbers are the same on every architecture."""

from __future__ import annotations

import os
import stat
import struct
from collections.abc import Iterable

from evalkit.sandbox.inside.libc import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_O_PATH = 0o10000000  # which PyPy lacks
_TRUNCATE = 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE


def abi() -> int:
    """The kernel's Landlock version, or 0 where it has none or it is switched off."""
    try:
        return call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def ruleset(
    version: int, readable: Iterable[str], listed: Iterable[str], writable: Iterable[str]
) -> int:
    """Build a rule set, for `restrict`, out of the rights that this ABI version knows."""
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    attributes = struct.pack("Q", handled)
    if version >= 6:
        attributes += struct.pack("QQ", 0, 3)  # keep signals and abstract sockets in the domain
    rules = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in (
        (readable, _EXECUTE | _READ_FILE | _READ_DIR),
        (listed, _READ_DIR),
        (writable, handled),
    ):
        for path in paths:
            target = os.open(path, _O_PATH)
            is_folder = stat.S_ISDIR(os.fstat(target).st_mode)
            allowed = rights if is_folder else rights & _FILE_RIGHTS
            call("syscall", _ADD_RULE, rules, 1, struct.pack("=Qi", allowed, target), 0)
            os.close(target)
    return rules


def restrict(rules: int) -> None:
    """Enter a new domain, from which the parent can be neither signalled nor inspected."""
    call("syscall", _RESTRICT_SELF, rules, 0)
