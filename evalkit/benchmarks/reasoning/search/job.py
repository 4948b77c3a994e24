"""The search, as one ordinary run whose file of tasks grows round by round.

That file and the run's own files are its whole state. So it resumes as any run does, and `show`,
`score` and `grade` read it.
"""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from evalkit import jsonfile
from evalkit.analysis.summary import describe_replies
from evalkit.benchmarks.reasoning.benchmark import Reasoning
from evalkit.benchmarks.reasoning.record import ReasoningTask
from evalkit.benchmarks.reasoning.search.family import FamilySearch, Probe
from evalkit.benchmarks.reasoning.tasks import read_task_files, write_tasks
from evalkit.data.source import DataChoice
from evalkit.errors import InputError
from evalkit.judge.suite import digest_of
from evalkit.models.loaded_model import LoadedModel
from evalkit.models.remote.faults import is_too_long
from evalkit.results.journal import saving
from evalkit.results.manifest import DataInfo
from evalkit.runner.generate import RunPlan, check_model, run
from evalkit.runner.jobs import ResumableJob
from evalkit.runner.store import Store
from evalkit.scenarios import create_benchmark

_log = logging.getLogger(__name__)

_FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class SearchLimits:
    seed: int
    families: Sequence[str]
    tasks_per_family: int
    max_level: int


class LevelSearch:
    def __init__(self, plan: RunPlan, limits: SearchLimits) -> None:
        """The plan says how the model is asked. Its tasks are not used."""
        folder = plan.settings.folder / f"levels_seed{limits.seed}"
        self._task_file = folder / f"{plan.files.stem}_tasks.jsonl"
        self._result_file = folder / f"{plan.files.stem}_levels.json"
        self._settings = replace(
            plan.settings, folder=folder, data=DataChoice(dataset=str(self._task_file))
        )
        self._plan, self._limits = plan, limits
        self._files = replace(plan.files, folder=folder)
        self._tasks: list[ReasoningTask] = []

    def run(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        check_model(self._plan_for([]))
        _log.info("%s", self._plan.target.describe())
        job = ResumableJob.of_run(self._files)
        lock = job.lock.with_suffix(".levels.lock")  # each round takes the run's own
        with replace(job, lock=lock).locked(), closing(LoadedModel()) as model:
            # All saved tasks go first: changed settings are refused, and cut replies redrawn.
            if self._task_file.exists():
                self._tasks = self._saved_tasks()
            wanted, is_interrupted = self._tasks or self._next_round(), False
            while wanted:
                is_interrupted = "interrupted" in run(self._plan_for(wanted), model.open)
                wanted = [] if is_interrupted else self._next_round()
            result = self._result() | ({"interrupted": True} if is_interrupted else {})
            with saving(self._result_file):
                jsonfile.write_json(self._result_file, result)
        return result

    def _saved_tasks(self) -> list[ReasoningTask]:
        tasks = read_task_files([self._task_file])
        for task in (task for task in tasks if not task.level):
            raise InputError(f'{self._task_file}: task "{task.id}" has no level. Remove its line.')
        return tasks

    def _plan_for(self, tasks: list[ReasoningTask]) -> RunPlan:
        benchmark = create_benchmark(Reasoning, self._settings)
        assert isinstance(benchmark, Reasoning)
        # An id holds its task's hash, so more tasks are no change of data.
        name = f"level search, seed {self._limits.seed}"
        benchmark.given_tasks = tasks, DataInfo(name=name, hash=digest_of(name))
        return replace(self._plan, benchmark=benchmark)

    def _store(self) -> Store:
        return Store(self._files, Reasoning.spec, accumulate=True)

    def _families(self, store: Store) -> list[FamilySearch]:
        families = {name: FamilySearch(name) for name in self._limits.families}
        for task in (task for task in self._tasks if task.family in families):
            families[task.family].probes.append(_probe(task, store))
        return list(families.values())

    def _next_round(self) -> list[ReasoningTask]:
        """New tasks, which are saved before they are asked, and those that still lack a reply."""
        limits, families = self._limits, self._families(self._store())
        new = [
            task
            for family in families
            for task in family.next_tasks(limits.seed, limits.tasks_per_family, limits.max_level)
        ]
        if not new:
            return []
        self._tasks = [*self._tasks, *new]
        with saving(self._task_file):
            write_tasks(self._task_file, self._tasks)
        _log.info(
            "searching up to level %d: %d of at most %d tasks",
            max(task.level or 0 for task in new),
            len(new) + sum(len(family.probes) for family in families),
            len(families) * limits.tasks_per_family,
        )
        return new + [p.task for each in families for p in each.probes if p.outcome == "missing"]

    def _result(self) -> dict[str, Any]:
        store, limits = self._store(), self._limits
        families = {family.name: family.result() for family in self._families(store)}
        rows = [row for row in store.graded.values() if row["task_type"] in families]
        usage = describe_replies(rows)
        return {
            "format_version": _FORMAT_VERSION,
            "model": self._plan.target.entry.name,
            "seed": limits.seed,
            "tasks_per_family": limits.tasks_per_family,
            "max_level": limits.max_level,
            "max_tokens": self._plan.target.sampling.max_tokens,
            "families": families,
            **{
                name: sum(family[name] for family in families.values())
                for name in ("tasks", "truncated", "missing")
            },
            "tokens": usage["tokens"],
            "cost": usage["cost"],
            "files": {
                "levels": str(self._result_file),
                "tasks": str(self._task_file),
                "eval_all": str(self._files.eval_all),
            },
        }


def _probe(task: ReasoningTask, store: Store) -> Probe:
    if row := store.graded.get(task.id):
        is_cut = "length" in row.get("finish_list", ())
        return Probe(task, "right" if row["graded_list"][0] else "wrong", is_cut)
    reasons = store.incomplete[task.id].missing.values() if task.id in store.incomplete else ()
    return Probe(task, "too_long" if any(map(is_too_long, reasons)) else "missing")
