"""Prompts from Jinja templates: <scenario>.system and .user for chat, <scenario>.base otherwise."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit import jsonfile
from evalkit.errors import InputError, suggestion
from evalkit.folders import PROMPTS
from evalkit.judge.suite import digest_of
from evalkit.judge.verdict import clip
from evalkit.models.protocol import Message, Prompt, Style

if TYPE_CHECKING:
    import jinja2


class Templates:
    def __init__(self, scenario: str, style: Style, overrides: Path | None) -> None:
        self._parts = [
            f"{scenario}.{part}.jinja"
            for part in (["base"] if style == "base" else ["system", "user"])
        ]
        self._files = {path.name: path for path in sorted(PROMPTS.glob("*.jinja"))}
        if overrides:
            self._files |= _overrides(overrides, sorted(self._files))

    @cached_property
    def _environment(self) -> "jinja2.Environment":
        import jinja2

        environment = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._source),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
        )
        environment.filters["clip"] = clip
        return environment

    def _source(self, name: str) -> str | None:
        if not (path := self._files.get(name)):
            return None
        return jsonfile.decode_text(b"".join(jsonfile.chunks(path)), str(path))

    @property
    def digest(self) -> str:
        """Of these templates and those that they include by name, whatever their line ends."""
        names, sources = list(self._parts), []
        for name in names:
            sources.append((self._source(name) or "").replace("\r\n", "\n"))
            names += [each for each in self._files if each in sources[-1] and each not in names]
        return digest_of(*sources)[:12]

    def prompt(self, **values: Any) -> Prompt:
        *system, last = (self._render(name, values) for name in self._parts)
        if not system:
            return last + "\n"
        return (*(Message("system", text) for text in system if text), Message("user", last))

    def _render(self, name: str, values: dict[str, Any]) -> str:
        try:
            return self._environment.get_template(name).render(values).strip()
        except InputError:
            raise
        except Exception as error:  # a user's template can raise anything
            raise InputError(
                f"{self._files[name]}: {type(error).__name__}: {error}. "
                f"Its variables are {', '.join(values)}."
            ) from None


def _overrides(folder: Path, bundled: list[str]) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"--prompts {folder}: no such folder")
    found = {path.name: path for path in sorted(folder.iterdir()) if path.is_file()}
    if not found.keys() & bundled:
        hint = suggestion(next(iter(found), ""), bundled)
        raise InputError(
            f"--prompts {folder}: no file has the name of a template ({', '.join(bundled)}).{hint}"
        )
    return found
