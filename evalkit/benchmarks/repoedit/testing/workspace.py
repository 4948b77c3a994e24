"""One candidate's copy of a project, in the sandbox's scratch folder."""

import os
import stat
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.errors import JudgeError
from evalkit.sandbox.policy import MB, Limits

if TYPE_CHECKING:  # only Linux can import these
    from evalkit.judge.build import CommandLog, ToolchainSandbox
    from evalkit.sandbox.process import Exit

_BUILD_LIMITS = Limits(seconds=180, memory=4096 * MB, output=1024 * MB, stack=8 * MB)
_MOST_READ = 16 * MB


class ProjectBuildError(Exception):
    """The candidate does not compile. The workspace's output has the compiler's messages."""


@dataclass
class Workspace:
    sandbox: "ToolchainSandbox"
    name: str
    files: Mapping[str, str]  # all of them, as they are laid out
    editable: Collection[str]  # the paths of the candidate's
    suites: Sequence[str]
    nonce: str  # in the name of each sentinel
    limits: Limits  # for the tests together
    output: str = ""
    exits: list["Exit"] = field(default_factory=list)
    seconds: float = 0.0  # charged for the tests

    @property
    def root(self) -> Path:
        return self.sandbox.scratch / self.name

    @property
    def build_folder(self) -> Path:
        """For what builds and test runners make."""
        return self.sandbox.scratch / ".evalkit"

    @property
    def finding_file(self) -> Path:
        """Where code that watches the tests writes signs of cheating, one on each line."""
        return self.build_folder / "finding"

    def lay_out(self) -> None:
        for folder in (self.root, self.build_folder):
            folder.mkdir()
        self.sandbox.write(
            {f"{self.name}/{path}": _encode(text) for path, text in self.files.items()}
        )

    def prepare(self, *argv: str | Path) -> None:
        """Run a command that no candidate has a part in, so that its failure is no verdict."""
        log = self._build(argv, {})
        if not log.exit.succeeded:
            raise JudgeError(f"{argv[0]} failed on the test framework itself: {log.text[-300:]}")

    def attempt(self, *argv: str | Path, **environment: str) -> bool:
        """Try a quicker build, of which nothing is kept if it fails."""
        return self._build(argv, environment).exit.succeeded

    def check(self, *argv: str | Path, **environment: str) -> str:
        """What a linter prints. If it passes a limit, the tests are left to judge the code."""
        log = self.sandbox.execute(argv, _BUILD_LIMITS, self.name, environment)
        return "" if log.exit.breach else log.text

    def build(self, *argv: str | Path) -> str:
        log = self._build(argv, {})
        self._record(log)
        if not log.exit.succeeded:
            is_breach = log.exit.breach
            raise ProjectBuildError(log.build_error(self.root) if is_breach else "the build failed")
        return log.text

    def test(self, *argv: str | Path, folder: str = ".", **environment: str) -> str:
        """Earlier tests may have spoiled what these need, and then these do not run."""
        needed = [self.root / folder, *(word for word in argv[:1] if isinstance(word, Path))]
        is_spoiled = not all(map(self._is_usable, needed)) or not needed[0].is_dir()
        if is_spoiled or any(ended.breach for ended in self.exits):
            return ""
        left = replace(self.limits, seconds=self.limits.seconds - self.seconds)
        log = self.sandbox.execute(argv, left, f"{self.name}/{folder}", environment)
        self._record(log)
        self.seconds += log.exit.seconds
        return log.text

    def make_runnable(self, programs: Sequence[Path]) -> None:
        """Make compiled tests executable, and delete their source so that it cannot be read."""
        for program in programs:
            if self._is_inside(program):
                program.chmod(0o700)  # a linker may not: the sandbox refuses chmod
        for suite in self.suites:
            if self._is_inside(self.root / suite):
                (self.root / suite).unlink()

    def read(self, path: Path) -> str | None:
        """The text of a file that a candidate could have replaced by anything."""
        try:
            if self._is_inside(path) and stat.S_ISREG(path.stat().st_mode):
                with path.open("rb") as file:
                    return file.read(_MOST_READ).decode(errors="surrogateescape")
        except OSError:
            pass
        return None

    def _is_usable(self, path: Path) -> bool:
        """Told by the modes, since we may be root and the sandbox never has its powers."""
        steps = [step for step in (path, *path.parents) if step.is_relative_to(self.root.parent)]
        return self._is_inside(path) and all(step.stat().st_mode & stat.S_IXUSR for step in steps)

    def _is_inside(self, path: Path) -> bool:
        """Nothing runs between commands, so the answer holds until the next."""
        return os.path.exists(path) and Path(os.path.realpath(path)) == path

    def _build(self, argv: Sequence[str | Path], environment: Mapping[str, str]) -> "CommandLog":
        sources = self.files.values()
        return self.sandbox.execute(argv, _BUILD_LIMITS, self.name, environment, sources)

    def _record(self, log: "CommandLog") -> None:
        self.exits.append(log.exit)
        self.output += log.text


def _encode(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # half of a pair, which a model can write
        return text.encode(errors="replace")
