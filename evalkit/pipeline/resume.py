"""Going on from what is saved: ours without being asked, LiveCodeBench's on request."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.errors import InputError
from evalkit.pipeline.loop import Sample
from evalkit.pipeline.store import Store
from evalkit.results.graded import read_graded
from evalkit.results.journal import Journal, SavedReply
from evalkit.results.submission import replies_of_row
from evalkit.scenarios.protocol import Grader, Scenario

_log = logging.getLogger(__name__)

_WAY_ON = "Give --tag NAME to start a separate run."


def refuse_mixing(
    store: Store, journal: Journal, scenario: Scenario, settings: Mapping[str, Any]
) -> None:
    """Raise InputError if the files hold replies that were made another way."""
    if not (journal.replies or journal.open_batches() or store.generated):
        return
    previous = store.previous
    saved = journal.settings or (previous.generation if previous else None) or settings
    differences = [
        f"--{name} was {json.dumps(saved.get(name))} and is now {json.dumps(settings.get(name))}"
        for name in {**saved, **settings}
        if saved.get(name) != settings.get(name)
    ]
    if differences:
        raise InputError(
            f"{store.files.generations} has replies made with other settings: "
            f"{'; '.join(differences)}. Use those to go on with it. {_WAY_ON}"
        )
    ids = {key.task for key in journal.replies} | store.generated.keys()
    is_other_data = previous and previous.data.name != scenario.data.name
    if previous and is_other_data and ids and ids.isdisjoint(t.facts.id for t in scenario.tasks):
        raise InputError(
            f"{store.files.generations} has replies for --dataset {previous.data.name}, "
            f"which shares no task with {scenario.data.name}. {_WAY_ON}"
        )


def adopt_replies(store: Store, journal: Journal, samples: Sequence[Sample], asked: bool) -> None:
    """Journal the replies in a generations file that the journal lacks."""
    for files in store.files.spellings():
        is_in_place = files == store.files
        rows = store.generated if is_in_place else store.read(files.generations) if asked else {}
        if rows and not asked and not store.previous and not journal.settings:
            raise InputError(
                f"{files.generations} holds replies that evalkit did not write. "
                f"Give --continue_existing to go on from them. {_WAY_ON}"
            )
        adopted = 0
        for sample in samples:
            row = rows.get(sample.task.facts.id)
            if not row or sample.next_key in journal.replies:
                continue
            place = f'{files.generations}, "{sample.task.facts.id}"'
            replies = replies_of_row(row, None, place)[sample.index : sample.index + 1]
            # LiveCodeBench saves a failed request as an empty reply.
            if replies and replies[0] and (replies[0].text or replies[0].finish):
                journal.save_reply(sample.next_key, replies[0])
                adopted += 1
        if adopted:
            _log.info("took %d replies from %s", adopted, files.generations)


def adopt_verdicts(
    store: Store, journal: Journal, samples: Sequence[Sample], grader: Grader
) -> None:
    """Journal LiveCodeBench's verdicts, each for the very answer that it was reached on."""
    for files in store.files.spellings():
        if not files.eval_all.exists() or files.manifest.exists():
            continue
        if grader.describe()["rules"] != "lcb":
            _log.warning(
                "the verdicts in %s follow LiveCodeBench's rules, so its replies are graded "
                "again. Give --rules lcb to keep them.",
                files.eval_all,
            )
            continue
        tasks = {task.facts.id: task for task in read_graded(files.eval_all).tasks}
        for sample in samples:
            task, key = tasks.get(sample.task.facts.id), sample.next_key
            if task and sample.index < len(task.passed) and key in journal.replies:
                of = grader.key(sample.task, task.answers[sample.index] or "")
                if (key, of) not in journal.verdicts:
                    journal.save_verdict(key, of, task.grades[sample.index])


def adopt_lcb_cache(
    folder: Path, store: Store, journal: Journal, samples: Sequence[Sample]
) -> None:
    """Its cache maps its own prompts to replies, so a task is known by the statement inside."""
    by_task: dict[str, list[Sample]] = {}
    for sample in samples:
        by_task.setdefault(sample.task.facts.id, []).append(sample)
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
            statement = task.facts.id == task.facts.question_id and task.row.get("question_content")
            forms = (statement, json.dumps(statement)[1:-1]) if statement else ()
            found = [texts for prompt, texts in cached.items() if any(f in prompt for f in forms)]
            if len(found) == 1 and isinstance(found[0], list) and len(found[0]) == len(group):
                for sample, text in zip(group, found[0], strict=True):
                    if text and isinstance(text, str) and sample.next_key not in journal.replies:
                        journal.save_reply(sample.next_key, SavedReply(text=text))
