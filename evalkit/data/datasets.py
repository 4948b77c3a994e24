"""Programming problems, from the Hub, from local files, from memory or bundled."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from evalkit.data.columns import Columns
from evalkit.data.contests import is_contest_data
from evalkit.data.problem import Problem, is_livecodebench_row, read_problem
from evalkit.data.problem_folders import problem_folders
from evalkit.data.published import published
from evalkit.data.rows import Span, column_names, read_rows
from evalkit.data.source import STARTER, DataChoice, Source, locate
from evalkit.data.starter import starter_problems
from evalkit.errors import InputError
from evalkit.progress import Progress, with_progress

if TYPE_CHECKING:
    from evalkit.data.contests.catalog import ContestCatalog
    from evalkit.data.contests.solved import Listing

_log = logging.getLogger(__name__)

_IN_MEMORY = "the data set"


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


Item = TypeVar("Item", bound=_Identified)


@dataclass(frozen=True)
class LeftOut:
    """A row on which no program can be graded."""

    problem: Problem
    reason: str
    is_malformed: bool = False


@dataclass(frozen=True)
class Dataset:
    source: Source
    items: list[Problem]
    listings: Mapping[str, "Listing"] = field(default_factory=dict)  # by id, for the solutions
    left_out: list[LeftOut] = field(default_factory=list)


def open_problems(choice: DataChoice) -> "ContestCatalog | Source":
    """A Source holds LiveCodeBench's rows or the bundled problems, which have a leaner reader."""
    if is_contest_data(choice):
        from evalkit.data.contests.catalog import open_catalog

        return open_catalog(choice)
    columns, name = Columns.read(choice.columns), choice.dataset or STARTER
    if folders := problem_folders(Path(name).expanduser()) if name != STARTER else []:
        choice.refuse("columns", "split", "subset", "not_fast", "dataset_revision")
        source = Source(name, (Path(name).expanduser(),))
    else:
        source = _locate(choice)
        if source.name == STARTER:
            choice.refuse("columns")
            return source
        if not columns and is_livecodebench_row(column_names(source.files[0])):
            return source
    from evalkit.data.contests.catalog import ContestCatalog, read_testlib, sliced
    from evalkit.data.listings import file_listings, folder_listings

    def listings() -> Iterable["Listing"]:
        if folders:
            return folder_listings(folders)
        return (listing for listing, _ in file_listings(source, columns))

    return ContestCatalog(source, sliced(listings), read_testlib(choice))


def _locate(choice: DataChoice) -> Source:
    known = published().hub_sets(choice.release_version, choice.not_fast)
    if choice.not_fast and choice.dataset in [each.repo for each in known[1:]]:
        raise InputError(f"--not_fast reads {known[0].repo}, so it does not go with --dataset")
    return locate(choice, known)


def load_code_problems(choice: DataChoice) -> Dataset:
    return read_problems(open_problems(choice))


def read_problems(opened: "ContestCatalog | Source", *, keeps_malformed: bool = False) -> Dataset:
    """A malformed row is an InputError, unless it is on the Hub, where users cannot mend it."""
    if isinstance(opened, Source):
        return load_livecodebench(opened)
    return _gather(opened, keeps_malformed or bool(opened.source.revision))


def load_livecodebench(source: Source) -> Dataset:
    if source.name == STARTER:
        return Dataset(source, [each.problem() for each in starter_problems()])
    problems = read_items(source, lambda fields, span: read_problem(fields, span.place, span))
    return Dataset(source, problems)


def problems_in_memory(rows: Iterable[Any], columns: Columns) -> Dataset:
    """From a `datasets.Dataset`, a data frame or a list of dicts."""
    from evalkit.data.contests.catalog import ContestCatalog, sliced
    from evalkit.data.listings import memory_listings
    from evalkit.data.tables import dataset_rows
    from evalkit.data.values import plain

    if isinstance(rows, Mapping):
        raise InputError(
            f"{_IN_MEMORY} is a mapping with the keys {', '.join(map(str, rows))}. Give a list of "
            "rows, or one split of a DatasetDict."
        )
    if hasattr(rows, "iterrows"):
        rows = rows.to_dict("records")  # type: ignore[attr-defined]
    source, rest = Source(_IN_MEMORY), map(plain, dataset_rows(rows))
    first = next(rest, None)
    every = chain([] if first is None else [first], rest)
    if isinstance(first, dict) and is_livecodebench_row(first) and not columns:
        numbered = enumerate(every, 1)
        return Dataset(source, [read_problem(r, f"{_IN_MEMORY}, row {n}") for n, r in numbered])
    listings = sliced(lambda: memory_listings(every, columns, _IN_MEMORY))
    return _gather(ContestCatalog(source, listings), keeps_malformed=False)


def _gather(catalog: "ContestCatalog", keeps_malformed: bool) -> Dataset:
    """The problems that a model can be asked and graded on. Warns about the others."""
    from evalkit.data.contests.solved import BadProblemError, contest_problem
    from evalkit.judge.suite import NO_CASES, Suite

    found: dict[str, Listing] = {}
    problems, left_out = [], []
    listings = catalog.listings(0, None)
    for listing in with_progress("reading", "rows", listings):
        try:
            solved = catalog.with_includes(listing.brief())
            if solved.id in found and not solved.why_not_asked:
                first = found[solved.id].place
                raise BadProblemError(f'{listing.place}: "{solved.id}" is also at {first}')
        except BadProblemError as error:
            if not keeps_malformed:
                raise
            stand_in = contest_problem(listing.place, "", "", "", Suite(NO_CASES))
            left_out.append(LeftOut(stand_in, str(error), is_malformed=True))
            continue
        if solved.why_not_asked:
            left_out.append(LeftOut(solved.problem, solved.why_not_asked))
        else:
            found[solved.id] = listing
            problems.append(solved.problem)
    name, note = catalog.source.name, _note_on(left_out)
    if not problems:
        raise InputError(f"{name} has no problems: {note}" if left_out else f"{name} has no rows")
    if left_out:
        _log.warning("of the problems in %s, %s", name, note)
    return Dataset(catalog.source, problems, found, left_out)


def _note_on(left_out: list[LeftOut]) -> str:
    """It gives an example of each reason before a second of any."""
    seen: Counter[str] = Counter()
    ranked = []
    for each in left_out:
        seen[kind := "" if each.is_malformed else each.reason] += 1
        text = each.reason if each.is_malformed else f'"{each.problem.id}" ({each.reason})'
        ranked.append((seen[kind], text))
    examples = [text for _, text in sorted(ranked, key=lambda pair: pair[0])[: max(3, len(seen))]]
    return f"{len(left_out)} cannot be judged, such as {', '.join(examples)}"


def read_items(source: Source, read: Callable[[Any, Span], Item]) -> list[Item]:
    """One item for each row. Raises InputError if there is none, or an id is repeated."""
    items: list[Item] = []
    places: dict[str, str] = {}
    with Progress("reading", unit="rows") as progress:
        for path in source.files:
            for fields, span in read_rows(path):
                item = read(fields, span)
                if item.id in places:
                    raise InputError(f'{span.place}: "{item.id}" is also at {places[item.id]}')
                places[item.id] = span.place
                items.append(item)
                progress.update()
    if not items:
        raise InputError(f"{source.name} has no rows")
    return items
