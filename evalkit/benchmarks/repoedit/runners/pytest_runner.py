"""A script for the sandbox: runs pytest, and writes each outcome and any cheating to files."""

import linecache
import os
import site
import sys
import unittest
from collections.abc import Generator
from types import ModuleType
from typing import Any

import pytest
from _pytest.assertion import rewrite

_FLAGS = (
    "-q --tb=short --no-header --disable-warnings -p no:cacheprovider --rootdir=. --confcutdir=."
)


class Recorder:
    def __init__(self, path: str, suites: list[str]) -> None:
        self._report = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._sources = "".join(map(_text, suites))
        self._states: set[str] = set()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """`from solution import *` also brings in any tests that the solution has of its own."""
        items[:] = [item for item in items if not self._is_foreign(item)]

    def _is_foreign(self, item: Any) -> bool:
        owner = item.cls or item.function
        return owner.__module__ != item.module.__name__ and owner.__name__ not in self._sources

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        """An exception counts, even if the report has been made to say "passed"."""
        report = yield
        self._states.add("failed" if report.passed and call.excinfo else report.outcome)
        if call.when == "teardown":  # one line a test, since its subtests may vary in number
            worst = min(self._states, key=["failed", "skipped", "passed"].index)
            os.write(self._report, f"{worst} {item.nodeid.partition('[')[0]}\n".encode())
            self._states.clear()
        return report


class CheatWatcher:
    """Puts the judge's detector to work. `fixed` are the exercise's own Python files."""

    def __init__(self, path: str, fixed: list[str]) -> None:
        self._file, self._write = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), os.write
        self._fixed = {os.path.abspath(each) for each in fixed}
        folders = os.path.dirname(__file__), os.path.dirname(os.__file__), os.environ["PYTHONPATH"]
        self._libraries = ("<frozen ", *folders)
        self._detector = _carried("cheating").CheatDetector(self._is_program_file)
        self._assertions = _assertions()
        rewrite_asserts = rewrite.rewrite_asserts

        def rewrite_and_instrument(tree: Any, source: bytes, name: str, config: Any) -> None:
            """In this order, pytest's messages quote the tests as they were written."""
            rewrite_asserts(tree, source, name, config)
            self._detector.instrument(tree, source.decode(errors="replace"), name)

        vars(rewrite)["rewrite_asserts"] = rewrite_and_instrument

    def _is_program_file(self, name: str) -> bool:
        """Code that the program compiles from a string is its own, whatever name it is given."""
        return name not in self._fixed and not name.startswith(self._libraries)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: Any) -> Generator[None, Any, Any]:
        with self._detector.loading_program():
            collected = yield
        for owner in {item.cls for item in session.items} - {None}:
            self._detector.protect(owner)
        linecache.clearcache()  # or the program could read the tests without opening a file
        return collected

    def pytest_runtest_logfinish(self) -> None:
        self._detector.check_tools()
        if _assertions() != self._assertions:
            self._detector.note("it replaced one of unittest's assertions")
        if self._detector.finding:
            self._write(self._file, f"{self._detector.finding}\n".encode())


def _assertions() -> list[Any]:
    return [each for name, each in vars(unittest.TestCase).items() if name.startswith("assert")]


def _carried(name: str) -> Any:
    """A module of the judge's, from its copy beside this script."""
    path = f"{os.path.dirname(__file__)}/{name}.py"
    module = sys.modules[f"evalkit.judge.guest.{name}"] = ModuleType(name)
    exec(compile(_text(path), path, "exec"), vars(module))
    return module


def _text(path: str) -> str:
    with open(path, errors="replace") as file:
        return file.read()


if __name__ == "__main__":
    site.setquit()
    _carried("warmup").keep_semaphores_private()
    _carried("wildcards")
    report, finding, *suites = sys.argv[1:]
    watcher = CheatWatcher(finding, os.environ.pop("FIXED_FILES").split())
    settings = [name for name in ("pytest.ini", "pyproject.toml") if os.path.exists(name)]
    flags = [*_FLAGS.split(), "-c", (*settings, os.devnull)[0]]
    status = pytest.main([*flags, *suites], [Recorder(report, suites), watcher])
    sys.stdout.flush()
    os._exit(status)  # a thread that a test left running would keep the interpreter waiting
