"""One command's flags, from the command line and from `--config`."""

import argparse
import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError

from evalkit import jsonfile
from evalkit.errors import InputError, suggestion

Settings = TypeVar("Settings")


class Flags(dict[str, Any]):
    """The flags that the user gave, by name. Defaults belong to the settings that they fill."""

    def fill(self, kind: type[Settings], **overrides: Any) -> Settings:
        """Make a dataclass or a pydantic model from the flags that are named as its fields."""
        model: Any = kind
        is_model = issubclass(kind, BaseModel)
        names = model.model_fields if is_model else [f.name for f in dataclasses.fields(model)]
        try:
            return kind(**{name: self[name] for name in names if name in self} | overrides)
        except ValidationError as error:
            first = error.errors()[0]
            flag = f"--{first['loc'][0]} {first['input']}: " if first["loc"] else ""
            raise InputError(flag + first["msg"].removeprefix("Value error, ")) from None


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, summary: str, example: str) -> None:
        super().__init__(
            prog=f"evalkit {command}",
            usage="%(prog)s FLAGS",
            description=f"{summary}.\n\nexample: {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        self.takes_experiments = False  # their keys in a --config file go under "experiment"
        self._other_keys: set[str] = set()  # to suggest, beside the flags
        self.add_argument("--json", action="store_true", help="print the result as one JSON object")
        self.add_argument(
            "--config", type=Path, metavar="FILE", help="YAML with flags as keys; flags given win"
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')} (see `{self.prog} --help`)")

    def read(self, arguments: Sequence[str]) -> Flags:
        flags = self._read(arguments)
        if path := flags.get("config"):
            settings = _read_yaml(path)
            if self.takes_experiments:
                from evalkit.cli.experiment_file import KEYS, experiment_keys

                self._other_keys = KEYS
                if experiment := {key: settings.pop(key) for key in experiment_keys(settings)}:
                    flags["experiment"] = experiment
            from_file = self._as_arguments(settings, path)
            try:
                return Flags(self._read(from_file) | flags)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
        return Flags(flags)

    def _read(self, arguments: Sequence[str]) -> dict[str, Any]:
        known, unknown = self.parse_known_args([_underscored(word) for word in arguments])
        if unknown:
            word = unknown[0].partition("=")[0]
            hint = suggestion(word, self._option_string_actions)
            raise InputError(f'`{self.prog}` does not take "{word}".{hint}')
        return vars(known)

    def _as_arguments(self, settings: Mapping[Any, Any], path: Path) -> list[str]:
        arguments = []
        for key, value in settings.items():
            flag = _underscored(f"--{key}")
            action = self._option_string_actions.get(flag)
            if not action or flag in ("--config", "--help"):
                names = [*(name[2:] for name in self._option_string_actions), *self._other_keys]
                hint = suggestion(str(key), names)
                raise InputError(f'{path}: `{self.prog}` has no setting "{key}".{hint}')
            if action.nargs == 0 and not isinstance(value, bool | None):
                raise InputError(f'{path}: "{key}" must be true or false, not {value!r}')
            if action.nargs == 0:
                negated = f"--no_{flag[2:]}"
                is_off = value is False and negated in self._option_string_actions
                arguments += [flag] * bool(value) + [negated] * is_off
            elif isinstance(value, list) and action.nargs == "+":
                arguments += [flag, *map(str, value)]
            elif value is not None:
                arguments.append(f"{flag}={_as_word(value)}")
        return arguments


def _underscored(word: str) -> str:
    """Both --release-version and --release_version work."""
    if not word.startswith("--"):
        return word
    name, equals, value = word[2:].partition("=")
    return f"--{name.replace('-', '_')}{equals}{value}"


def _as_word(value: Any) -> str:
    if isinstance(value, bool):  # YAML reads a bare on or off as one
        return "on" if value else "off"
    return json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)


def _read_yaml(path: Path) -> dict[Any, Any]:
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            keys = [str(key.value).replace("-", "_") for key, _ in node.value]
            if repeated := [key for key in keys if keys.count(key) > 1]:
                raise InputError(f'{path}: "{repeated[0]}" is there twice. Keep one.')
            return super().construct_mapping(node, deep)

        def compose_node(self, parent: Any, index: Any) -> Any:
            if self.check_event(yaml.AliasEvent):  # nested ones grow without bound
                raise InputError(f"{path}: write the value out in place of a *alias")
            return super().compose_node(parent, index)

    text = jsonfile.decode_text(b"".join(jsonfile.chunks(path)), str(path))
    try:
        settings = yaml.load(text, Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict | None):
        raise InputError(f"{path}: expected lines of `flag: value`")
    return settings or {}
