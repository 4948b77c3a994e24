"""The problems that a job is about, from any data set, one at a time."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from evalkit.data.cases import StoredCases
from evalkit.data.contests.catalog import ContestCatalog, read_testlib, sliced
from evalkit.data.contests.solved import (
    LANGUAGE_BY_ENDING,
    BadProblemError,
    KnownSolution,
    Listing,
    SolvedProblem,
    one_problem,
)
from evalkit.data.datasets import load_livecodebench, open_problems
from evalkit.data.problem import Problem
from evalkit.data.selection import Selection, Shard
from evalkit.data.source import DataChoice, Source
from evalkit.data.starter import GeneratedCases, known_solutions
from evalkit.errors import InputError, suggestion
from evalkit.judge.suite import Cases, digest_of
from evalkit.results.graded import read_graded
from evalkit.results.ids import metadata_of


@dataclass(frozen=True, kw_only=True)
class ProblemChoice:
    """Apart from the first two, each field is the flag of the same name."""

    data: DataChoice
    selection: Selection = field(default_factory=Selection)
    start: int = 0
    end: int = -1
    shard: Shard = field(default_factory=Shard)
    solutions: tuple[Path, ...] = ()
    samples_only: bool = False
    max_solutions: int | None = None
    time_factor: float = 1.0

    def __post_init__(self) -> None:
        if not (self.data.dataset or self.data.custom_reader or self.solutions):
            raise InputError("--dataset is needed: a file, a folder, a Hub id or `starter`")
        if self.start < 0 or (self.end != -1 and self.end <= self.start):
            raise InputError(
                f"--start {self.start} --end {self.end} holds no problem. They count from 0, "
                "the end is left out, and --end -1 is all."
            )
        if not 0 < self.time_factor < math.inf:
            raise InputError(f"--time_factor must be above 0, not {self.time_factor}")
        if self.max_solutions is not None and self.max_solutions < 1:
            raise InputError(f"--max_solutions must be 1 or more, not {self.max_solutions}")


class Problems:
    def __init__(self, choice: ProblemChoice) -> None:
        self.choice = choice
        self._pool = _read_pool(choice.solutions)
        opened = open_problems(choice.data)
        self.catalog = _ordinary(opened, choice.data) if isinstance(opened, Source) else opened

    @property
    def name(self) -> str:
        """For files."""
        data, source = self.choice.data, self.catalog.source
        base = re.sub(
            r"(\.(jsonl?|gz|csv|tsv|parquet|arrow|py))+$", "", Path(source.name).resolve().name
        )
        parts = (base, data.subset, data.split, "samples" * self.choice.samples_only)
        return re.sub(r"[^\w.-]", "_", "_".join(filter(None, parts)))

    def preparation(self) -> dict[str, Any]:
        """All that `load` does to a problem."""
        choice, testlib = self.choice, self.catalog.testlib
        return {
            "samples_only": choice.samples_only,
            "max_solutions": choice.max_solutions,
            "time_factor": choice.time_factor,
            "solutions": digest_of(repr(self._pool))[:12] if self._pool else None,
            "testlib": digest_of(testlib)[:12] if testlib else None,
        }

    def describe(self) -> dict[str, Any]:
        choice, selection = self.choice, vars(self.choice.selection).items()
        return {
            "dataset": self.name,
            "dataset_revision": self.catalog.source.revision,
            "start": choice.start,
            "end": choice.end,
            **{name: str(value) for name, value in selection if value},
            **self.preparation(),
        }

    def __iter__(self) -> Iterator[tuple[int, Listing]]:
        """The chosen ones, each with its position in the data set."""
        choice, selection = self.choice, self.choice.selection
        end = None if choice.end == -1 else choice.end
        chosen: Iterable[tuple[int, Listing]]
        chosen = enumerate(self.catalog.listings(choice.start, end), choice.start)
        if selection.random_subset:
            raise InputError(
                "this command reads problems in order: use --limit, not --random_subset"
            )
        if selection.question_ids:
            chosen = self._named(chosen)
        if self._pool or replace(selection, limit=None) != Selection():
            chosen = (each for each in chosen if self._admits(each[1]))
        return choice.shard.of(islice(chosen, selection.limit))

    def _named(self, every: Iterable[tuple[int, Listing]]) -> list[tuple[int, Listing]]:
        """All are found first, so that a mistyped id is refused before any work."""
        wanted, seen, found = set(self.choice.selection.question_ids), set(), []
        unread = ""
        for each in every:
            try:
                seen.add(id := each[1].brief().id)
                found += [each] * (id in wanted)
            except BadProblemError as error:
                unread = unread or f" It may be one that cannot be read, and needs mending: {error}"
            if wanted <= seen:
                return found
        lacking = min(wanted - seen)
        source = self.catalog.source.name
        raise InputError(
            f'no problem "{lacking}" in {source}.{unread or suggestion(lacking, seen)}'
        )

    def _admits(self, listing: Listing) -> bool:
        try:
            metadata = metadata_of(listing.brief().problem.row, ("question_id",))
        except BadProblemError:
            return True  # so that it is reported
        return self.choice.selection.admits(metadata) and (
            not self._pool or metadata.id in self._pool
        )

    def load(self, listing: Listing) -> SolvedProblem:
        """Raises BadProblemError."""
        choice, solved = self.choice, self.catalog.with_includes(listing.load())
        solutions = (*solved.solutions, *self._pool.get(solved.id, ()))
        if choice.max_solutions:
            solutions = _sample(solutions, choice.max_solutions)
        if choice.samples_only:
            solved = solved.with_suite(cases=Cases(solved.samples), code_tests=None, test_file=None)
        if solved.suite.seconds:
            solved = solved.with_suite(seconds=solved.suite.seconds * choice.time_factor)
        return replace(solved, solutions=solutions)

    def nothing_chosen(self) -> InputError:
        among = " that --solutions has" * bool(self._pool)
        return InputError(f"the selection holds no problem of {self.catalog.source.name}{among}")


def _sample(solutions: tuple[KnownSolution, ...], most: int) -> tuple[KnownSolution, ...]:
    """Of each kind, the same ones every time."""
    shuffled = sorted(solutions, key=lambda each: digest_of("sample", each.program))
    kinds = ([each for each in shuffled if each.is_right is kind] for kind in (True, False, None))
    kept = {each for kind in kinds for each in kind[:most]}
    return tuple(each for each in solutions if each in kept)


def _read_pool(files: Iterable[Path]) -> dict[str, list[KnownSolution]]:
    """Saved generations by their problem, labelled by their saved verdicts."""
    pool: dict[str, list[KnownSolution]] = {}
    for number, path in enumerate(files):
        run = read_graded(path)
        grading = run.manifest.grading if run.manifest else None
        language = grading.settings.get("language", "python") if grading else "python"
        if run.scenario not in ("codegeneration", "selfrepair"):
            raise InputError(f"--solutions {path} is from {run.scenario}, not codegeneration")
        if not any(any(task.answers) for task in run.tasks):
            raise InputError(f"--solutions {path} holds no programs: its rows need a code_list")
        for task in run.tasks:
            pool.setdefault(task.metadata.id, []).extend(
                KnownSolution(
                    f"file_{number}/sample_{n}", language, answer, passed, is_presumed=passed
                )
                for n, (answer, passed) in enumerate(zip(task.answers, task.passed, strict=True))
                if answer and answer.strip()
            )
    return pool


def _ordinary(source: Source, data: DataChoice) -> ContestCatalog:
    """LiveCodeBench's problems, which have no solutions, or the bundled ones."""
    testlib, dataset = read_testlib(data), load_livecodebench(source)
    problems = sorted(dataset.items, key=lambda problem: problem.id)
    return ContestCatalog(dataset.source, sliced(lambda: map(_listing, problems)), testlib)


def _listing(problem: Problem) -> Listing:
    def load() -> SolvedProblem:
        cases, solved = problem.suite.cases, SolvedProblem(problem)
        with one_problem():
            solved = solved.with_suite(cases=Cases(tuple(cases.load())))
            if isinstance(cases, StoredCases):
                return replace(solved, samples=tuple(cases.portable().samples()))
        if not isinstance(cases, GeneratedCases):
            return solved
        solutions = (
            KnownSolution(name, LANGUAGE_BY_ENDING[Path(name).suffix], program, is_right)
            for name, (program, is_right) in known_solutions(problem.id, "*.*").items()
        )
        return replace(solved, samples=cases.examples, solutions=tuple(solutions))

    return Listing(problem.id, load, lambda: SolvedProblem(problem))
