"""Writes the folder of a hardened suite, from a job's problems or from its shards."""

import shutil
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.benchmarks.testsuites import outcomes
from evalkit.benchmarks.testsuites.outcomes import Record, in_order
from evalkit.data.contests import SUITE_FILE, hardened
from evalkit.data.contests.solved import SolvedProblem
from evalkit.errors import InputError
from evalkit.rates import paired_difference
from evalkit.results.journal import saving
from evalkit.results.manifest import read_versioned
from evalkit.results.shards import ShardOutput
from evalkit.runner.jobs import ShardMerger, ShardResult


class SuiteWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        is_taken = folder.is_file() or any(folder.glob("[!.]*"))
        if is_taken and not (folder / SUITE_FILE).is_file():
            raise InputError(f"{folder} holds something else. Give --out a new folder.")
        self.is_finished = is_taken and hardened.is_finished(folder)

    def problem_file(self, problem_id: str) -> Path:
        return hardened.problem_file(self.folder, problem_id)

    def rounds_file(self, problem_id: str) -> Path:
        return self.folder / hardened.ROUNDS / self.problem_file(problem_id).name

    def save_problem(self, solved: SolvedProblem) -> None:
        path = self.problem_file(solved.id)
        with self._lock, saving(self.folder):  # problems share the files that their tools include
            path.parent.mkdir(exist_ok=True)
            jsonfile.write_json(path, hardened.as_fields(solved, self.folder))

    def save_index(self, settings: Mapping[str, Any], records: Iterable[Record]) -> None:
        records = in_order(records)
        index: dict[str, Any] = {"format_version": hardened.VERSION, "finished": self.is_finished}
        index |= {"settings": settings, **summary(records)}
        with saving(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            jsonfile.write_json(self.folder / SUITE_FILE, index | {"by_problem": records})

    def mark(self, *, finished: bool) -> None:
        """An unfinished folder is refused as a data set."""
        if finished != self.is_finished:
            self.is_finished, path = finished, self.folder / SUITE_FILE
            with saving(self.folder):
                jsonfile.write_json(path, jsonfile.read_values(path)[0] | {"finished": finished})


def _read_shard(part: ShardOutput) -> ShardResult[list[Record]]:
    index = read_versioned(part.path / SUITE_FILE, hardened.VERSION)
    if not hardened.is_finished(part.path):
        raise InputError(f"{part.path} is unfinished. Run that shard to its end.")
    records = [record for record in index["by_problem"] if part.owns(record["id"])]
    ids = [record["id"] for record in records]
    return ShardResult(part, records, ids, [record.get("toolchains", {}) for record in records])


def _join(shards: Sequence[ShardResult[list[Record]]], folder: Path) -> dict[str, Any]:
    writer = SuiteWriter(folder)
    if any(folder.glob("*_journal.jsonl")):
        raise InputError(f"{folder} is a job of its own. Give --out a new folder.")
    records = in_order(record for shard in shards for record in shard.content)
    writer.mark(finished=False)
    writer.save_index(shards[0].part.settings, records)
    for name in (hardened.PROBLEMS, hardened.INCLUDED):
        shutil.rmtree(folder / name, ignore_errors=True)  # an earlier merge's
    (folder / hardened.PROBLEMS).mkdir()
    for shard in shards:
        for problem_id in shard.tasks:
            if (source := hardened.problem_file(shard.part.path, problem_id)).is_file():
                shutil.copyfile(source, writer.problem_file(problem_id))
        if (included := shard.part.path / hardened.INCLUDED).is_dir():
            shutil.copytree(included, folder / hardened.INCLUDED, dirs_exist_ok=True)
    writer.mark(finished=True)
    return summary(records) | {"dataset": str(folder)}


MERGER = ShardMerger(_read_shard, _join)


def summary(records: Sequence[Record]) -> dict[str, Any]:
    """The rates at the top are those on held-out solutions, after hardening."""
    measured = [record for record in records if "held_out" in record]
    groups = {
        name: _change([record[name] for record in measured]) for name in ("held_out", "in_loop")
    }
    return {
        "problems": len(records),
        "hardened": sum(record["status"] == "hardened" for record in records),
        **{name: groups["held_out"]["after"][name] for name in ("tpr", "tnr", "interval")},
        **groups,
        "tests_added": sum(record.get("tests_added", 0) for record in records),
        "checkers_written": sum(record.get("checker_written", False) for record in records),
        "single_reference": [record["id"] for record in records if record.get("quorum") == 1],
        "overturned": {each["id"]: each["overturned"] for each in measured if each["overturned"]},
        **{
            name: {each["id"]: each[name] for each in records if each.get(name)}
            for name in ("failing_accepted", "disputed", "called_to_vote")
        },
        "validators_written": [each["id"] for each in records if each.get("validator_written")],
        "blocked": {each["id"]: why for each in records if (why := _blocked(each))},
        "apart": outcomes.total_apart(record.get("apart", {}) for record in records),
        **{
            status: {each["id"]: each["reason"] for each in records if each["status"] == status}
            for status in ("unchanged", "skipped", "incomplete")
        },
    }


def _blocked(record: Record) -> str:
    """The cause and the mend, if the same command would leave the problem incomplete again."""
    if not record.keys() & {"error", "mend"}:
        return ""
    cause = (record.get("error") or record["reason"]).rstrip(".")
    return f"{cause}. {record.get('mend', 'Mend the problem')}."


def _change(problems: Sequence[Mapping[str, outcomes.Counts]]) -> dict[str, Any]:
    result: dict[str, Any] = {
        when: outcomes.rates([each[when] for each in problems]) for when in ("before", "after")
    }
    result["difference"] = {}
    for name in ("tpr", "tnr"):
        pairs = [(each["before"][name], each["after"][name]) for each in problems]
        if gains := [(new[0] - old[0]) / old[1] for old, new in pairs if old[1]]:
            result["difference"][name] = vars(paired_difference(gains))
    return result
