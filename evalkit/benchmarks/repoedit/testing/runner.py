"""What a language's test framework adds to its declaration, for projects to be tested."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from evalkit.benchmarks.repoedit.testing.source_rules import SourceRule
from evalkit.benchmarks.repoedit.testing.workspace import Workspace
from evalkit.benchmarks.repoedit.testing.wrong_expectations import EqualitySyntax
from evalkit.errors import InputError
from evalkit.judge.discovery import find_toolchain
from evalkit.judge.toolchain import Toolchain
from evalkit.languages import LANGUAGES, is_out_of_memory

State = Literal["passed", "failed", "skipped"]
# A test's name must be the same on every run, so it leaves out parameters and computed titles.
Outcome = tuple[str, State]


class TestRunner(ABC):
    """Patterns for files match a whole relative path."""

    name: ClassVar[str]  # of a built-in language
    suites: ClassVar[str]  # the files whose tests are run
    reserved: ClassVar[str]  # others that steer the build or the tests
    sources: ClassVar[str]  # what a candidate may add
    sources_in_words: ClassVar[str]
    manifest: ClassVar[str] = ""  # worth a model's reading
    # A test named SENTINEL, which is appended to each suite under a new random name for each run.
    # It must pass, and where assertions can be replaced, it checks that a false one still fails.
    sentinel: ClassVar[str]
    lacking: ClassVar[str]  # output that means a library is not installed
    noise: ClassVar[str]  # output that says nothing, or differs from run to run
    trial: ClassVar[Mapping[str, str]]  # a project with one test that passes and one that fails
    source_rules: ClassVar[Sequence[SourceRule]] = ()
    equality: ClassVar[EqualitySyntax | None] = None  # where values cannot be probed as tests run

    @property
    def title(self) -> str:
        return LANGUAGES[self.name].title

    def find(self) -> Toolchain:
        """The language's tools, to which a subclass adds its framework. Raises InputError."""
        return find_toolchain(replace(LANGUAGES[self.name], install=f"run {self.install}"))

    @abstractmethod
    def test(self, workspace: Workspace) -> Iterable[Outcome]:
        """Build, run the tests, and read the framework's report."""

    @abstractmethod
    def lint(self, workspace: Workspace, paths: Sequence[str]) -> str:
        """The syntax errors in these files, or "". The workspace holds no tests."""

    def enabled(self, suite: str) -> str:
        """The text without the marks by which Exercism holds back all tests but the first."""
        return suite

    def sentinel_for(self, suite: str) -> str:
        return self.sentinel

    def ran_out_of_memory(self, output: str) -> bool:
        return is_out_of_memory(LANGUAGES[self.name], output)

    def protects(self, path: str) -> bool:
        return any(re.fullmatch(pattern, path) for pattern in (self.suites, self.reserved))

    def shadows(self, path: str, fixed: Iterable[str]) -> bool:
        """Whether the tests would load this new file in place of another."""
        return False

    @property
    def install(self) -> str:
        return f"scripts/install-toolchains {self.name}"

    def missing(self, what: str) -> InputError:
        return InputError(f"{self.title} needs {what}: run {self.install}")


def reported(report: str | None) -> list[Outcome]:
    """Read a report of our own making, which has a state and a name on each line."""
    lines = re.findall(r"^(passed|failed|skipped) (.*)", report or "", re.MULTILINE)
    return [(name, state) for state, name in lines]
