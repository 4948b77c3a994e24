"""The `tasks generate` job for reasoning: a file of tasks, whole or in shards."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from pydantic import Field

from evalkit import jsonfile
from evalkit.benchmarks.reasoning.sources.fresh import FreshSettings, fetch_tasks
from evalkit.benchmarks.reasoning.tasks import (
    DAILY_COUNT,
    SOURCES,
    ReasoningTask,
    daily_seed,
    generate,
)
from evalkit.benchmarks.reasoning.tasks.files import line_of
from evalkit.data.selection import Shard
from evalkit.errors import InputError
from evalkit.results.shards import ShardOutput, leave_note
from evalkit.runner.jobs import ShardMerger, ShardResult

_log = logging.getLogger(__name__)

_JOB = "tasks generate reasoning"
_HASH = "the hash of all the tasks"


class GenerationPlan(FreshSettings):
    """What to make. `seed` and `count` are general flags."""

    seed: int | None = None
    count: int | None = None
    day: date | None = Field(default=None, description="without --seed, this day's set (today's)")
    sources: tuple[str, ...] = Field(
        default=(), description=f"of {', '.join(SOURCES)}; with --level, synthetic_language (all)"
    )
    families: tuple[str, ...] = Field(default=(), description="such as algebra,syllogism (all)")
    level: int | None = Field(default=None, ge=1, description="harder tasks, from 1 with no limit")
    overwrite: bool = Field(default=False, description="replace a file that has other tasks")


def make_tasks(plan: GenerationPlan, out: Path, shard: Shard) -> dict[str, Any]:
    """Every shard makes the whole set and keeps its part, since no task may come twice in it."""
    if plan.day and plan.seed is not None:
        raise InputError("--day chooses the seed, so it does not go with --seed")
    _check_name(out)
    day = None if plan.seed is not None else plan.day or datetime.now(UTC).date()
    seed = daily_seed(day) if day else plan.seed or 0
    tasks = _tasks(plan, seed, day)
    lines = list(map(line_of, tasks))
    path = out.with_stem(out.stem + shard.suffix)
    _save(path, b"".join(shard.of(lines)), plan.overwrite, "--overwrite, or another --out")
    settings = plan.model_dump(mode="json", include={"count", "sources", "families"})
    settings |= {"level": plan.level} if plan.level else {}
    leave_note(path, shard, _JOB, {"seed": seed, **settings, _HASH: _hash(b"".join(lines))})
    return _summary(path, seed, [task.family for task in shard.of(tasks)])


def _read(part: ShardOutput) -> ShardResult[list[bytes]]:
    return ShardResult(part, b"".join(jsonfile.chunks(part.path)).splitlines(keepends=True))


def _join(shards: Sequence[ShardResult[list[bytes]]], path: Path) -> dict[str, Any]:
    first = shards[0].part
    lines = [line for line in chain(*zip_longest(*(each.content for each in shards))) if line]
    if _hash(content := b"".join(lines)) != first.settings.get(_HASH):
        raise InputError(
            f"the shards of {first.whole} are not as they were written. Generate them again."
        )
    _check_name(path)
    _save(path, content, False, "another --out, or remove it")
    families = [ReasoningTask.model_validate_json(line).family for line in lines]
    return _summary(path, first.settings["seed"], families)


MERGER = ShardMerger(_read, _join)


def _tasks(plan: GenerationPlan, seed: int, day: date | None) -> list[ReasoningTask]:
    def generated(count: int) -> list[ReasoningTask]:
        return generate(
            seed, count, sources=plan.sources, families=plan.families, day=day, level=plan.level
        )

    generated(0)  # so that a wrong name is refused before anything is fetched
    fresh, count = fetch_tasks(plan, seed), plan.count or DAILY_COUNT
    if not fresh or plan.sources or plan.families or plan.level:
        fresh = fresh[: count // 2]
        return [*fresh, *generated(count - len(fresh))]
    if plan.count and len(fresh) < plan.count:
        _log.warning("the sources gave only %d of the %d tasks", len(fresh), plan.count)
    return fresh[: plan.count]


def _check_name(path: Path) -> None:
    if (path.exists() and not path.is_file()) or path.suffix == ".gz":
        raise InputError(f"--out {path}: name a plain file, such as tasks.jsonl")


def _save(path: Path, content: bytes, overwrite: bool, mend: str) -> None:
    try:
        if path.exists() and not overwrite and path.read_bytes() not in (b"", content):
            raise InputError(f"{path} is there already, with other content. Give {mend}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        jsonfile.write_atomically(path, [content])
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _summary(path: Path, seed: int, families: Sequence[str]) -> dict[str, Any]:
    by_family = dict(sorted(Counter(families).items()))
    return {"tasks": len(families), "out": str(path), "seed": seed, "families": by_family}
