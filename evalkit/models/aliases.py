"""PerfCodeBench's `configs.json`: aliases for models behind OpenAI-compatible servers."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.errors import InputError, suggestion

_KEYS = ("model", "api_key", "api_base")
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True)
class Alias:
    model: str
    api_key: str | None = None  # these two name environment variables
    api_base: str | None = None


def read_aliases(path: Path) -> dict[str, Alias]:
    values = jsonfile.read_values(path)
    if len(values) > 1 or not isinstance(values[0], dict):
        raise InputError(f'{path} must be one object, such as {{"alias": {{"model": "gpt-4o"}}}}')
    return {name: _alias(fields, f'{path}, "{name}"') for name, fields in values[0].items()}


def _alias(fields: Any, place: str) -> Alias:
    """No value is quoted, since it may be a key that was pasted in."""
    if not isinstance(fields, dict):
        raise InputError(f"{place}: expected an object with {', '.join(_KEYS)}")
    if unknown := [key for key in fields if key not in _KEYS]:
        raise InputError(f'{place}: unknown key "{unknown[0]}".{suggestion(unknown[0], _KEYS)}')
    given = {
        key: value.strip() if isinstance(value, str) else value for key, value in fields.items()
    }
    if not (isinstance(given.get("model"), str) and given["model"]):
        raise InputError(f'{place}: "model" must be the name that the server knows')
    for key in _KEYS[1:]:
        if (value := given.get(key)) and not (
            isinstance(value, str) and _VARIABLE.fullmatch(value)
        ):
            raise InputError(
                f'{place}: "{key}" must name an environment variable, not hold its value'
            )
    return Alias(given["model"], given.get("api_key") or None, given.get("api_base") or None)
