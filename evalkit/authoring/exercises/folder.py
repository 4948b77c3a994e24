"""The job's folder while it is open: locked, and with the journal that all else is made from."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from evalkit.authoring.exercises.draft import Draft, Stage
from evalkit.errors import InputError
from evalkit.problems.rows import validate
from evalkit.results.journal import Journal

JOURNAL = "journal.jsonl"

_LOCK = ".lock"
_DRAFT = "draft "
# A mistyped model shows only at its first question, so it can be mended until it has had a say.
_FIRST_MATTERS_AFTER = {"authors": Stage.STUBS, "solvers": Stage.LIKE_A_SEED}


@contextmanager
def opened(folder: Path) -> Iterator[Journal]:
    lock = filelock.FileLock(folder / _LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
        if names and JOURNAL not in names:
            raise InputError(f"{folder} holds other files. Give --out a new or empty folder.")
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another run is writing {folder}. Wait for it, or give another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot write in {folder}: {error.strerror}. Give another --out."
        ) from None
    try:
        with Journal(folder / JOURNAL) as journal:
            yield journal
    finally:
        lock.release()


def settle(journal: Journal, folder: Path, settings: Mapping[str, Any]) -> None:
    """Record the settings, or raise InputError if the folder's work was done under others."""
    is_begun = journal.replies or journal.open_batches()
    saved = journal.settings if is_begun and journal.settings else settings
    changed = [name for name in {**saved, **settings} if saved.get(name) != settings.get(name)]
    differences = [
        f"--{name} was {json.dumps(saved.get(name))} and is now {json.dumps(settings.get(name))}"
        for name in changed
        if name not in _FIRST_MATTERS_AFTER
        or any(d.has_passed(_FIRST_MATTERS_AFTER[name]) for d in drafts_in(journal, folder))
    ]
    if differences:
        raise InputError(
            f"{folder} was begun with other settings: {'; '.join(differences)}. "
            "Use those to go on with it, or give another --out."
        )
    journal.save_settings(dict(settings))


def save_draft(journal: Journal, draft: Draft) -> None:
    journal.save_note(f"{_DRAFT}{draft.number}", draft.model_dump(mode="json"))


def has_draft(journal: Journal, number: int) -> bool:
    return f"{_DRAFT}{number}" in journal.notes


def drafts_in(journal: Journal, folder: Path) -> list[Draft]:
    """Those that are finished, in order."""
    notes = ((name, note) for name, note in journal.notes.items() if name.startswith(_DRAFT))
    drafts = (validate(Draft, note, f"{folder / JOURNAL}, {name}") for name, note in notes)
    return sorted(drafts, key=lambda draft: draft.number)
