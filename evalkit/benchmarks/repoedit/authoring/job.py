"""The `tasks generate --scenario repoedit` job, and the joining of its shards."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from evalkit.benchmarks.repoedit.authoring.context import RETRYABLE, GenerationContext
from evalkit.benchmarks.repoedit.authoring.draft import Stage, drafts_in, has_draft, save_draft
from evalkit.benchmarks.repoedit.authoring.export import export
from evalkit.benchmarks.repoedit.authoring.plan import AuthoringPlan
from evalkit.benchmarks.repoedit.authoring.repositories import Pins, pins_in, save_pins
from evalkit.benchmarks.repoedit.authoring.stages import DraftPipeline
from evalkit.benchmarks.repoedit.authoring.writing import try_templates
from evalkit.benchmarks.repoedit.testing.service import ProjectJudge
from evalkit.errors import InputError
from evalkit.journaled_model import JournaledModel
from evalkit.judge.service import JudgeService, for_benchmark
from evalkit.progress import Progress
from evalkit.results.journal import Journal
from evalkit.results.shards import ShardOutput, leave_note
from evalkit.runner.jobs import ResumableJob, ShardMerger, ShardResult

_log = logging.getLogger(__name__)

# Enough to keep a server busy, and few enough that a job cut short has finished some exercises.
_AT_ONCE = 128
_NAME = "tasks generate repoedit"
# A mistyped model is noticed only when it is first asked, so it can be changed until a draft has
# passed the stage that uses it.
_FIXED_AFTER = {"authors": Stage.STUBS, "solvers": Stage.LIKE_A_SEED}
_JOURNAL = "journal.jsonl"


def make_exercises(plan: AuthoringPlan, folder: Path) -> dict[str, Any]:
    plan.identity()  # refuses bad settings before the folder is made
    job = job_in(folder)
    with job.opened() as journal:
        plan.restore_prompts(journal.begun_with)
        settings = plan.identity()
        save_settings(job, journal, settings | {"shard": str(plan.shard)})
        save_pins(journal, plan.pins)
        try:
            missing = _make_drafts(plan, journal)
        except (InputError, KeyboardInterrupt):  # as when the credit runs out
            if len(rest := _unfinished(plan.numbers, journal)) < len(plan.numbers):
                export(journal, folder, dict.fromkeys(rest, "the job was stopped"))
            raise
        result = export(journal, folder, missing)
        leave_note(folder, plan.shard, _NAME, settings | {"count": plan.options.count})
    return result


def job_in(folder: Path) -> ResumableJob:
    names = {path.name for path in folder.glob("[!.]*")}
    if names and _JOURNAL not in names:
        raise InputError(f"{folder} holds other files. Give --out a new or empty folder.")
    return ResumableJob(output=folder, lock=folder / ".lock", journal=folder / _JOURNAL)


def saved_pins(folder: Path) -> Pins:
    """The commits that a job in this folder has begun with."""
    journal = Journal(folder / _JOURNAL, dry=True)
    return pins_in(journal) if journal.has_begun else {}


def save_settings(job: ResumableJob, journal: Journal, settings: dict[str, Any]) -> None:
    """Raises InputError if the journal's work was done under other settings."""
    saved = journal.begun_with
    may_change = [
        name
        for name, stage in _FIXED_AFTER.items()
        if saved.get(name) != settings.get(name)
        and not any(draft.has_passed(stage) for draft in drafts_in(journal))
    ]
    job.refuse_changed_settings(saved, settings, may_change)
    journal.save_settings(settings)


def _unfinished(numbers: Iterable[int], journal: Journal) -> list[int]:
    return [number for number in numbers if not has_draft(journal, number)]


def _make_drafts(plan: AuthoringPlan, journal: Journal) -> dict[int, str]:
    """Finish each draft that the journal lacks. Returns why any is still missing, by number."""
    if not (numbers := _unfinished(plan.numbers, journal)):
        return {}
    for number in range(1, len(plan.options.languages) + 1):
        try_templates(plan.templates, *plan.draw(number))
    with ExitStack() as stack:
        models = {}
        for role, target in plan.targets.items():
            _log.info("%s: %s", role.partition(" ")[0], target.describe())
            models[role] = stack.enter_context(closing(JournaledModel(target, journal)))
        settings = for_benchmark(plan.judge, Path(__file__).parents[1])
        judge = stack.enter_context(closing(JudgeService(settings, self_test=False)))
        for language in sorted({plan.draw(number)[0] for number in numbers}):
            try:
                ProjectJudge(judge).toolchain(language)
            except InputError as error:
                raise InputError(f"{error}. Or leave {language} out of --languages.") from None
        context = GenerationContext(journal, judge, plan.options.timeout, models)
        pipeline = DraftPipeline(plan, context)
        # A batch can take a day whatever its size, so there each step is asked for all at once.
        width = len(numbers) if plan.writing.transport.batch else _AT_ONCE
        return asyncio.run(_make_all(pipeline, numbers, width, journal))


async def _make_all(
    pipeline: DraftPipeline, numbers: Sequence[int], width: int, journal: Journal
) -> dict[int, str]:
    missing: dict[int, str] = {}
    waiting = iter(numbers)

    async def make_in_turn() -> None:
        for number in waiting:
            try:
                save_draft(journal, await pipeline.make(number))
            except RETRYABLE as error:
                missing[number] = str(error)
            progress.update()

    with Progress("drafting", len(numbers), "drafts") as progress:
        await asyncio.gather(*(make_in_turn() for _ in range(width)))
    return missing


def _read_shard(part: ShardOutput) -> ShardResult[Path]:
    """Journals are large, so each is read only while it is joined."""
    if not (path := part.path / _JOURNAL).is_file():
        raise InputError(f"{part.path} has no {_JOURNAL}. Copy the shard's whole folder.")
    return ShardResult(part, path)


def _join(shards: Sequence[ShardResult[Path]], folder: Path) -> dict[str, Any]:
    """Fill the journal as one whole job would have, and export that."""
    settings = dict(shards[0].part.settings)
    numbers = range(1, settings.pop("count") + 1)
    job = job_in(folder)
    with job.opened() as journal:
        save_settings(job, journal, settings | {"shard": "1/1"})
        missing: dict[int, str] = {}
        for shard in shards:
            part, other = shard.part, Journal(shard.content, dry=True)
            if other.settings != settings | {"shard": str(part.shard)}:
                raise InputError(
                    f"{part.path} was begun again with other settings. Run it to its end."
                )
            if any(journal.replies.get(key, each) != each for key, each in other.replies.items()):
                raise InputError(
                    f"{folder} holds other drafts than {part.path}. Give another --out."
                )
            other.settings = journal.settings
            journal.absorb(other)
            for name, note in other.notes.items():
                if name not in journal.notes:
                    journal.save_note(name, note)
            lacking = _unfinished(part.shard.of(numbers), journal)
            missing |= dict.fromkeys(lacking, f"shard {part.shard} has not finished it")
        return export(journal, folder, missing)


MERGER = ShardMerger(_read_shard, _join)
