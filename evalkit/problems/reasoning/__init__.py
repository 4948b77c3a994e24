"""Reasoning tasks: made from a seed or read from a file, with their variants and tools."""

from evalkit.problems.reasoning.families import SOURCES
from evalkit.problems.reasoning.files import read_tasks, write_tasks
from evalkit.problems.reasoning.generation import daily_seed, generate, sibling
from evalkit.problems.reasoning.record import (
    LETTERS,
    SKILLS,
    WEIGHTS,
    Answer,
    ReasoningTask,
    Tool,
    ToolCall,
)
from evalkit.problems.reasoning.tools.calls import ToolResult, call_tool
from evalkit.problems.reasoning.variation import variants
from evalkit.problems.reasoning_names import ATTACKS, DAILY_COUNT

__all__ = [
    "ATTACKS",
    "DAILY_COUNT",
    "LETTERS",
    "SKILLS",
    "SOURCES",
    "WEIGHTS",
    "Answer",
    "ReasoningTask",
    "Tool",
    "ToolCall",
    "ToolResult",
    "call_tool",
    "daily_seed",
    "generate",
    "read_tasks",
    "sibling",
    "variants",
    "write_tasks",
]
