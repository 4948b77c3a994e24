"""Tasks in PerfCodeBench's layout. Nothing is written there, and none of its commands run here."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from evalkit import jsonfile
from evalkit.benchmarks.optimization.extraction import entry_point
from evalkit.benchmarks.optimization.harness_text import HarnessText
from evalkit.benchmarks.optimization.timing.controls import TaskPrograms
from evalkit.benchmarks.optimization.timing.languages import LANGUAGES
from evalkit.benchmarks.optimization.timing.recipe import TASK, VARIANT, Command, Recipe, expand
from evalkit.data.fields import validate
from evalkit.data.source import STARTER
from evalkit.errors import InputError, suggestion
from evalkit.folders import TASKS
from evalkit.judge.suite import digest_of

_TASKS = "executable_tasks"
_UNSEEN = ("baseline", "reference", "candidate", "instance.json")  # by any solution
_CONTRACTS = (
    "harness/interface.h",
    "harness/interface.hpp",
    "harness/interface.txt",
    "interface.h",
)
_EXTERNAL = re.compile(r"\{root\}/(external(?:/[\w+-][\w.+-]*)+)")
_TOLERANCE = re.compile(r"\b(tolerance|within)\b", re.IGNORECASE)
_LARGEST_LIBRARY = 256 << 20

_Word = Annotated[str, Field(pattern=r"^(?:[^=\x00][^\x00]*)?$")]  # as a command can take it


class _BuildSection(BaseModel):
    skip: bool = False
    copy_sources_to_build: list[str] = []
    command: list[_Word] = []
    compiler: _Word = ""
    cxxflags: list[_Word] = []
    sources: list[_Word] = []

    @model_validator(mode="after")
    def _says_how(self) -> Self:
        if not (self.skip or self.command or (self.compiler and self.sources)):
            raise ValueError("it needs skip, a command, or a compiler and sources")
        return self

    @property
    def words(self) -> list[str]:
        usual = [self.compiler, *self.cxxflags, *self.sources, "-o", "{build_dir}/bench"]
        return [] if self.skip else self.command or usual


class _Run(BaseModel):
    argv: list[_Word] = Field(default=["{build_dir}/bench"], min_length=1)


class Instance(BaseModel):
    title: str
    goal: str
    metric: str
    correctness_rule: str
    input_sizes: str = ""
    allowed_external_includes: list[str] = []
    solution_filename: str = Field(default="solution.cpp", pattern=r"^\w[\w.-]*$")
    build: _BuildSection
    run: _Run = _Run()


@dataclass(frozen=True)
class SpeedTask:
    id: str
    root: Path
    folder: Path
    instance: Instance
    language: str
    contract: str
    own: TaskPrograms  # without the libraries under external/

    @cached_property
    def programs(self) -> TaskPrograms:
        """Raises InputError if a library is missing."""
        words = [*self.instance.build.words, *self.instance.build.copy_sources_to_build]
        paths = [path for word in words for path in _EXTERNAL.findall(word)]
        if lacking := [path for path in paths if not (self.root / path).exists()]:
            raise InputError(f"the checkout lacks {lacking[0]}, a library that it does not ship")
        files = dict(self.own.recipe.files)
        for name in {path.split("/")[1] for path in paths}:
            files |= _library(self.root, name)
        known = {*files, f"{VARIANT}/{self.instance.solution_filename}"}
        if lacking := [path for path in self.own.recipe.copied if path not in known]:
            raise InputError(f"its build copies {lacking[0]}, which is no file of the task's")
        recipe = replace(self.own.recipe, files=files)
        return replace(self.own, recipe=recipe, repeats=self.harness.repeats)

    @cached_property
    def harness(self) -> HarnessText:
        return HarnessText(self.own.recipe, self.own.baseline, entry_point(self.contract))

    @property
    def compiler_flags(self) -> str:
        """The build's tool and options, without its paths."""
        if not (build := self.own.recipe.build):
            return ""
        flags = (word for word in build.argv if re.match(r"-(?!I|[od]$)[^{]*$", word))
        tool = "go build" if build.argv[0] == "go" else posixpath.basename(build.argv[0])
        return " ".join([tool, *flags])

    @property
    def family(self) -> str:
        """Tasks of one language and goal differ only in size."""
        return f"{self.language}-{digest_of(self.instance.goal)[:8]}"

    def stored_models(self) -> set[str]:
        found = self.folder.glob(f"candidate/*/{self.instance.solution_filename}")
        return {path.parent.name for path in found}

    def stored_candidate(self, model: str) -> str | None:
        for folder in (f"candidate/{model}", "candidate"):
            if (path := self.folder / folder / self.instance.solution_filename).is_file():
                return _text(path, self.folder)
        return None

    def stored_result(self, model: str) -> Path:
        return _own(self.folder / "candidate" / model / "eval_result.json", self.folder)


