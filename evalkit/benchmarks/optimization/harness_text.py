"""Reads from a harness's source how large its inputs are, and how often it has the work repeated.

It matches the plain forms that harnesses use in all six languages, and finds nothing in others.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from evalkit.benchmarks.optimization.timing.recipe import Recipe
from evalkit.benchmarks.optimization.timing.repeats import RepeatCount

_REPEAT_NAMES = ("iters", "iterations", "repeats", "reps")
_LIST = r"\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)"  # with up to two more levels of brackets
_ITEM = re.compile(r"(?:[^,()<\[]|<<|<[^()]*?>|\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])+")
_CAST = re.compile(r"static_cast<[^>]*>\(([^()]*)\)|\((?:const )[\w *]+\)")
# Decimal and of at most ten digits, as a size is and a seed or a checksum seldom is.
_SIZE = re.compile(r"[1-9]\d{0,9}|0")
_SUFFIX = re.compile(r"(?<=\d)[uUlL]+\b")
_SECRET = re.compile(r"seed|state|salt|rng|random|expect|answer|checksum", re.IGNORECASE)
_MAIN = re.compile(r"\bmain\s*\(")
_MAKER = re.compile(rf"\b((?:make|gen|build)\w*){_LIST}")


class HarnessText:
    def __init__(self, recipe: Recipe, baseline: str, entry: str) -> None:
        self._text, self._entry = recipe.harness, entry
        self._name_is_first = recipe.language in ("python", "go")
        self._parameters = self._parameters_of(entry, baseline)
        main = _MAIN.search(self._text)
        self._start = main.end() if main else 0
        # The last, since a warm-up may come first. A declaration's list ends in a type and a name.
        calls = re.compile(rf"(?:[=.]\s*|^\s*){entry}{_LIST}", re.MULTILINE)
        self._call = [None, *calls.finditer(self._text, self._start)][-1]

    @cached_property
    def repeats(self) -> RepeatCount | None:
        """Found if the solution's last parameter is named as a count, and is given a number."""
        if not (self._call and self._parameters and self._parameters[-1] in _REPEAT_NAMES):
            return None
        last = self._call[1].rpartition(",")[2].strip()
        if last.isidentifier():
            place = self._definition(last)
        else:
            place = re.fullmatch(r"(?s)(.*[,(]\s*)(\d+\w*\s*\))", self._call[0])
        number = place and re.match(r"(\d+)[uUlL]*\s*(?:[;)]|$)", place[2])
        if not (place and number and int(number[1]) > 1):
            return None
        return RepeatCount(self._parameters[-1], int(number[1]), place[1], place[2])

    @cached_property
    def inputs(self) -> str:
        """The calls that make the inputs and that are timed, with only their sizes filled in."""
        if not self._call:
            return ""
        setup = self._text[self._start : self._call.start()]
        made = [
            self._shown(name, arguments, self._parameters_of(name, self._text))
            for name, arguments in _MAKER.findall(setup)
        ]
        call = self._shown(self._entry, self._call[1], self._parameters)
        if not any(re.search(r"=\d", each) for each in (*made, call)):
            return ""
        makers = f"makes them with {' and '.join(dict.fromkeys(made))}, and " if made else ""
        return f"the harness {makers}calls {call}"

    def _shown(self, function: str, arguments: str, parameters: list[str]) -> str:
        """No text of the arguments is copied, since it could hold anything."""
        values = _ITEM.findall(_CAST.sub(r"\1", arguments))
        sizes = (
            None if _SECRET.search(name) else self._size(value)
            for name, value in zip(parameters, values, strict=False)
        )
        items = (n if s is None else f"{n}={s}" for n, s in zip(parameters, sizes, strict=False))
        return f"`{function}({', '.join(items)})`"

    def _size(self, expression: str, depth: int = 3) -> int | None:
        """The value of a product or a left shift of numbers and named numbers."""
        value = 1
        parts = re.split(r"(\*|<<)", _SUFFIX.sub("", expression))
        for operator, term in zip(["*", *parts[1::2]], map(str.strip, parts[::2]), strict=True):
            number = int(term) if _SIZE.fullmatch(term) else None
            if depth and term.isidentifier() and not _SECRET.search(term):
                found = self._definition(term)
                number = found and self._size(found[2].rstrip("; \r"), depth - 1)
            if number is None or (operator == "<<" and number > 40):
                return None
            value = value * number if operator == "*" else value << number
        return value

    def _definition(self, name: str) -> re.Match[str] | None:
        """The line that last sets it before the call, split where the value begins."""
        assert self._call
        line = re.compile(rf"^([\w: \t]*\b{name}[ ]*:?=[ ]*)(.*)$", re.MULTILINE)
        return [None, *line.finditer(self._text, 0, self._call.start())][-1]

    def _parameters_of(self, function: str, source: str) -> list[str]:
        found = re.search(rf"[\w>&*\]][ \t&*]+{function}\s*{_LIST}[^;{{\n]*\s*[:{{]", source)
        return list(self._names(found[1])) if found else []

    def _names(self, parameters: str) -> Iterator[str]:
        for parameter in _ITEM.findall(parameters):
            if words := re.findall(r"[A-Za-z_]\w*", parameter):
                yield words[0 if self._name_is_first else -1]
