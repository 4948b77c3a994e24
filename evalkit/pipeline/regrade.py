"""The `grade` job: the loop, with a file in the model's place."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.errors import InputError, suggestion
from evalkit.pipeline.loop import Sample
from evalkit.pipeline.session import Session
from evalkit.pipeline.store import Store, locked
from evalkit.problems import releases
from evalkit.problems.selection import Selection
from evalkit.results.journal import Journal, SavedReply
from evalkit.results.manifest import Grading, Manifest, read_manifest
from evalkit.results.paths import RunFiles
from evalkit.results.submission import Entry, read_submission
from evalkit.scenarios.protocol import Scenario, ScenarioSettings, Task, Turn
from evalkit.scenarios.tasks import gradable

_log = logging.getLogger(__name__)

_MOST_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class GradePlan:
    scenario: type[Scenario]
    settings: ScenarioSettings
    selection: Selection
    file: Path
    folder: Path  # for the results
    extract: bool = False

    @property
    def name(self) -> str:
        return self.file.name.removesuffix(".gz").removesuffix(".jsonl").removesuffix(".json")


def grade(plan: GradePlan) -> dict[str, Any]:
    with jsonfile.reading(plan.file):
        plan.file.stat()  # before any download
    origin = _origin(plan)
    is_base = origin and origin.generation.get("prompt_style") == "base"
    scenario = plan.scenario(replace(plan.settings, style="base" if is_base else "chat"))
    traits = scenario.traits
    selected = plan.selection.apply(scenario.tasks, scenario.data.name)
    order = [task.facts.id for task in selected]
    rules, extraction = plan.settings.judge.rules, origin.extraction if origin else None
    extracts = plan.extract or extraction not in (None, rules)
    entries = read_submission(plan.file, traits.id_fields, traits.answer_field, extracts, order)
    for gap in origin.missing if origin else ():  # an incomplete run must not pass for a whole one
        entries.setdefault(gap.facts.id, Entry(str(plan.file), [None] * gap.samples, {}))
    tasks = _covered(plan, scenario, entries)
    samples = [
        Sample(task, index, fault=None if reply else "the file has no reply for it")
        for task in tasks
        for index, reply in enumerate(entries[task.facts.id].replies or [None])
    ]
    columns = {
        name: {key: value for key, value in entry.row.items() if key == "original_code_list"}
        for name, entry in entries.items()
    }

    def ask(task: Task[Any], sample: int, turns: Sequence[Turn]) -> SavedReply | None:
        return None if turns else entries[task.facts.id].replies[sample]

    files = RunFiles(plan.folder, f"{plan.name}_{traits.name}_output")
    made_by = (
        origin.model_dump(include={"model", "cutoff", "endpoint", "generation"}) if origin else {}
    )
    with (
        locked(files),
        Journal(files.journal) as journal,
        closing(scenario.open_grader()) as grader,
    ):
        session = Session(
            scenario=scenario,
            store=Store(files, traits, accumulate=False),
            journal=journal,
            grader=grader,
            reuse_verdicts=plan.settings.judge.verdict_cache,
            manifest=Manifest(
                scenario=traits.name,
                extraction=rules if extracts else extraction,
                data=scenario.data,
                grading=Grading(
                    settings=grader.describe(), data=scenario.data, source=str(plan.file)
                ),
                **made_by,
            ),
        )
        return session.run(samples, columns, ask) | {"ignored": len(entries) - len(tasks)}


def _origin(plan: GradePlan) -> Manifest | None:
    """The manifest of the run that wrote the file, which says how it has to be graded."""
    origin = read_manifest(RunFiles(plan.file.parent, plan.name.removesuffix("_eval_all")).manifest)
    if origin:
        language = origin.generation.get("language", plan.settings.judge.language)
        if origin.scenario != plan.scenario.traits.name:
            raise InputError(
                f"{plan.file} is from another scenario: give --scenario {origin.scenario}"
            )
        if language != plan.settings.judge.language:
            raise InputError(f"{plan.file} is in another language: give --language {language}")
    return origin


def _covered(plan: GradePlan, scenario: Scenario, entries: dict[str, Entry]) -> list[Task[Any]]:
    """The selected tasks that the file has an entry for. The user is told of all the rest."""
    source, selection = scenario.data.name, plan.selection
    ids = {task.facts.id for task in scenario.tasks}
    admitted = [task for task in scenario.tasks if selection.admits(task.facts)]
    tasks = [task for task in admitted if task.facts.id in entries]
    real = releases.question_ids(releases.LATEST)
    unknown = [name for name in entries if name not in ids and name not in real]
    named = [
        f'{entries[name].place}: no problem "{name}" in {source}.'
        + suggestion(name, ids - entries.keys() or ids)
        for name in (unknown or ([] if tasks else list(entries.keys() - ids)))[:_MOST_NAMED]
    ]
    if not tasks:
        raise InputError(" ".join([f"{plan.file} has no entry for any selected task.", *named[:1]]))
    for message in named:
        _log.warning("%s", message)
    if len(tasks) < len(admitted) and not selection.limit:
        _log.warning("the file covers %d of the %d selected tasks", len(tasks), len(admitted))
    tasks = tasks[: selection.limit]
    if ignored := len(entries) - len(tasks):
        _log.warning("%d entries are for problems outside the selection, and not graded", ignored)
    return gradable(tasks)
