"""The flags that give models their cut-offs, for `score` and `report`."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from evalkit.cli import values
from evalkit.cli.parser import Flags, Parser
from evalkit.results.collection import read_runs, with_cutoffs
from evalkit.results.graded import GradedRun


def add_cutoff_flags(parser: Parser) -> None:
    add = parser.add_argument_group("cut-offs").add_argument
    add(
        "--cutoff",
        type=_cutoffs,
        metavar="DAY",
        help="the last day of training data, or NAME=DAY,NAME=DAY (the manifest's or the list's)",
    )
    add("--model_list", type=values.path, metavar="FILE", help="extends the list of known models")


def read_with_cutoffs(
    flags: Flags, files: Sequence[Path], controls: Sequence[Path] = ()
) -> list[GradedRun]:
    """The files' runs, then the controls'. A day with no name is for the former only."""
    runs = read_runs([*files, *controls], flags.get("model_list"))
    days = dict(flags.get("cutoff", {}))
    if day := days.pop("", None):
        scored = runs[: len(files)]
        runs[: len(files)] = with_cutoffs(scored, {run.name: day for run in scored})
    return with_cutoffs(runs, days)


def _cutoffs(text: str) -> dict[str, date]:
    pairs = [word.rpartition("=") for word in values.words(text) or [text]]
    return {name.strip(): values.day(day.strip()) for name, _, day in pairs}
