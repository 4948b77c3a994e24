"""What a search has learned of one family, and the tasks that it wants next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any, Literal

from evalkit.benchmarks.reasoning.record import ReasoningTask
from evalkit.benchmarks.reasoning.search.estimate import ROUND, LevelAnswer, crossing, next_levels
from evalkit.benchmarks.reasoning.tasks import generate
from evalkit.data.draws import Draws
from evalkit.errors import InputError

_MOST_DRAWS = 1000


@dataclass(frozen=True)
class Probe:
    """One task of the search, and what came of it."""

    task: ReasoningTask
    outcome: Literal["right", "wrong", "too_long", "missing"]
    is_cut: bool = False

    @property
    def level(self) -> int:
        assert self.task.level
        return self.task.level


@dataclass
class FamilySearch:
    name: str
    probes: list[Probe] = field(default_factory=list)

    @property
    def answers(self) -> list[LevelAnswer]:
        graded = (each for each in self.probes if each.outcome in ("right", "wrong"))
        return [(each.level, each.outcome == "right") for each in graded]

    def levels_of(self, outcome: str) -> list[int]:
        return [each.level for each in self.probes if each.outcome == outcome]

    def next_tasks(self, seed: int, budget: int, max_level: int) -> list[ReasoningTask]:
        """None while replies are failing to come: the budget would go on tasks chosen blind."""
        if len(self.levels_of("missing")) >= ROUND // 2:
            return []
        ceiling = min([max_level, *(level - 1 for level in self.levels_of("too_long"))])
        tasks = [each.task for each in self.probes]
        for level in next_levels(self.answers, ceiling)[: max(budget - len(tasks), 0)]:
            tasks.append(self._fresh(seed, level, tasks))
        return tasks[len(self.probes) :]

    def _fresh(self, seed: int, level: int, used: Sequence[ReasoningTask]) -> ReasoningTask:
        """Every model gets a level's tasks in one order. The labels left out are not typical."""
        ids = {task.id for task in used}
        for number in islice(count(sum(task.level == level for task in used)), _MOST_DRAWS):
            own_seed = Draws("search", seed, number).below(1 << 31)
            (task,) = generate(own_seed, 1, families=[self.name], level=level)
            if task.id not in ids and task.difficulty not in ("trivial", "adversarial"):
                return task
        raise InputError(
            f"{self.name} has no more tasks of level {level}. Lower --tasks_per_family."
        )

    def result(self) -> dict[str, Any]:
        """Nothing is extrapolated: a figure outside the levels that were answered is None."""
        answers, too_long = self.answers, self.levels_of("too_long")
        levels = sorted({level for level, _ in answers})
        result = {
            "status": "unmeasured",
            "level": None,
            "interval": [None, None],
            "highest_level": max(levels, default=None),
            "tasks": len(answers),
            "truncated": sum(each.is_cut and each.outcome == "wrong" for each in self.probes),
            "missing": len(self.levels_of("missing")),
            "too_long_from": min(too_long, default=None),
            "by_level": [
                {
                    "level": level,
                    "tasks": sum(each == level for each, _ in answers),
                    "passed": answers.count((level, True)),
                }
                for level in levels
            ],
        }
        if not answers:
            return result
        found, top = crossing(answers), levels[-1]
        status = "below" if found.level < 1 else "above" if found.level > top else "found"
        low = min(found.low, top) if found.low >= 1 else None
        high = found.high if found.high <= top else None
        if status != "found" and not (low or high):
            return result
        level = round(found.level, 2) if status == "found" else None
        return result | {"status": status, "level": level, "interval": [low, high]}
