"""The families of generated tasks. Their order is part of what a seed means."""

from collections.abc import Mapping

from evalkit.benchmarks.reasoning.families.entailment import Propositional, Syllogism
from evalkit.benchmarks.reasoning.families.levelled import LEVELLED
from evalkit.benchmarks.reasoning.families.mathematics import (
    Algebra,
    Arithmetic,
    NumberTheory,
    Probability,
)
from evalkit.benchmarks.reasoning.families.orders import Constraint, Relational
from evalkit.benchmarks.reasoning.families.programs import CodeInput, CodeOutput
from evalkit.benchmarks.reasoning.families.puzzle import Puzzle
from evalkit.benchmarks.reasoning.families.tool_use import (
    ErrorRecovery,
    MultiTool,
    NoToolNeeded,
    SingleTool,
    ToolSelection,
)
from evalkit.benchmarks.reasoning.record import ReasoningTask

_ALL: tuple[type[Puzzle], ...] = (
    *(Syllogism, Constraint, Propositional, Relational),
    *(Arithmetic, Algebra, Probability, NumberTheory),
    *(CodeOutput, CodeInput),
    *(SingleTool, MultiTool, ToolSelection, NoToolNeeded, ErrorRecovery),
)
FAMILIES = {each.family: each for each in _ALL}


def families_at(level: int | None) -> Mapping[str, type[Puzzle]]:
    return FAMILIES if level is None else LEVELLED


def sources_at(level: int | None) -> dict[str, tuple[str, ...]]:
    families = families_at(level).values()
    return {
        source: tuple(each.family for each in families if each.source == source)
        for source in dict.fromkeys(each.source for each in families)
    }


SOURCES = sources_at(None)


def puzzle_of(task: ReasoningTask) -> Puzzle:
    assert task.specification
    return families_at(task.level)[task.family].model_validate(task.specification.puzzle)
