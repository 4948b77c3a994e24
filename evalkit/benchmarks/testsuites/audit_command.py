"""evalkit tests audit"""

import logging
from collections.abc import Sequence
from typing import Any

from evalkit.benchmarks.testsuites.audit import MERGER, AuditPlan, audit
from evalkit.benchmarks.testsuites.flags import (
    add_problem_flags,
    apart_lines,
    log_blocked,
    problem_choice_of,
    rate_row,
    reason_lines,
)
from evalkit.cli import terminal
from evalkit.cli.settings import judge_settings_of, load_env_file
from evalkit.options import Flags
from evalkit.results.shards import ShardOutput

_log = logging.getLogger(__name__)

EXAMPLE = "evalkit tests audit --dataset starter --samples_only"

add_flags = add_problem_flags


def main(flags: Flags) -> int:
    load_env_file()
    plan = flags.fill(AuditPlan, problems=problem_choice_of(flags), judge=judge_settings_of(flags))
    return _show(audit(plan), flags)


def merge(parts: Sequence[ShardOutput], flags: Flags) -> int:
    return _show(MERGER.merge(parts, flags.get("out")), flags)


def _show(result: dict[str, Any], flags: Flags) -> int:
    if "json" in flags:
        terminal.show_json(result)
    else:
        terminal.show(_as_text(result))
    log_blocked(result["blocked"])
    if count := result["missing"] - result["missing_blocked"]:
        _log.warning("%d solutions have no verdict. The same command goes on.", count)
    if result["unreadable"]:
        count = len(result["unreadable"])
        _log.warning("%d problems could not be read. Mend them, and run the same command.", count)
    return 1 if result["missing"] or result["unreadable"] else 0


def _as_text(result: dict[str, Any]) -> str:
    solutions, both = result["solutions"], result["with_both"]
    rates = [["", "TPR: right, accepted", "TNR: wrong, rejected"], rate_row("macro", result)]
    if 0 < both["problems"] < result["problems"]:
        rates.append(rate_row(f"macro, the {both['problems']} with both", both))
    worst = [["worst problems", "TPR", "TNR", "misjudged"], *map(_worst_row, result["worst"])]
    notes = [
        *apart_lines(result["apart"]),
        *reason_lines("checker fault", result["checker_faults"]),
        *reason_lines("left out", result["left_out"]),
        f"saved in {result['file']}",
    ]
    parts = [
        f"{result['problems']} problems: {solutions['right']} right and {solutions['wrong']} wrong "
        "solutions judged. Intervals are 95%.",
        terminal.table([*rates, rate_row("micro", result["micro"])]),
        terminal.table(worst) if result["worst"] else "",
        "\n".join(notes),
    ]
    return "\n\n".join(filter(None, parts))


def _worst_row(record: dict[str, Any]) -> list[str]:
    counts = [record["tpr"], record["tnr"]]
    named = [f"{each['solution']} ({each['verdict']})" for each in record["misjudged"][:3]]
    more = sum(total - good for good, total in counts) - len(named)
    listed = ", ".join(named) + f" and {more} more" * (more > 0)
    return [record["id"], *(f"{good}/{total}" if total else "-" for good, total in counts), listed]
