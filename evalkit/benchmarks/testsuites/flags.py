"""What `tests audit` and `tests harden` take and show alike."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from evalkit.benchmarks.testsuites.options import ProblemOptions
from evalkit.benchmarks.testsuites.sources import ProblemChoice
from evalkit.cli import terminal
from evalkit.cli.parser import Parser
from evalkit.cli.settings import OutputFlags, add_judge_flags, add_selection_flags, selection_of
from evalkit.data.source import DataChoice
from evalkit.options import Flags

_log = logging.getLogger(__name__)


def add_problem_flags(parser: Parser) -> None:
    parser.add("problems and solutions", DataChoice, ProblemOptions, without={"not_fast"})
    parser.add("files", OutputFlags)
    add_selection_flags(parser)
    add_judge_flags(parser)


def problem_choice_of(flags: Flags) -> ProblemChoice:
    return flags.fill(
        ProblemChoice,
        data=flags.fill(DataChoice),
        selection=selection_of(flags),
        solutions=tuple(flags.get("solutions", ())),
    )


def rate_row(label: str, rates: Mapping[str, Any]) -> list[str]:
    def cell(name: str) -> str:
        if rates[name] is None:
            return "-"
        low, high = rates["interval"][name]
        return f"{rates[name]:.4f} [{low:.4f}, {high:.4f}]"

    return [label, cell("tpr"), cell("tnr")]


def apart_lines(apart: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    for reason, counts in apart.items():
        listed = ", ".join(f"{count} {language}" for language, count in counts.items())
        yield f"counted apart, {reason.replace('_', ' ')}: {listed}"


def log_blocked(blocked: Mapping[str, str]) -> None:
    for line in reason_lines("blocked", {k: " ".join(v.split()) for k, v in blocked.items()}):
        _log.warning("%s", line)


def reason_lines(label: str, reasons: Mapping[str, str], most: int = 10) -> Iterator[str]:
    """Problems that share a reason share a line."""
    groups: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        groups.setdefault(reason.partition("\n")[0], []).append(name)
    for reason, names in list(groups.items())[:most]:
        yield f"{label}: {terminal.some_of(names, 6)}: {reason}"
    if len(groups) > most:
        yield f"{label}: and others, for {len(groups) - most} more reasons"
