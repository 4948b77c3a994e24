"""The base of a benchmark's own settings, and the one way to fill any settings from flags."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from evalkit.errors import InputError

Settings = TypeVar("Settings")


class Options(BaseModel):
    """A benchmark's own flags. Each field becomes one, with its description as the help.

    `grade` fills those that the user leaves out from the manifest of the run that wrote the file.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    # Never filled from a file, which may be a stranger's: what spends money or sends a key.
    user_only: ClassVar[frozenset[str]] = frozenset()

    def implied_flags(self, model: str | None) -> Mapping[str, Any]:
        """Values for general flags that the user leaves out. Only `run` has a `model`."""
        return {}


class Flags(dict[str, Any]):
    """What the user gave, by the name of its field. Defaults belong to the settings."""

    def fill(self, kind: type[Settings], **overrides: Any) -> Settings:
        """Make a dataclass or a pydantic model from the values that are named as its fields."""
        values = {name: self[name] for name in field_names(kind) if name in self} | overrides
        try:
            if issubclass(kind, BaseModel):
                return kind.model_validate(values, by_name=True)
            return kind(**values)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "missing" and len(first["loc"]) == 1:
                raise InputError(f"--{first['loc'][0]} is needed") from None
            given = re.sub(r"(?<=://)\S*@", "", str(first["input"]))  # less any URL's login
            flag = f"--{first['loc'][0]} {given}: " if first["loc"] else ""
            raise InputError(flag + first["msg"].removeprefix("Value error, ")) from None


def field_names(kind: Any) -> list[str]:
    """Of a dataclass or a pydantic model."""
    if issubclass(kind, BaseModel):
        return list(kind.model_fields)
    return [field.name for field in dataclasses.fields(kind)]
