"""A shard's share of the selected tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalkit.errors import InputError
from evalkit.judge.suite import digest_of
from evalkit.problems.selection import Shard
from evalkit.scenarios.protocol import Task


@dataclass(frozen=True)
class Share:
    shard: Shard
    selected: Sequence[Task[Any]]  # for all of the shards

    def __post_init__(self) -> None:
        if self.shard.count > (count := len(self.selected)):
            raise InputError(f"--shard {self.shard}: {count} tasks make at most {count} shards")

    @property
    def tasks(self) -> list[Task[Any]]:
        return list(self.shard.of(self.selected))

    @property
    def settings(self) -> dict[str, str]:
        """Shards of unequal selections would leave some tasks out, and do others twice."""
        digest = digest_of(*(task.facts.id for task in self.selected))
        return {"the selection": f"{len(self.selected)} tasks ({digest[:8]})"}