def load_speed_tasks(dataset: str) -> list[SpeedTask]:
    given = TASKS / "optimization" if dataset == STARTER else Path(dataset).expanduser()
    if not given.is_dir():
        hint = suggestion(dataset, [STARTER, *map(str, given.parent.glob("*"))])
        raise InputError(f"--dataset {dataset}: no such folder.{hint}")
    folder = given / _TASKS if (given / _TASKS).is_dir() else given
    if not (instances := sorted(folder.glob("*/instance.json"))):
        raise InputError(f"--dataset {dataset} holds no {_TASKS}/<task>/instance.json")
    return [_task(folder.absolute().parent, path.parent) for path in instances]


def _task(root: Path, folder: Path) -> SpeedTask:
    path = folder / "instance.json"
    fields, *more = jsonfile.read_values(_own(path, folder))
    if more:
        raise InputError(f"{path} must be one object")
    instance = validate(Instance, fields, str(path))
    name, build = instance.solution_filename, instance.build
    language = next((n for n, each in LANGUAGES.items() if name.endswith(each.suffixes)), None)
    if not language:
        known = ", ".join(each.suffixes[0] for each in LANGUAGES.values())
        raise InputError(f'{path}: the solution_filename "{name}" must end in one of {known}')
    seen = [each for each in _files(folder, _UNSEEN) if "__pycache__" not in each.parts]
    recipe = Recipe(
        language=language,
        solution=name,
        files={f"{TASK}/{each.relative_to(folder)}": _read(each, folder) for each in seen},
        copied=tuple(posixpath.normpath(expand(each)) for each in build.copy_sources_to_build),
        build=Command.of(build.words) if build.words else None,
        run=Command.of(instance.run.argv),
        is_exact=not _TOLERANCE.search(instance.correctness_rule),
    )
    contracts = (_text(folder / each, folder) for each in _CONTRACTS if folder / each in seen)
    baseline, reference = (_text(folder / each / name, folder) for each in _UNSEEN[:2])
    programs = TaskPrograms(recipe, baseline, reference)
    return SpeedTask(folder.name, root, folder, instance, language, next(contracts, ""), programs)


def _files(folder: Path, but: tuple[str, ...] = ()) -> Iterator[Path]:
    with jsonfile.reading(folder):
        names = sorted(os.listdir(folder))
    for path in (folder / name for name in names if name not in but and name[0] != "."):
        yield from _files(path) if path.is_dir() else [path] if path.is_file() else []


def _own(path: Path, task: Path) -> Path:
    """A link in a stranger's checkout could put any file of the user's into a prompt."""
    inner = path.parents[: len(path.parts) - len(task.parts) - 1]
    is_linked = any(map(os.path.islink, (path, *inner)))
    if is_linked and not path.resolve().is_relative_to(task.resolve()):
        raise InputError(f"{path} is a link to outside its task. Put the file itself there.")
    return path


def _read(path: Path, task: Path) -> bytes:
    with jsonfile.reading(path):
        return _own(path, task).read_bytes()


def _text(path: Path, task: Path) -> str:
    return jsonfile.decode_text(_read(path, task), str(path)).replace("\r\n", "\n")


@cache
def _library(root: Path, name: str) -> Mapping[str, bytes]:
    """The user put it there, so links are followed."""
    folder, files, size = root / "external" / name, {}, 0
    for path in _files(folder) if folder.is_dir() else [folder]:
        with jsonfile.reading(path):
            if (size := size + path.stat().st_size) > _LARGEST_LIBRARY:
                raise InputError(f"{folder} is over 256 MB: keep only the library's sources there")
            files[str(path.relative_to(root))] = path.read_bytes()
    return files
