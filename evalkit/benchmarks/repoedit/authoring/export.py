"""The files that finished drafts become: exercises, records, dialogues and a review sheet."""

import json
import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.benchmarks.repoedit.authoring import similarity
from evalkit.benchmarks.repoedit.authoring.draft import ExerciseDraft, Stage, drafts_in
from evalkit.benchmarks.repoedit.authoring.provenance import Provenance
from evalkit.benchmarks.repoedit.authoring.repositories import pins_in
from evalkit.benchmarks.repoedit.exercises import CONFIG, Exercise
from evalkit.benchmarks.repoedit.testing.project import Files
from evalkit.cli import terminal
from evalkit.cli.formats import as_csv
from evalkit.judge.suite import digest_of
from evalkit.results.journal import Journal, saving

_log = logging.getLogger(__name__)

VERSION = 1
_LONGEST_CELL = 30_000  # Excel's limit is 32,767 characters


def export(journal: Journal, folder: Path, missing: Mapping[int, str]) -> dict[str, Any]:
    """Write the files, and return the summary. `missing` has reasons, by the draft's number."""
    assert journal.settings
    drafts = drafts_in(journal)
    _drop_repeats(drafts, folder, journal.settings["max_similarity"])
    kept = [draft for draft in drafts if not draft.dropped_at]
    summary = _summary(drafts, missing, journal)
    with saving(folder):
        for draft in kept:
            _write_exercise(draft, folder)
        _write_lines(folder / "records.jsonl", map(_record, drafts))
        _write_lines(folder / "dialogues.jsonl", chain.from_iterable(map(_dialogues, kept)))
        jsonfile.write_json(folder / "summary.json", summary | {"settings": journal.settings})
        sheet = _write_sheet(kept, journal, folder)
    return summary | {"folder": str(folder), "review_sheet": sheet and str(sheet)}


def _folder_of(exercise: Exercise) -> str:
    """LiveRepoReflection's layout, in which names may repeat."""
    return f"{exercise.language}/exercises/practice/unit_test_{exercise.group}/{exercise.name}"


def _drop_repeats(drafts: Sequence[ExerciseDraft], folder: Path, most: float) -> None:
    """Of two that are alike, one that is written already stays, and otherwise the first."""
    sound = [(d, d.exercise) for d in drafts if d.exercise and not d.dropped_at]
    written = {d.number for d, exercise in sound if (folder / _folder_of(exercise)).exists()}
    index = similarity.SimilarityIndex()
    for draft, exercise in sorted(sound, key=lambda each: each[0].number not in written):
        parts = (
            similarity.of_statement(exercise.instructions),
            similarity.of_code(exercise.reference),
        )
        match = index.nearest(*parts)
        if match.similarity > most and draft.number not in written:
            draft.dropped_at = Stage.REPEATED
            draft.reason = f"it has a similarity of {match.similarity} to {match.id}"
        else:
            index.add(exercise.id, *parts)


def _write_exercise(draft: ExerciseDraft, folder: Path) -> None:
    """It appears whole or not at all, and is then left alone: a reviewer may have mended it."""
    assert draft.exercise
    if (place := folder / _folder_of(draft.exercise)).exists():
        return
    unfinished = folder / ".unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    for path, text in _contents(draft.exercise, draft.seeds).items():
        (unfinished / path).parent.mkdir(parents=True, exist_ok=True)
        jsonfile.write_atomically(unfinished / path, [text.encode()])
    place.parent.mkdir(parents=True, exist_ok=True)
    unfinished.rename(place)


def _contents(exercise: Exercise, seeds: Sequence[Provenance]) -> Files:
    config: dict[str, Any] = {"source": "Model-written with evalkit", "files": _roles(exercise)}
    if seeds:
        config["seeds"] = [seed.model_dump() for seed in seeds]
    return {
        CONFIG: json.dumps(config, indent=2) + "\n",
        ".docs/instructions.md": exercise.instructions + "\n",
        **exercise.stubs,
        **exercise.tests,
        **exercise.support,
        **{f".meta/{path}": text for path, text in exercise.reference.items()},
    }


def _roles(exercise: Exercise) -> dict[str, list[str]]:
    examples = [f".meta/{path}" for path in exercise.reference]
    return {"solution": list(exercise.stubs), "test": list(exercise.tests), "example": examples}


def _record(draft: ExerciseDraft) -> dict[str, Any]:
    record = draft.model_dump(mode="json", exclude={"exercise", "repairs"})
    record["nearest_seed"] = draft.nearest_seed._asdict()
    if exercise := draft.exercise:
        record |= {
            "id": exercise.id,
            "folder": None if draft.dropped_at else _folder_of(exercise),
            "config": _roles(exercise),
            "contents": _contents(exercise, draft.seeds),
        }
    return record


