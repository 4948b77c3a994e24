"""The folder that `tests harden` writes, which is a data set too: a JSON file for each problem."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from evalkit import jsonfile
from evalkit.data.cases import require_json
from evalkit.data.contests import SUITE_FILE
from evalkit.data.contests.solved import KnownSolution, Listing, SolvedProblem, one_problem
from evalkit.data.fields import Example, Id, Moment, Prose, Text, validate
from evalkit.data.problem import Problem
from evalkit.data.published import published
from evalkit.data.starter import bundled_checker
from evalkit.errors import InputError
from evalkit.judge.suite import Case, Cases, HelperProgram, Suite, Tokens, Tolerance, digest_of

_log = logging.getLogger(__name__)

VERSION = 1
PROBLEMS = "problems"
ROUNDS = "rounds"
INCLUDED = "included"  # the files that tools include, such as testlib.h, each named by its digest


class _ProblemRow(BaseModel, extra="allow"):
    question_title: Text = ""
    question_content: str
    platform: str | None
    question_id: Id
    contest_id: Text = ""
    contest_date: Moment | None = None
    starter_code: Prose = ""
    difficulty: str | None = None


class _SavedHelper(BaseModel):
    language: Literal["python", "python2", "c", "cpp", "java"]
    source: str
    files: dict[str, Annotated[str, Field(pattern=r"^\w+$")]] = {}
    convention: Literal["testlib", "kattis", "function"]
    flags: tuple[str, ...] = ()


class _ProblemFile(BaseModel):
    format_version: Literal[1]
    problem: _ProblemRow
    function: str | None = None
    seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    memory_bytes: int | None = Field(default=None, gt=0)
    tolerance: Tolerance | None = None
    tokens: Tokens | None = None
    as_apps: bool = False
    wrapped_values: bool = False
    bundled_checker: bool = False
    checker: _SavedHelper | None = None
    generator: _SavedHelper | None = None
    validator: _SavedHelper | None = None
    commands: tuple[str, ...] = ()
    samples: list[Example] = []
    tests: list[Example]
    solutions: tuple[KnownSolution, ...] = ()


class _IndexEntry(BaseModel):
    id: str
    status: str
    best_round: int = 0  # 0: the problem has only the tests that it came with
    error: str = ""  # why it cannot be read
    mend: str = ""  # if the same command would fail again


class _SuiteIndex(BaseModel):
    format_version: Literal[1]
    finished: bool | None = None
    by_problem: list[_IndexEntry]


def _read_index(folder: Path) -> _SuiteIndex:
    path = folder / SUITE_FILE
    return validate(_SuiteIndex, jsonfile.read_values(path)[0], str(path))


def is_finished(folder: Path) -> bool:
    """If the index does not say, a job that was stopped has left problems that it does not list."""
    index = _read_index(folder)
    if index.finished is not None:
        return index.finished
    listed = {problem_file(folder, record.id) for record in index.by_problem}
    return listed.issuperset(_files(folder / PROBLEMS))


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"))


def hardened_listings(folder: Path) -> list[Listing]:
    """Raises InputError for an unfinished folder, and warns of what a finished one lacks."""
    records = {problem_file(folder, each.id): each for each in _read_index(folder).by_problem}
    if records and all(each.status == "skipped" for each in records.values()):
        raise InputError(f"`tests harden` skipped every problem: {folder / SUITE_FILE} says why")
    if not is_finished(folder):
        raise InputError(
            f"{folder} is unfinished: the `tests harden` or `merge` that writes it has not ended. "
            "Run that command to its end."
        )
    for warning in _warnings(folder, records):
        _log.warning("%s %s", folder, warning)
    return [
        Listing.reloading(str(path), partial(_read_listed, path.absolute(), records.get(path)))
        for path in _files(folder / PROBLEMS)
    ]


def _warnings(folder: Path, records: dict[Path, _IndexEntry]) -> Iterator[str]:
    if shard := re.search(r"_shard-(\d+)-of-(\d+)$", folder.resolve().name):
        yield f"is only shard {shard[1]}/{shard[2]} of a suite: `evalkit merge` joins the shards"
    begun = {path.name for path in _files(folder / ROUNDS)}
    begun |= {path.name for path, each in records.items() if each.status != "skipped"}
    if lacking := sorted(begun - {path.name for path in _files(folder / PROBLEMS)}):
        yield f"is incomplete: {len(lacking)} problems have no file, such as {lacking[0]}"
    if failed := [each for each in records.values() if each.status == "incomplete"]:
        first = next((each for each in failed if each.error or each.mend), failed[0])
        advice = "The same `tests harden` command goes on with them."
        if first.error or first.mend:
            advice = f'{SUITE_FILE} gives the cause and the mend under "by_problem".'
        yield (
            f'is incomplete: hardening failed on {len(failed)} problems, such as "{first.id}". '
            + advice
        )
    if skipped := [r.id for path, r in records.items() if r.status == "skipped" and path.exists()]:
        yield f'has no new tests for {len(skipped)} skipped problems, such as "{skipped[0]}"'


def _read_listed(path: Path, record: _IndexEntry | None) -> SolvedProblem:
    solved = read_hardened(path)
    if record and record.status == "incomplete" and not record.best_round:
        return replace(solved, skip_reason="its hardening is incomplete")
    return solved


def problem_file(folder: Path, problem_id: str) -> Path:
    name = re.sub(r"[^\w-]", "_", problem_id, flags=re.ASCII)[:80]
    mark = "" if name == problem_id else f"-{digest_of(problem_id)[:8]}"
    return folder / PROBLEMS / f"{name}{mark}.json"


def read_hardened(path: Path) -> SolvedProblem:
    with one_problem():
        file = validate(_ProblemFile, jsonfile.read_values(path)[0], str(path))
        folder, row = path.parent.parent, file.problem
        cases = tuple(map(_case, file.tests))
        require_json(cases if file.function else (), str(path))
        suite = Suite(
            Cases(cases),
            function=file.function,
            tolerance=file.tolerance,
            checker=_bundled_checker(row, path) if file.bundled_checker else None,
            seconds=file.seconds,
            memory=file.memory_bytes,
            tokens=file.tokens,
            as_apps=file.as_apps,
            wrapped_values=file.wrapped_values,
            confined_checker=_tool(file.checker, folder),
        )
        return SolvedProblem(
            Problem(
                row.question_id, row.question_content, row.starter_code, suite, row.model_dump()
            ),
            samples=tuple(map(_case, file.samples)),
            solutions=file.solutions,
            generator=_tool(file.generator, folder),
            commands=file.commands,
            validator=_tool(file.validator, folder),
        )


def _bundled_checker(row: _ProblemRow, path: Path) -> str:
    """It runs unconfined, so a file can ask for it but never supply it."""
    erratum = published().erratum(row.question_id, row.question_title)
    if source := erratum.checker or bundled_checker(row.question_id):
        return source
    raise InputError(f'{path}: evalkit bundles no checker for "{row.question_id}"')


def _tool(tool: _SavedHelper | None, folder: Path) -> HelperProgram | None:
    if not tool:
        return None
    files = tuple((name, _included(folder / INCLUDED / id)) for name, id in tool.files.items())
    return HelperProgram(tool.language, tool.source, files, tool.convention, tool.flags)


@lru_cache(maxsize=16)
def _included(path: Path) -> str:
    with jsonfile.reading(path):
        return path.read_bytes().decode(errors="replace")


def as_fields(solved: SolvedProblem, folder: Path) -> dict[str, Any]:
    """What `read_hardened` reads. The files that its tools include are saved in the folder."""
    suite = solved.suite
    return {
        "format_version": VERSION,
        "problem": dict(solved.problem.row),
        "function": suite.function,
        "seconds": suite.seconds,
        "memory_bytes": suite.memory,
        "tolerance": suite.tolerance and vars(suite.tolerance),
        "tokens": suite.tokens and vars(suite.tokens),
        **{name: True for name in ("as_apps", "wrapped_values") if getattr(suite, name)},
        "bundled_checker": bool(suite.checker),
        "checker": _tool_fields(suite.confined_checker, folder),
        "generator": _tool_fields(solved.generator, folder),
        "validator": _tool_fields(solved.validator, folder),
        "commands": solved.commands,
        "samples": list(map(_test_fields, solved.samples)),
        "tests": list(map(_test_fields, suite.cases.load())),
        "solutions": list(map(vars, solved.solutions)),
    }


def _case(test: Example) -> Case:
    return Case(*(text.encode(errors="surrogateescape") for text in (test.input, test.output)))


def _test_fields(case: Case) -> dict[str, str]:
    given, expected = (part.decode(errors="surrogateescape") for part in case)
    return {"input": given, "output": expected}


def _tool_fields(tool: HelperProgram | None, folder: Path) -> dict[str, Any] | None:
    if not tool:
        return None
    for _, text in tool.files:
        if not (path := folder / INCLUDED / digest_of(text)).exists():
            path.parent.mkdir(exist_ok=True)
            jsonfile.write_atomically(path, [text.encode(errors="replace")])
    files = {name: digest_of(text) for name, text in tool.files}
    own = {name: getattr(tool, name) for name in ("language", "source", "convention", "flags")}
    return own | {"files": files}
