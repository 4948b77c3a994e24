"""Puts a further set of tests beside the others, renaming whatever would collide."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count, pairwise

from evalkit.benchmarks.repoedit.testing.project import Files
from evalkit.source_code.functions import outer_parts
from evalkit.source_code.tokens import SourceToken, edited, tokens_of

_ENDING = re.compile(r"(?=(_test\.\w+|\.(spec|test)\.js|\.\w+)$)")
_CATCH_CASE = re.compile(r"(TEMPLATE_\w*)?TEST_CASE\w*|SCENARIO\w*")


def joined(language: str, tests: Files, more: Files) -> dict[str, str]:
    """Each file stays a file of its own, so no test or helper can replace another."""
    taken = {name for text in tests.values() for name in _declared(language, text)}
    shared = taken & {name for text in more.values() for name in _declared(language, text)}
    everything = "\n".join([*tests, *tests.values(), *more, *more.values()]).lower()
    number = next(n for n in count(2) if f"set{n}" not in everything)
    suffix = f"Set{number}" if language == "java" else f"_set{number}"
    # pytest imports a file by its base name, whatever its folder.
    files = {posixpath.basename(path).lower() for path in tests}
    result = dict(tests)
    for path, text in more.items():
        name = posixpath.basename(path)
        if name.lower() in files or name.removesuffix(".java") in shared:
            path = _ENDING.sub(suffix, path, count=1)
        result[path] = _renamed(language, text, shared, suffix)
    return result


def _declared(language: str, source: str) -> Iterator[str]:
    """The names that other files of tests share a scope with, and Catch's titles."""
    tokens = tokens_of(language, source)
    if language == "go":
        yield from (name for name in _in_go(source, tokens) if name not in ("_", "init"))
    elif language == "java":
        words = " ".join(part[0].text for part in outer_parts(tokens))
        yield from re.findall(r"\b(?:class|interface|enum|record) (\w+)", words)
    elif language == "cpp":
        yield from _in_cpp(tokens)
        yield from (title.text for title in _titles(tokens))


def _in_go(source: str, tokens: Sequence[SourceToken], is_group: bool = False) -> Iterator[str]:
    parts = list(outer_parts(tokens))
    expects_name = False
    for before, part in zip([None, *parts], parts, strict=False):
        first, last = part[0], before[-1] if before else None
        is_new = not last or last.text == ";" or "\n" in source[last.end : first.start]
        expects_name |= is_group and is_new and not (last and last.text in ("=", "+", "|"))
        if expects_name and first.kind == "name":
            yield first.text
        elif last and last.text in ("type", "var", "const") and first.text == "(":
            yield from _in_go(source, part[1:-1], is_group=True)
        is_listing = expects_name and (first.kind == "name" or first.text == ",")
        is_typed = first.kind == "name" and not source[first.end :].lstrip(" ").startswith(",")
        starts = is_new and first.text in ("func", "type", "var", "const")
        expects_name = starts or (is_listing and not is_typed)


def _in_cpp(tokens: Sequence[SourceToken]) -> Iterator[str]:
    parts = list(outer_parts(tokens))
    for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
        last, name = before[-1], part[0]
        follows_type = last.kind in ("name", "keyword") or last.text in ("*", "&", ">", ">>")
        if last.text == "namespace":
            if after[0].text == "{":
                yield from _in_cpp(after[1:-1])
        elif follows_type and name.kind == "name" and after[0].text in (*"([{=;:", "final"):
            yield name.text


def _titles(tokens: Sequence[SourceToken]) -> Iterator[SourceToken]:
    parts = list(outer_parts(tokens))
    for macro, arguments in pairwise(parts):
        if _CATCH_CASE.fullmatch(macro[0].text):
            yield from [token for token in arguments if token.text.startswith('"')][:1]
        elif arguments[0].text == "{" and macro[0].text != "(":  # a namespace
            yield from _titles(arguments[1:-1])


def _renamed(language: str, source: str, shared: Collection[str], suffix: str) -> str:
    tokens = tokens_of(language, source)
    titles = set(_titles(tokens)) if language == "cpp" else set()
    changes = {}
    for index, token in enumerate(tokens):
        if token.text not in shared:
            continue
        before = " ".join(each.text for each in tokens[max(index - 2, 0) : index])
        if token in titles:
            changes[token] = f'{token.text[:-1]} ({suffix[1:]})"'
        elif token.text == "TestMain" and language == "go":  # a package can have only one
            changes[token] = f"unusedMain{suffix}"
        elif token.kind == "name" and not _is_foreign(language, before, token.text):
            changes[token] = token.text + suffix
    return edited(source, changes)


def _is_foreign(language: str, before: str, name: str) -> bool:
    """Whether this use of a helper's name means a member of the code under test, or a library's."""
    if language == "cpp":
        return bool(re.search(r"(\.|->|\bstd ::)$", before))
    return language == "go" and before.endswith(".") and name[0].isupper()
