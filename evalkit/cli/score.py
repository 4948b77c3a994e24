"""evalkit score"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Annotated, Any

from evalkit import built_ins
from evalkit.analysis.leaderboard import leaderboard
from evalkit.analysis.score_grid import score_grid
from evalkit.analysis.summary import GROUPINGS
from evalkit.analysis.tables import Table
from evalkit.cli import formats, terminal
from evalkit.cli.cutoffs import add_cutoff_flags, read_with_cutoffs
from evalkit.cli.parser import Parser
from evalkit.cli.score_grid import files_of, in_table_order, one_k, scenario_names, show_grid
from evalkit.cli.score_tables import details, missing_note, ranking, records
from evalkit.cli.settings import KFlag, OutputFlags, add_selection_flags, selection_of
from evalkit.cli.summary import show_summary
from evalkit.cli.trackers import TrackerFlags, check_trackers, log_scores
from evalkit.errors import InputError
from evalkit.flags import Flag, read_count, read_path
from evalkit.models.catalog import find_entry
from evalkit.options import Flags
from evalkit.results.collection import find_files
from evalkit.results.graded import GradedRun
from evalkit.results.paths import EVAL_ALL, LCB_PREFIX, model_folder

_log = logging.getLogger(__name__)

EXAMPLE = "evalkit score --model gpt-6-luna --start_date 2024-08-01 --platform leetcode"

_FILES: dict[str, Any] = {"read": read_path, "metavar": "FILE", "several": True}


@dataclass(frozen=True, kw_only=True)
class ScoreFlags:
    eval_all_file: Annotated[
        Sequence[Path], Flag("ours or LiveCodeBench's; several make a leaderboard", **_FILES)
    ] = ()
    control_files: Annotated[
        Sequence[Path], Flag("other models' results, as controls for contamination", **_FILES)
    ] = ()
    scenario: Annotated[
        str,
        Flag("that of --model's run, or those to take from a folder; a FILE.py adds its metrics"),
    ] = built_ins.DEFAULT_SCENARIO
    by: Annotated[
        str | None,
        Flag(f"score each group too: by {', '.join(GROUPINGS)} or a column", metavar="NAME"),
    ] = None
    format: Annotated[
        str, Flag("the form of the result", choices=("table", "json", "csv", "markdown", "latex"))
    ] = "table"


@dataclass(frozen=True, kw_only=True)
class GridSwitch:
    grid: Annotated[bool, Flag("show that table even for one scenario, or for files")] = False


@dataclass(frozen=True, kw_only=True)
class RunLookup:
    model: Annotated[str | None, Flag("score this model's run")] = None
    n: Annotated[int | None, Flag("the one with so many samples", read=read_count)] = None
    temperature: Annotated[float | None, Flag("the one at this temperature")] = None


_SUFFIX_SWITCH = Annotated[bool, Flag("the one that was made with this flag")]
_SUFFIX_NUMBER = Annotated[int | None, Flag("the one with this value", read=read_count)]
RunSuffixes = make_dataclass(
    "RunSuffixes",
    [(name, _SUFFIX_SWITCH, False) for name in built_ins.FILE_SUFFIXES]
    + [(name, _SUFFIX_NUMBER, None) for name in built_ins.FILE_NUMBERS],
)


def add_flags(parser: Parser) -> None:
    parser.paths = "[PATH...]"
    parser.note = "Each PATH is a file or a folder of results, as for --eval_all_file."
    parser.add("results", ScoreFlags, KFlag)
    parser.add("models by benchmarks: the table for a folder with several scenarios", GridSwitch)
    parser.add("trackers", TrackerFlags)
    parser.add("finding a run by its model", RunLookup, RunSuffixes, OutputFlags)
    parser.alternatives += [{"model", "eval_all_file"}, {"json", "format"}]
    add_cutoff_flags(parser)
    add_selection_flags(parser)


def main(flags: Flags) -> int:
    form = flags.get("format", "json" if "json" in flags else "table")
    if "json" in flags and form != "json":
        raise InputError(f"give --json or --format {form}, not both")
    check_trackers(flags)
    scenarios = scenario_names(flags.get("scenario"))
    paths = [*flags.get("paths", ()), *flags.get("eval_all_file", ())]
    for flag in flags.keys() & built_ins.FILE_NUMBERS if paths else ():
        raise InputError(f"--{flag} finds a run of --model. With files, give --by {flag}.")
    found = [_find(flags, name) for name in scenarios or [built_ins.DEFAULT_SCENARIO] if not paths]
    files = files_of(paths or found, scenarios)
    control_files = find_files([*files, *flags.get("control_files", ())])[len(files) :]
    everything = read_with_cutoffs(flags, files, control_files)
    runs, controls = everything[: len(files)], everything[len(files) :]
    is_mixed = len({run.scenario for run in runs}) > 1 and all(map(Path.is_dir, paths))
    if is_mixed or form == "latex" or flags.keys() & {"grid", "log_to"}:
        return _show_grid(flags, in_table_order(runs, scenarios), form)
    if controls and not any(run.cutoff for run in runs):
        raise InputError(f"no cut-off is known for {runs[0].name}. Give --cutoff YYYY-MM-DD.")
    by = flags.get("by")
    return _show_leaderboard(
        leaderboard(runs, selection_of(flags), by, controls, flags.get("k", ())), by, form
    )


def _show_grid(flags: Flags, runs: Sequence[GradedRun], form: str) -> int:
    for flag in sorted(flags.keys() & {"by", "cutoff", "control_files"}):
        raise InputError(
            f"--{flag} does not go with the table of models by benchmarks. Choose one --scenario, "
            "and a --format other than latex."
        )
    grid = score_grid(runs, selection_of(flags), one_k(flags))
    show_grid(grid, form)
    log_scores(grid, flags)
    return 1 if grid.has_missing else 0


def _show_leaderboard(board: dict[str, Any], by: str | None, form: str) -> int:
    runs, warnings = board["runs"], board["warnings"]
    if len(runs) == 1 and form in ("table", "json"):
        show_summary(runs[0] | {"warnings": warnings}, as_json=form == "json")
        # The summary has the difficulties already.
        more = terminal.tables(details(runs, None if by == "difficulty" else by, own=False))
        if more and form == "table":
            terminal.show(f"\n{more}")
    elif form == "table":
        terminal.show(terminal.tables([ranking(board), *details(runs, by)]))
    elif form == "markdown":
        terminal.show(_as_markdown([ranking(board), *details(runs, by)], warnings))
    else:
        if form == "csv":
            terminal.show(formats.as_csv(list(records(runs, by))))
        else:
            terminal.show_json(board)
        warnings = [*warnings, *(missing_note(run) for run in runs if run["missing"])]
    for warning in warnings:
        _log.warning("%s", warning)
    return 1 if any(run["missing"] for run in runs) else 0


def _as_markdown(tables: Iterable[Table], warnings: Iterable[str]) -> str:
    parts = []
    for table in tables:
        parts += [f"### {formats.markdown_text(table.title)}", formats.markdown_table(table.rows)]
        parts += [f"Note: {formats.markdown_text(note)}" for note in table.notes]
    return "\n\n".join([*parts, *(f"Warning: {formats.markdown_text(w)}." for w in warnings)])


def _find(flags: Flags, scenario: str) -> Path:
    if "model" not in flags:
        raise InputError("give a folder, --eval_all_file FILE, or --model NAME")
    short_name = find_entry(flags["model"], flags.get("model_list")).short_name
    output = flags.fill(OutputFlags)
    folder = model_folder(output.output_dir, short_name, output.tag)
    suffix = "".join(text for flag, text in built_ins.FILE_SUFFIXES.items() if flag in flags)
    n, temperature = flags.get("n", "*"), flags.get("temperature", "*[0-9]")
    numbers = [f"{text}{flags[f]}_" for f, text in built_ins.FILE_NUMBERS.items() if f in flags]
    ending = "".join(f"*{number}" for number in numbers) + "*eval_all.json" if numbers else EVAL_ALL
    name = f"{scenario}_{n}_{temperature}{suffix}{ending}"
    ours, theirs = sorted(folder.glob(name)), sorted(folder.glob(LCB_PREFIX + name))
    if ours and theirs:
        _log.warning("passing over %s: --eval_all_file reads it", theirs[0])
    found = [path for path in ours or theirs if "_shard-" not in path.name]
    if not (found or suffix or numbers):  # a run whose name says more, such as its edit format
        found = sorted(folder.glob(name.replace(EVAL_ALL, f"_*{EVAL_ALL}")))
        found = [path for path in found if "_shard-" not in path.name]
    if not (found or numbers or flags.keys() & {"n", "temperature", *built_ins.FILE_SUFFIXES}):
        found = sorted(folder.glob(f"*_{scenario}_output{EVAL_ALL}"))  # what `grade` writes
    if len(found) == 1:
        return found[0]
    there = ", ".join(path.name for path in found or sorted(folder.glob(f"*{EVAL_ALL}")))
    if found:
        raise InputError(f"{folder} has several runs: {there}. Give --eval_all_file.")
    if there and scenario not in there:
        there += ". Give --scenario NAME"
    elif "_shard-" in there:
        there += ". Join shards with `evalkit merge`"
    raise InputError(f"no {folder / name}. " + (f"There is {there}." if there else "Run it first."))
