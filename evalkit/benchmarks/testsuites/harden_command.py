"""evalkit tests harden"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from evalkit.benchmarks.testsuites.findings import finding_lines
from evalkit.benchmarks.testsuites.flags import (
    add_problem_flags,
    apart_lines,
    log_blocked,
    problem_choice_of,
    rate_row,
    reason_lines,
)
from evalkit.benchmarks.testsuites.harden import HardenPlan, harden
from evalkit.benchmarks.testsuites.options import Hardening, preset_defaults
from evalkit.benchmarks.testsuites.writer import MERGER
from evalkit.cli import terminal
from evalkit.cli.parser import Parser
from evalkit.cli.settings import add_model_flags, judge_settings_of, load_env_file
from evalkit.flags import Flag
from evalkit.models.backends import resolve
from evalkit.models.settings import model_settings_of
from evalkit.options import Flags
from evalkit.results.shards import ShardOutput

_log = logging.getLogger(__name__)

EXAMPLE = "evalkit tests harden --model gpt-6-luna --dataset starter --samples_only --out strong"


@dataclass(frozen=True, kw_only=True)
class SuiteFolderFlag:
    out: Annotated[
        Path | None, Flag("the new suite's folder", "<output_dir>/<model>/<dataset>_hardened")
    ] = None


def add_flags(parser: Parser) -> None:
    parser.defaults = preset_defaults(None)
    parser.add("hardening", SuiteFolderFlag, Hardening)
    add_problem_flags(parser)
    add_model_flags(parser)


def main(flags: Flags) -> int:
    load_env_file()
    defaults = preset_defaults(flags.get("preset"))
    plan = flags.fill(
        HardenPlan,
        problems=problem_choice_of(flags),
        judge=judge_settings_of(flags),
        options=Flags(defaults | flags).fill(Hardening),
        target=resolve(model_settings_of(flags, max_tokens=defaults["max_tokens"])),
    )
    _log.info("%s", plan.target.describe())
    return _show(harden(plan), flags)


def merge(parts: Sequence[ShardOutput], flags: Flags) -> int:
    return _show(MERGER.merge(parts, flags.get("out")), flags)


def _show(result: dict[str, Any], flags: Flags) -> int:
    if "json" in flags:
        terminal.show_json(result)
    else:
        terminal.show(_as_text(result))
    log_blocked(result["blocked"])
    if count := len(result["incomplete"].keys() - result["blocked"].keys()):
        _log.warning("%d problems are incomplete. The same command goes on with them.", count)
    return 1 if result["incomplete"] else 0


def _as_text(result: dict[str, Any]) -> str:
    rows = [["solutions", "TPR: right, accepted", "TNR: wrong, rejected"]]
    for group in ("held_out", "in_loop"):
        counts = result[group]["after"]["solutions"]
        label = f"{group.replace('_', ' ')} ({counts['right']} right, {counts['wrong']} wrong)"
        if any(counts.values()):
            rows += [
                rate_row(f"{label}, {when}", result[group][when]) for when in ("before", "after")
            ]
    parts = [
        f"{result['problems']} problems: {result['hardened']} hardened, with "
        f"{result['tests_added']} new tests and {result['checkers_written']} new checkers.",
        terminal.table(rows) if len(rows) > 1 else "",
        "\n".join(_notes(result)),
    ]
    return "\n\n".join(filter(None, parts))


def _notes(result: dict[str, Any]) -> Iterator[str]:
    if gain := result["held_out"]["difference"].get("tnr"):
        yield (
            f"held-out TNR changed by {gain['value']:+.4f} [{gain['low']:+.4f}, "
            f"{gain['high']:+.4f}]. Rates are macro, and intervals 95%."
        )
    elif any(result["in_loop"]["after"]["solutions"].values()):
        yield "no wrong solution was held out, and rates on those in the loop flatter the suite"
    if overturned := result["overturned"]:
        yield (
            f"{sum(map(len, overturned.values()))} saved passes now fail, which lowers TPR: in "
            f"{terminal.some_of(list(overturned), 6)}"
        )
    yield from finding_lines(result)
    if single := result["single_reference"]:
        yield f"outputs rest on a single reference: {terminal.some_of(single, 6)}"
    yield from apart_lines(result["apart"])
    for status in ("unchanged", "skipped", "incomplete"):
        yield from reason_lines(status, result[status])
    yield f"to use it: --dataset {result['dataset']}"
