"""A task's tools, as the APIs' own tool calling wants them described."""

import re
from collections.abc import Mapping
from typing import Any

from evalkit.benchmarks.reasoning.record import ReasoningTask, Tool
from evalkit.errors import InputError
from evalkit.models.tool_calling import FunctionTool

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_TYPES = ("string", "integer", "number", "boolean", "array", "object")


def function_tools(task: ReasoningTask) -> tuple[FunctionTool, ...]:
    """Raises InputError for a tool that the APIs would refuse."""
    names = [tool.name for tool in task.available_tools]
    for name in names:
        if not _NAME.fullmatch(name) or names.count(name) > 1:
            raise InputError(
                f'task "{task.id}", tool {name!r:.80}: with --tool_calling native, each tool needs '
                'a name of its own, of at most 64 letters, digits, "_" and "-". Rename it.'
            )
    return tuple(map(_function_tool, task.available_tools))


def _function_tool(tool: Tool) -> FunctionTool:
    schema = {
        "type": "object",
        "properties": {name: _property(about) for name, about in tool.parameters.items()},
        "required": [name for name in tool.parameters if name in tool.required_params],
    }
    returns = f" It returns {tool.returns}." if tool.returns else ""
    return FunctionTool(tool.name, (tool.description + returns).strip(), schema)


def _property(about: Any) -> dict[str, Any]:
    """A file of tasks may say anything of a parameter. All but its type goes in the description."""
    facts = dict(about) if isinstance(about, Mapping) else {"description": about}
    schema = {"type": facts.pop("type")} if facts.get("type") in _TYPES else {}
    if schema.get("type") == "array":  # OpenAI refuses an array without `items`
        schema["items"] = {"type": "string"}
    words = (
        str(value) if key == "description" else f"{key}: {value}" for key, value in facts.items()
    )
    return schema | {"description": ", ".join(words)}
