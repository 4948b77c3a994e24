"""Copies of the reference that each have one small fault."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from evalkit.benchmarks.repoedit.testing.project import Files, digest_of_files
from evalkit.source_code.tokens import SourceToken, edited, tokens_of

_PAIRS = "== != === !== < <= > >= + - += -= ++ -- && || and or true false True False min max"
_SWAPS = dict(zip(_PAIRS.split()[::2], _PAIRS.split()[1::2], strict=True))
_SWAPS |= {new: old for old, new in _SWAPS.items()} | {"*": "+", "/": "*", "//": "*", "%": "*"}
_ALSO_IN_TYPES = ("<", ">", "*", "&&")  # operators only with a space on each side
_UNTYPED = ("python", "javascript")


@dataclass(frozen=True)
class Mutant:
    change: str  # in words
    files: Files


def mutants_of(language: str, stubs: Files, reference: Files, most: int) -> list[Mutant]:
    """A sample that the reference alone decides. Lines that the stubs give are left alone."""
    sites = [
        (path, *site)
        for path, source in sorted(reference.items())
        for site in _sites(language, source, stubs.get(path, ""))
    ]
    chosen = random.Random(digest_of_files(reference)).sample(sites, min(most, len(sites)))
    return [
        Mutant(
            f"{path}:{line}: {token.text} became {new}",
            {**reference, path: edited(reference[path], {token: new})},
        )
        for path, line, token, new in sorted(chosen)
    ]


def _sites(language: str, source: str, stub: str) -> Iterator[tuple[int, SourceToken, str]]:
    lines, given = source.split("\n"), {line.strip() for line in stub.split("\n")}
    for token in tokens_of(language, source):
        is_spaced = source[token.start - 1 : token.end + 1] == f" {token.text} "
        is_plain = language in _UNTYPED and token.text != "*"
        if token.text in _ALSO_IN_TYPES and not (is_spaced or is_plain):
            continue
        is_integer = token.text.isdecimal() and len(token.text) < 20
        new = str(int(token.text) + 1) if is_integer else _SWAPS.get(token.text)
        line = source.count("\n", 0, token.start)
        if new and token.kind != "literal" and lines[line].strip() not in given:
            yield line + 1, token, new
