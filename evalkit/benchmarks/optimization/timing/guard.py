"""Stands between a Python harness and its solution, in their process.

The harness gets a copy of the result that is only plain data, made before its clock stops. No
code of the solution's then runs in the comparison, and no thread can fill the result in later.

This file runs under the solution's interpreter, so it uses only Python 3.9's standard library.
"""

from __future__ import annotations

import builtins
import json
import os
import runpy
import sys
import time
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from copy import copy
from types import ModuleType
from typing import Any, NoReturn

# The functions below use this copy, whatever a solution replaces.
globals()["__builtins__"] = dict(vars(builtins))

FINDING = "evalkit's guard: "  # begins the last line of stderr
WATCH = "EVALKIT_WATCH"  # set in untimed runs, which can afford the slower checks

# By id, because a metaclass can make a class equal to any other.
_SCALARS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes, range)))
_SEQUENCES = frozenset(map(id, (list, tuple, set, frozenset, bytearray, deque)))
_MAPPINGS = frozenset(map(id, (dict, Counter, defaultdict, OrderedDict)))
_DATA_LIBRARIES = ("numpy", "array", "decimal")
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


def load(module: dict[str, Any], path: str) -> None:
    """Fill `module`, which the harness is importing, from the solution at `path`."""
    check = _watch(path) if os.environ.pop(WATCH, None) else None
    modules, harness, stand_in = sys.modules, sys.modules["__main__"], ModuleType("__main__")
    own = {"__name__": module["__name__"], "__file__": path, "__builtins__": vars(builtins)}
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)

    def call(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        modules["__main__"] = stand_in
        try:
            result = _plain(function(*arguments, **named))
        finally:
            modules["__main__"] = harness
        if check:
            check()
        return result

    call(exec, code, own)
    # A module's own `__getattr__` could hand the harness an unguarded `run`.
    module.update({name: value for name, value in own.items() if not name.startswith("__")})
    if "run" in own:
        module["run"] = lambda *arguments, **named: call(own["run"], *arguments, **named)


def _plain(value: Any) -> Any:
    kind = type(value)
    if id(kind) in _SCALARS:
        return value
    if id(kind) in _SEQUENCES:
        items = list(value)
        is_flat = _SCALARS.issuperset(map(id, map(type, items)))
        return kind(items if is_flat else map(_plain, items))
    if id(kind) in _MAPPINGS:
        return {_plain(key): _plain(item) for key, item in list(dict.items(value))}
    if type(kind) is type:
        if issubclass(kind, tuple) and "_fields" in vars(kind):  # a named tuple
            return tuple(map(_plain, tuple.__iter__(value)))
        is_native = kind.__flags__ & _IMMUTABLE_TYPE or not kind.__flags__ & _HEAP_TYPE
        if is_native and kind.__module__ in _DATA_LIBRARIES and _holds_no_objects(value):
            return copy(value)
    _refuse(f"its result is not plain data: it holds an object of class `{kind.__name__}`")


def _holds_no_objects(value: Any) -> bool:
    if type(value).__module__ != "numpy":
        return True
    return hasattr(value, "dtype") and not value.dtype.hasobject


def _watch(path: str) -> Callable[[], None]:
    """A check that the solution has not looked into frames, or changed what a harness uses."""
    _carried("wildcards")  # which `cheating` imports
    detector = _carried("cheating").CheatDetector(lambda name: name == path)
    stdout = sys.stdout
    tools = {"builtins": builtins, "time": time, "json": json, "sys.stdout": stdout}
    tools |= {"json.encoder": json.encoder, "json.JSONEncoder": json.JSONEncoder}
    before = [(name, vars(tool), dict(vars(tool))) for name, tool in tools.items()]

    def check() -> None:
        if detector.finding:
            _refuse(detector.finding.replace("the tests'", "the harness's"))
        if sys.stdout is not stdout:
            _refuse("it replaces `sys.stdout`, which the harness uses")
        for name, space, old in before:
            for key, value in space.copy().items():
                if old.get(key) is not value and (key in old or callable(value)):
                    _refuse(f"it replaces `{name}.{key}`, which the harness uses")

    return check


def _carried(name: str) -> ModuleType:
    """A module of the judge's, from its copy beside this file."""
    module = sys.modules[f"evalkit.judge.guest.{name}"] = ModuleType(name)
    vars(module).update(runpy.run_path(f"{os.path.dirname(__file__)}/{name}.py"))
    return module


def _refuse(finding: str) -> NoReturn:
    os.write(2, f"\n{FINDING}{finding}\n".encode(errors="replace"))
    os._exit(1)
