"""Sets of tasks: made from a seed or read from a file, and their variants."""

from evalkit.benchmarks.reasoning.families import SOURCES
from evalkit.benchmarks.reasoning.names import DAILY_COUNT
from evalkit.benchmarks.reasoning.record import ReasoningTask
from evalkit.benchmarks.reasoning.tasks.files import read_task_files, read_tasks, write_tasks
from evalkit.benchmarks.reasoning.tasks.generation import (
    daily_seed,
    family_names,
    generate,
    sibling,
)
from evalkit.benchmarks.reasoning.tasks.variation import variants

__all__ = [
    "DAILY_COUNT",
    "SOURCES",
    "ReasoningTask",
    "daily_seed",
    "family_names",
    "generate",
    "read_task_files",
    "read_tasks",
    "sibling",
    "variants",
    "write_tasks",
]
