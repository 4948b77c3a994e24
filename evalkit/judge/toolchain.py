"""Finds a language's tools, and the folders that they need to read."""

import glob
import json
import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from evalkit.errors import InputError
from evalkit.folders import PACKAGE, TASKS, cache_dir
from evalkit.judge.guest import survey
from evalkit.judge.languages import Language
from evalkit.sandbox.view import View, view_of

_SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache")
_TOOL_FOLDERS = ("bin", "lib", "lib64", "libexec", "include", "conf", "*-linux-gnu")


@dataclass(frozen=True)
class Toolchain:
    version: str
    readable: tuple[Path, ...]
    hidden: tuple[Path, ...] = ()
    tools: dict[str, str] = field(default_factory=dict)  # where each command is
    libraries: dict[str, Path] = field(default_factory=dict)  # what Python programs may import
    parses_like_us: bool = False  # it is this very version of Python

    def view(self, *readable: Path, hidden: tuple[Path, ...] = ()) -> View:
        searched = map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
        shared = [path for path in searched if path.is_absolute() and path.name.startswith("lib")]
        roots = [*map(Path, _SYSTEM), *shared, *self.readable, *readable]
        # Any environment's site-packages may hold evalkit itself, and with it the answers.
        packages = [found for root in roots for found in root.glob("py*/*-packages")]
        private = [PACKAGE, TASKS, cache_dir(), Path.cwd(), Path(os.path.expanduser("~"))]
        return view_of(roots, [*packages, *private, *self.hidden, *hidden])


def find_toolchain(language: Language, python: str | None = None) -> Toolchain:
    """Raises InputError, naming the mend, if a tool is missing."""
    return _compiler(language) if language.run else _interpreter(python)


def _compiler(language: Language) -> Toolchain:
    tools = {}
    for name in (language.build[0], language.run[0]):
        if name.startswith("{"):
            continue
        if not (path := shutil.which(name)):
            raise InputError(f"{language.title} needs `{name}` on PATH: {language.install}")
        tools[name] = os.path.abspath(path)
    homes = {Path(path).resolve().parent.parent for path in tools.values()}
    readable = [found for home in homes for name in _TOOL_FOLDERS for found in home.glob(name)]
    readable += [Path(found) for pattern in language.readable for found in glob.glob(pattern)]
    version = _output_of([tools[language.build[0]], "--version"]).partition("\n")[0]
    return Toolchain(version, (*readable, *map(Path, tools.values())), tools=tools)


def _interpreter(python: str | None) -> Toolchain:
    facts = ours = survey.facts()
    if python:
        if not (path := shutil.which(python)):
            raise InputError(f'--python: "{python}" is not an executable file or on PATH')
        said = _output_of([path, "-I", survey.__file__])
        try:
            facts = json.loads(said)
        except ValueError:
            raise InputError(f'--python: "{python}" does not behave like Python') from None
        # It is pure Python, so any interpreter can borrow ours.
        facts["libraries"].setdefault("sortedcontainers", ours["libraries"]["sortedcontainers"])
    folders = [Path(path) for library in facts["libraries"].values() for path in library["folders"]]
    versions = [f"{name} {library['version']}" for name, library in facts["libraries"].items()]
    return Toolchain(
        version=", ".join([facts["version"], *sorted(versions)]),
        readable=(*map(Path, facts["readable"]), *folders),
        hidden=tuple(map(Path, facts["site"])),
        tools={"python": facts["executable"]},
        libraries={folder.name: folder for folder in folders},
        parses_like_us=facts["version"] == ours["version"],
    )


def _output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, errors="replace", timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot run {command[0]}: {error}") from None
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2]
        raise InputError(f"cannot use {command[0]}: {last or f'exit status {done.returncode}'}")
    return done.stdout
