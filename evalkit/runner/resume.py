"""Resuming from saved files: evalkit's own always, and LiveCodeBench's on request."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.benchmark import BenchmarkSpec, Turn
from evalkit.errors import InputError
from evalkit.judge.suite import digest_of
from evalkit.results.graded import read_graded
from evalkit.results.journal import Journal, Key, SavedReply, saving
from evalkit.results.manifest import Grading
from evalkit.results.paths import EARLIER, RunFiles
from evalkit.results.submission import samples_of_row
from evalkit.runner.jobs import ResumableJob
from evalkit.runner.loaded import LoadedBenchmark
from evalkit.runner.loop import SampleState
from evalkit.runner.store import Store
from evalkit.runner.tasks import restated, warn_if_restated

_log = logging.getLogger(__name__)

_START_ANOTHER = "Give --tag NAME to start a separate run."


def open_store(files: RunFiles, spec: BenchmarkSpec, journal: Journal, accumulate: bool) -> Store:
    """A file that was cut short is set aside, if there is a journal to write it again from."""
    try:
        return Store(files, spec, accumulate)
    except InputError:
        if not (accumulate and journal.settings and journal.replies):
            raise
    if journal.is_dry:
        return Store(files, spec, accumulate=False)
    for path in filter(Path.exists, (files.manifest, files.generations, files.eval_all)):
        try:
            jsonfile.read_values(path)
        except InputError as error:
            _log.warning(
                "%s. It is moved to %s, and the selected tasks are written again from the journal.",
                error,
                _set_aside(path),
            )
    return Store(files, spec, accumulate=True)


def _set_aside(path: Path) -> Path:
    with saving(path.parent / EARLIER):
        kept = path.parent / EARLIER / f"{path.name}.damaged-{digest_of(path.read_bytes())[:8]}"
        kept.parent.mkdir(exist_ok=True)
        return path.replace(kept)


def keep_prompts(store: Store, journal: Journal, benchmark: LoadedBenchmark) -> None:
    """A run that has begun goes on with the bundled prompts that it began with."""
    saved = benchmark.context.saved_settings = _saved_settings(store, journal)
    if digest := saved.get("prompts"):
        benchmark.context.templates.restore(digest)


def _saved_settings(store: Store, journal: Journal) -> Mapping[str, Any]:
    """Empty until something has been asked."""
    if not (journal.has_begun or store.generated):
        return {}
    return journal.settings or (store.previous.generation if store.previous else {})


def refuse_mixing(
    store: Store,
    journal: Journal,
    benchmark: LoadedBenchmark,
    settings: Mapping[str, Any],
    redraws: bool,
) -> None:
    """Raise InputError if the files hold replies that were made another way."""
    if not (journal.has_begun or store.generated):
        return
    previous = store.previous
    job = ResumableJob.of_run(store.files)
    saved = _saved_settings(store, journal)
    job.refuse_changed_settings(saved, settings, may_change={"max_tokens"})
    try:
        job.refuse_changed_settings({} if redraws and journal.settings else saved, settings)
    except InputError as error:
        mend = (
            "With a larger cap, --redraw_truncated asks again for only the replies that were cut."
        )
        raise InputError(f"{error} {mend}") from None
    if previous and (changed := restated(benchmark.tasks, store.generated)):
        raise InputError(
            f'{store.files.generations} has replies to another problem "{changed[0]}" than the '
            f"one in {benchmark.data.name}. {_START_ANOTHER}"
        )
    ids = {key.task for key in journal.replies} | store.generated.keys()
    is_other_data = previous and previous.data.name != benchmark.data.name
    if (
        previous
        and is_other_data
        and ids
        and ids.isdisjoint(t.metadata.id for t in benchmark.tasks)
    ):
        raise InputError(
            f"{store.files.generations} has replies for --dataset {previous.data.name}, "
            f"which shares no task with {benchmark.data.name}. {_START_ANOTHER}"
        )


def adopt_replies(
    store: Store, journal: Journal, samples: Sequence[SampleState], asked: bool
) -> None:
    """Journal the replies in the folder's files that the journal lacks. Ours need no asking."""
    for files in store.files.spellings():
        path = files.generations if files.generations.exists() else files.eval_all
        rows = store.generated if path == store.files.generations else store.read(path)
        is_in_place = files == store.files
        is_ours = is_in_place and bool(store.previous or journal.settings)
        advice = f"Give --continue_existing to go on from them. {_START_ANOTHER}"
        if rows and is_in_place and not (asked or is_ours):
            raise InputError(f"{path} holds replies that evalkit did not write. {advice}")
        found = dict(_unsaved(path, rows, journal, samples))
        if found and not (asked or is_ours):
            _log.warning("%s has %d of the replies to be asked for. %s", path, len(found), advice)
        elif found:
            _log.info("taking %d replies from %s", len(found), path)
            firsts = [sample.task for sample in samples if not sample.index]
            warn_if_restated(restated(firsts, rows), path)
            for key, reply in found.items():
                journal.save_reply(key, reply)


