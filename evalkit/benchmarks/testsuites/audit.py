"""The `tests audit` job: how often a suite accepts right solutions, and rejects wrong ones."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.benchmarks.testsuites import outcomes
from evalkit.benchmarks.testsuites.auditor import Auditor, AuditStore
from evalkit.benchmarks.testsuites.judge import MultiLanguageJudge
from evalkit.benchmarks.testsuites.outcomes import MEND_THE_DATA, Record
from evalkit.benchmarks.testsuites.sources import ProblemChoice, Problems
from evalkit.errors import InputError
from evalkit.judge.settings import JudgeSettings
from evalkit.progress import with_progress
from evalkit.results.journal import saving
from evalkit.results.manifest import read_versioned
from evalkit.results.paths import RunFiles, model_folder
from evalkit.results.shards import ShardOutput, leave_note
from evalkit.runner.jobs import ResumableJob, ShardMerger, ShardResult

VERSION = 1
_MOST_WORST = 10


@dataclass(frozen=True, kw_only=True)
class AuditPlan:
    problems: ProblemChoice
    judge: JudgeSettings
    output_dir: Path = Path("output")
    tag: str | None = None


def audit(plan: AuditPlan) -> dict[str, Any]:
    problems, shard = Problems(plan.problems), plan.problems.shard
    folder = model_folder(plan.output_dir, "audit", plan.tag)
    files = RunFiles(folder, f"{problems.name}_audit{shard.suffix}")
    hidden = (*plan.judge.hidden, *problems.catalog.source.files, folder.absolute())
    with (
        ResumableJob.of_run(files).locked(),
        closing(AuditStore(folder / f"{files.stem}.sqlite")) as store,
        MultiLanguageJudge(replace(plan.judge, hidden=hidden)) as judge,
    ):
        auditor = Auditor(problems, judge, store, plan.judge.verdict_cache)
        records = list(with_progress("auditing", "problems", auditor.records()))
        if shard.count == 1:  # a shard may well have nothing to do
            _require_some(records, problems)
        settings = problems.describe() | judge.conditions()
        result = _save(files.generations, settings, records)
        leave_note(files.generations, shard, "tests audit", settings)
    return result


def _read_shard(part: ShardOutput) -> ShardResult[list[Record]]:
    records = read_versioned(part.path, VERSION)["by_problem"]
    return ShardResult(part, records, toolchains=[each.get("toolchains", {}) for each in records])


def _join(shards: Sequence[ShardResult[list[Record]]], path: Path) -> dict[str, Any]:
    records = [record for shard in shards for record in shard.content]
    return _save(path, shards[0].part.settings, records)


MERGER = ShardMerger(_read_shard, _join)


def _require_some(records: Sequence[Record], problems: Problems) -> None:
    if not records:
        raise problems.nothing_chosen()
    if not any("tpr" in record for record in records):
        first = next((record for record in records if "unreadable" in record), records[0])
        reason = first.get("unreadable") or f'"{first["id"]}": {first["left_out"]}'
        mend = ". --solutions takes saved generations" * ("no known solutions" in reason)
        if "unreadable" in first:
            reason, mend = reason.rstrip("."), f". {MEND_THE_DATA}."
        raise InputError(f"no selected problem can be audited. {reason}{mend}")


def _save(path: Path, settings: Mapping[str, Any], records: list[Record]) -> dict[str, Any]:
    records = outcomes.in_order(records)
    result = _summary(records)
    whole = {"format_version": VERSION, "settings": settings, **result, "by_problem": records}
    with saving(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        jsonfile.write_json(path, whole)
    return result | {"file": str(path)}


def _summary(records: Sequence[Record]) -> dict[str, Any]:
    tried = [record for record in records if "tpr" in record]
    judged = [record for record in tried if record["tpr"][1] or record["tnr"][1]]
    apart = outcomes.total_apart(record["apart"] for record in tried)
    worst = sorted(filter(_error_rate, judged), key=_error_rate, reverse=True)[:_MOST_WORST]
    blocked = {record["id"]: record["blocked"] for record in tried if "blocked" in record}
    left_out = {record["id"]: record["left_out"] for record in records if "left_out" in record}
    for record in tried:
        if not (record["tpr"][1] or record["tnr"][1]):
            left_out[record["id"]] = "all its solutions are counted apart"
    return {
        "problems": len(judged),
        **outcomes.rates(judged),
        "apart": apart,
        "checker_faults": {
            record["id"]: each["error"]
            for record in tried
            for each in reversed(record["not_judged"])
            if each["verdict"] == "checker_fault"
        },
        "worst": [
            {name: each[name] for name in ("id", "tpr", "tnr", "misjudged")} for each in worst
        ],
        "left_out": left_out,
        "unreadable": [record["unreadable"] for record in records if "unreadable" in record],
        "blocked": {
            id: f"{why['error'].rstrip('.')}. {MEND_THE_DATA}." for id, why in blocked.items()
        },
        "missing_blocked": sum(why["solutions"] for why in blocked.values()),
        "missing": sum(apart.get(outcomes.MISSING, {}).values()),
    }


def _error_rate(record: Record) -> float:
    pairs = (record["tpr"], record["tnr"])
    return float(sum(1 - good / total for good, total in pairs if total))
