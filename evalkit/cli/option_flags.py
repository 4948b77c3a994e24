"""Flags made from the described fields of a pydantic model, which then checks their values."""

from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from evalkit.cli import values
from evalkit.cli.parser import Flags, Parser
from evalkit.errors import InputError

_READERS: dict[Any, tuple[Any, str]] = {
    int: (int, "N"),
    float: (float, "X"),
    Path: (values.path, "PATH"),
    tuple: (values.words, "A,B"),
    dict: (values.json_object, "JSON"),
}

ByScenario = Mapping[str, type[BaseModel]]


def own_flags(options: type[BaseModel]) -> dict[str, FieldInfo]:
    return {name: field for name, field in options.model_fields.items() if field.description}


def add_option_flags(parser: Parser, options: ByScenario) -> None:
    """A group for each scenario. A flag that several take is checked by the chosen one alone."""
    takers: dict[str, dict[str, FieldInfo]] = {}
    for scenario, kind in options.items():
        for name, field in own_flags(kind).items():
            takers.setdefault(name, {})[scenario] = field
    groups: dict[str, Any] = {}
    for name, fields in takers.items():
        if (title := ", ".join(fields)) not in groups:
            groups[title] = parser.add_argument_group(title)
        said = dict.fromkeys(map(_help, fields.values()))
        how = _reading(next(iter(fields.values())))
        groups[title].add_argument(f"--{name}", help="; ".join(said).replace("%", "%%"), **how)


def refuse_foreign(flags: Flags, scenario: str, takes: Mapping[str, set[str]]) -> None:
    """`takes` has, for each scenario, those of its flags that not every scenario takes."""
    for flag in sorted(flags.keys() & set().union(*takes.values()) - takes[scenario]):
        takers = ", ".join(name for name, own in takes.items() if flag in own)
        raise InputError(f"--{flag} does not apply to --scenario {scenario}, but to {takers}")


def _kind(field: FieldInfo) -> Any:
    kind: Any = field.annotation
    is_optional = get_origin(kind) in (Union, UnionType)
    return next(each for each in get_args(kind) if each is not NoneType) if is_optional else kind


def _reading(field: FieldInfo) -> dict[str, Any]:
    kind = _kind(field)
    if kind is bool:
        return {"action": "store_true"}
    reader, metavar = _READERS.get(get_origin(kind) or kind, (str, "NAME"))
    return {"type": reader, "metavar": metavar}


def _help(field: FieldInfo) -> str:
    kind, default = _kind(field), field.default
    choices = f": {', '.join(get_args(kind))}" if get_origin(kind) is Literal else ""
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
    is_said = shown not in (None, "", {}) and kind is not bool and not field.is_required()
    return f"{field.description}{choices}" + f" ({shown})" * is_said