def _unsaved(
    path: Path, rows: Mapping[str, Any], journal: Journal, samples: Sequence[SampleState]
) -> Iterator[tuple[Key, SavedReply]]:
    for sample in samples:
        key = sample.next_key
        if key.task in rows and key not in journal.replies and key not in journal.withdrawn:
            saved = samples_of_row(rows[key.task], None, f'{path}, "{key.task}"')
            for replies in saved.get(key.variant, [])[sample.index : sample.index + 1]:
                # LiveCodeBench saves a failed request as an empty reply.
                if any(reply.text or reply.finish or reply.tool_use for reply in replies):
                    yield from ((key._replace(turn=n), reply) for n, reply in enumerate(replies))


def borrow_verdicts(
    store: Store,
    journal: Journal,
    samples: Sequence[SampleState],
    benchmark: LoadedBenchmark,
    grading: Grading,
) -> None:
    """Use LiveCodeBench's verdicts, each for the answer it was reached on. Note it in `grading`.

    They are not our judge's, so they stay out of the journal's file and hold for this run alone.
    """
    known = len(journal.verdicts)
    for files in store.files.spellings():
        if not files.eval_all.exists() or files.manifest.exists():
            continue
        if benchmark.context.rules != "lcb":
            _log.warning(
                "the verdicts in %s follow LiveCodeBench's rules, so its replies are graded "
                "again. Give --rules lcb to keep them.",
                files.eval_all,
            )
            continue
        tasks = {task.metadata.id: task for task in read_graded(files.eval_all).tasks}
        for sample in samples:
            task, key = tasks.get(sample.task.metadata.id), sample.next_key
            if task and sample.index < len(task.passed) and key in journal.replies:
                turn = Turn(journal.replies[key], task.answers[sample.index] or "")
                of = benchmark.job(sample.task, sample.index, [turn]).key
                journal.verdicts.setdefault((key, of), task.grades[sample.index])
    if count := len(journal.verdicts) - known:
        _log.info("keeping %d of LiveCodeBench's own verdicts", count)
        grading.settings["judge"] = "in part LiveCodeBench's"


def adopt_lcb_cache(
    folder: Path, store: Store, journal: Journal, samples: Sequence[SampleState]
) -> None:
    """Its cache maps its own prompts to replies, so a task is known by the statement inside."""
    by_task: dict[str, list[SampleState]] = {}
    for sample in samples:
        by_task.setdefault(sample.task.metadata.id, []).append(sample)
    for files in store.files.spellings():
        path = folder / files.generations.name
        if not path.exists():
            continue
        cached = jsonfile.read_values(path)[0]
        if not isinstance(cached, dict):
            raise InputError(f"{path} is not a cache of LiveCodeBench's. Move it away.")
        _log.warning("%s does not say how its replies were made: they are taken on trust", path)
        for group in by_task.values():
            task = group[0].task
            # Several tasks of one problem share its statement, and cannot be told apart by it.
            statement = task.metadata.id == task.metadata.question_id and task.row.get(
                "question_content"
            )
            forms = (statement, json.dumps(statement)[1:-1]) if statement else ()
            found = [texts for prompt, texts in cached.items() if any(f in prompt for f in forms)]
            if len(found) == 1 and isinstance(found[0], list) and len(found[0]) == len(group):
                for sample, text in zip(group, found[0], strict=True):
                    if text and isinstance(text, str) and sample.next_key not in journal.replies:
                        journal.save_reply(sample.next_key, SavedReply(text=text))
