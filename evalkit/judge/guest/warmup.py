"""What a fork server does once, so that no candidate pays for it."""

from __future__ import annotations

import ctypes
import importlib
import mmap
import site
import sys
from types import ModuleType
from typing import Any

# What LeetCode imports before a solution, in its order; LiveCodeBench does the same.
_IMPLICIT = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools "
    "operator io sys json"
)


def warm_up(libraries: str, preload: tuple[str, ...]) -> None:
    sys.path.insert(sys.path.index(sys.argv[1]), libraries)
    sys.dont_write_bytecode = True
    site.setquit()
    for name in preload:
        importlib.import_module(name)


def module_with_implicit_imports(name: str) -> ModuleType:
    module = ModuleType(name)
    stars = [f"from {each} import *" for each in (*_IMPLICIT.split(), "builtins", "typing")]
    plain = [f"import {each}" for each in _IMPLICIT.split()]
    exec("\n".join(stars + plain), vars(module))
    return module


def lift_c_recursion_limit() -> None:
    """Let sys.setrecursionlimit govern recursion through functools.cache, as it does elsewhere.

    CPython 3.12 and 3.13 alone keep a second, fixed limit for calls through C, which stops a
    memoised function a few hundred levels down. Its counter follows the Python limit in the thread
    state (Include/cpython/pystate.h), and is found by setting that limit to a telltale value.
    """
    if sys.implementation.name != "cpython" or not (3, 12) <= sys.version_info < (3, 14):
        return
    usual, telltale = sys.getrecursionlimit(), 0x1234567
    ctypes.pythonapi.PyThreadState_Get.restype = ctypes.POINTER(ctypes.c_int * 24)
    state = ctypes.pythonapi.PyThreadState_Get().contents
    sys.setrecursionlimit(telltale)
    state[list(state).index(telltale) + 1] = 1 << 21
    sys.setrecursionlimit(usual)


def keep_semaphores_private() -> None:
    """Give multiprocessing unnamed semaphores: named ones live in /dev/shm, which is shared."""
    if sys.implementation.name != "cpython":
        return
    module: Any = importlib.import_module("_multiprocessing")
    named, pages = module.SemLock, []

    def unnamed(kind: int, value: int, maximum: int, _name: str, _unlink: bool) -> Any:
        pages.append(mmap.mmap(-1, 64))
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages[-1]))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return named._rebuild(address, kind, maximum, None)

    unnamed.SEM_VALUE_MAX = named.SEM_VALUE_MAX  # type: ignore[attr-defined]
    module.SemLock = unnamed
