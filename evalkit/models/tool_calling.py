"""Tools, calls and results as an API's own tool calling has them, whatever the provider."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

_MOST_BRACKETS = 200  # Python reads deeper nesting than it can write back


@dataclass(frozen=True)
class FunctionTool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class FunctionCall:
    id: str
    name: str
    arguments: str  # as the model wrote them

    def parsed(self) -> dict[str, Any] | None:
        """The arguments, or None if they are not a JSON object."""
        if self.arguments.count("[") + self.arguments.count("{") > _MOST_BRACKETS:
            return None
        try:
            value = json.loads(self.arguments.strip() or "{}")
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # can it be sent back?
        except ValueError:
            return None
        return value if isinstance(value, dict) else None

    @property
    def valid_arguments(self) -> str:
        """To send back. Servers parse earlier calls, and refuse a request with a malformed one."""
        return self.arguments if self.parsed() else "{}"


@dataclass(frozen=True)
class FunctionResult:
    call_id: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class ToolUse:
    """The calls of one reply."""

    calls: tuple[FunctionCall, ...]
    # The reply as a JSON list in the provider's own form, which goes back with the results.
    # It has the signed or encrypted thinking, without which a provider refuses them.
    echo: str

    @classmethod
    def from_json(cls, fields: Mapping[str, Any] | None) -> Self | None:
        if fields is None:
            return None
        return cls(tuple(FunctionCall(**call) for call in fields["calls"]), fields["echo"])
