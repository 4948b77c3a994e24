"""Where the tasks come from: a file, the starter set, a seed or a day."""

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from evalkit.benchmarks.reasoning.options import ReasoningOptions, today
from evalkit.benchmarks.reasoning.record import ReasoningTask
from evalkit.data.source import STARTER, DataChoice, locate
from evalkit.judge.suite import digest_of
from evalkit.results.manifest import DataInfo, read_manifest
from evalkit.results.paths import RunFiles

_log = logging.getLogger(__name__)

GENERATING = ("day", "count", "sources", "families", "level")  # the flags, besides --seed
_STARTER_SEED, _STARTER_COUNT = 0, 24


def load(choice: DataChoice, options: ReasoningOptions) -> tuple[list[ReasoningTask], DataInfo]:
    from evalkit.benchmarks.reasoning.tasks import generate, read_task_files

    revision = None
    if choice.dataset == STARTER:
        name, records = STARTER, generate(_STARTER_SEED, _STARTER_COUNT)
    elif choice.dataset:
        source = locate(choice, ())
        name, revision, records = source.name, source.revision, read_task_files(source.files)
    else:
        seed, name = _seed(options)
        records = generate(
            seed,
            options.count,
            sources=options.sources,
            families=options.families,
            level=options.level,
        )
        name += f", level {options.level}" * bool(options.level)
    content = digest_of(*(record.model_dump_json() for record in records))
    return records, DataInfo(name=name, revision=revision, hash=content)


def _seed(options: ReasoningOptions) -> tuple[int, str]:
    from evalkit.benchmarks.reasoning.tasks import daily_seed

    if options.seed is None:
        day = options.day or today()
        return daily_seed(day), f"day {day}"
    if options.day:
        return daily_seed(options.day, options.seed), f"seed {options.seed}, day {options.day}"
    return options.seed, f"seed {options.seed}"


def identity(choice: DataChoice, options: ReasoningOptions) -> dict[str, Any]:
    """What `grade` needs to generate the same tasks again."""
    flags = {"seed", *GENERATING} - (set() if options.level else {"level"})  # as older runs have it
    return {} if choice.dataset else options.model_dump(mode="json", include=flags)


def suffix(choice: DataChoice, options: ReasoningOptions) -> str:
    seed = f"_seed{options.seed}" * (options.seed is not None and not choice.dataset)
    day = f"_{options.day}" * bool(options.day)
    level = f"_level{options.level}" * bool(options.level)
    native = "_native" * (options.tool_calling == "native")
    return seed + day + level + native + "_profile" * any(options.forms.values())


def day_to_run(folders: Sequence[Path], ending: str) -> date:
    """Today, unless a daily run whose name has this ending was left unfinished in the folders."""
    day = max(_unfinished(folders, ending), default=today())
    if day != today():
        _log.warning("going on with the unfinished run of %s. --day today starts a new one.", day)
    return day


def _unfinished(folders: Sequence[Path], ending: str) -> Iterator[date]:
    name = re.compile(rf"(reasoning_\d+_[\d.]+_(\d{{4}}-\d\d-\d\d){ending}(?:_shard.*)?)_journal")
    for journal in (path for folder in folders for path in folder.glob("*_journal.jsonl")):
        if found := name.fullmatch(journal.stem):
            path = RunFiles(journal.parent, found[1]).manifest
            manifest = read_manifest(path)
            # A run that was killed has written to its journal since it last wrote a manifest.
            if not manifest or manifest.missing or path.stat().st_mtime < journal.stat().st_mtime:
                yield date.fromisoformat(found[2])