def _dialogues(draft: ExerciseDraft) -> list[dict[str, Any]]:
    assert draft.exercise
    rows = [{"kind": "authoring", "messages": [vars(message) for message in draft.dialogue]}]
    rows += [{"kind": "repair", **repair.model_dump(mode="json")} for repair in draft.repairs]
    about = {"id": draft.exercise.id, "language": draft.language}
    return [{**about, **row, "seeds": [seed.model_dump() for seed in draft.seeds]} for row in rows]


def _write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    lines = (json.dumps({"format_version": VERSION, **row}).encode() + b"\n" for row in rows)
    jsonfile.write_atomically(path, lines)


def _summary(
    drafts: Sequence[ExerciseDraft], missing: Mapping[int, str], journal: Journal
) -> dict[str, Any]:
    assert journal.settings
    stages = Counter(draft.dropped_at for draft in drafts)
    kept = Counter(draft.language for draft in drafts if not draft.dropped_at)
    dropped: dict[str, int | None] = {stage.value: stages[stage] for stage in Stage}
    if not journal.settings["solvers"]:
        dropped[Stage.TOO_EASY] = None
    usage = [reply.usage for reply in journal.replies.values()]
    costs = [each.cost for each in usage if each.cost is not None]
    scores = [
        d.checks.mutants for d in drafts if d.checks and d.checks.mutants and not d.dropped_at
    ]
    killed = sum(score.killed for score in scores)
    compiled = killed + sum(len(score.survivors) for score in scores)
    return {
        "format_version": VERSION,
        "drafts": len(drafts) + len(missing),
        "kept": kept.total(),
        "missing": len(missing),
        "dropped": dropped,
        "kept_by_language": {name: kept[name] for name in journal.settings["languages"]},
        "mutants": {
            "compiled": compiled,
            "killed": killed,
            "strength": round(killed / compiled, 3) if compiled else None,
        },
        "repositories": [pin.model_dump() for pins in pins_in(journal).values() for pin in pins],
        "missing_reasons": {str(number): missing[number] for number in sorted(missing)},
        "tokens": {
            "input": sum(each.input_tokens for each in usage),
            "output": sum(each.output_tokens for each in usage),
        },
        "cost": round(sum(costs), 6) if costs and len(costs) == len(usage) else None,
    }


def _write_sheet(kept: Sequence[ExerciseDraft], journal: Journal, folder: Path) -> Path | None:
    """A sheet that someone has written in is left alone, and the new one takes the next name."""
    if not kept:
        return None
    # Excel reads a CSV file as UTF-8 only if it has a byte order mark.
    data = (as_csv([_sheet_row(draft) for draft in kept]) + "\n").encode("utf-8-sig")
    names = (f"review-{number}.csv" if number > 1 else "review.csv" for number in count(1))
    for path in (folder / name for name in names):
        if not path.exists() or journal.note(_sheet_note(path.read_bytes())):
            break
        _log.info("%s has been edited, and is left as it is", path)
    if not journal.note(_sheet_note(data)):
        journal.save_note(_sheet_note(data), True)
    jsonfile.write_atomically(path, [data])
    return path


def _sheet_note(sheet: bytes) -> str:
    return f"sheet {digest_of(sheet)}"


def _sheet_row(draft: ExerciseDraft) -> dict[str, Any]:
    exercise, checks = draft.exercise, draft.checks
    assert exercise and checks
    score = checks.mutants
    return {
        "id": exercise.id,
        "keep": "",
        "notes": "",
        "folder": _folder_of(exercise),
        "tests": len(checks.passed),
        "solutions": checks.solutions,
        "solutions_passing": checks.solutions_passing,
        "confirmed": "yes" if checks.confirmed else "no",
        "solvers": len(draft.solved_on),
        "solved_by": ", ".join(model for model, attempt in draft.solved_on.items() if attempt),
        "nearest_seed": terminal.as_text(draft.nearest_seed.id),
        "similarity": draft.nearest_seed.similarity,
        "statement": terminal.as_text(exercise.instructions)[:_LONGEST_CELL],
        "test_sets_joined": checks.test_sets_joined,
        "strength": score.strength if score else None,
        "survivors": _cell(score.survivors if score else ()),
        "functions_unchecked": _cell(checks.functions_unchecked or ()),
        "seeds": _cell(seed.describe() for seed in draft.seeds),
    }


def _cell(lines: Iterable[str]) -> str:
    return terminal.as_text("\n".join(lines))[:_LONGEST_CELL]
