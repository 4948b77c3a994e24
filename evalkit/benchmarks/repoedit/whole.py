"""The `whole` edit format: a path alone on a line, then the complete file in a fence."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from evalkit.benchmarks.repoedit.block_content import declared, has_code, is_output, is_source_file
from evalkit.benchmarks.repoedit.testing.project import Files

_FENCE = re.compile(r"`{3,}")
_LONGEST_NAME = 250
_PATH = re.compile(r"[\w./+-]*\w\.[A-Za-z]\w*")
# As in "1. New file: a.py (helpers)".
_LABEL = re.compile(rf"(?:[-\d.]+ )?(?:[A-Za-z]+:? ){{0,3}}({_PATH.pattern})(?: \(.*\))?:?")
_NAME_IN_COMMENT = re.compile(rf"(?:#|//) ?(?:[Ff]ile: )?({_PATH.pattern})\n")
_QUOTED = re.compile(r"`([^`\s]+)`")
_TESTS = re.compile(r"(_test|Test|\.test|\.spec)\.\w+$|(^|/)(test_|tests/)")
_CALLS = re.compile(r"^(assert |[\w.]+\()", re.MULTILINE)  # as a usage example does
_NO_NAME = "A fenced block has no file name."
_ADVICE = (
    "Nothing was saved. Put each path alone on a line, and the file's complete text in a fenced "
    "block directly below it. Use fenced blocks for nothing else."
)


@dataclass(frozen=True)
class Edits:
    files: dict[str, str]  # the new text of each file that the reply writes, allowed or not
    error: str = ""  # what is malformed, in words for the model


class _Naming(IntEnum):
    """How a block is tied to its file, from the surest way to the least sure."""

    ALONE_ABOVE = 0
    MENTIONED = 1
    UNNAMED = 2


@dataclass(frozen=True, eq=False)
class _ReplyBlock:
    path: str  # empty if it could be any of several
    naming: _Naming
    text: str

    @cached_property
    def declared(self) -> set[str]:
        return declared(self.text)

    @cached_property
    def lines(self) -> set[str]:
        return {line.strip() for line in self.text.split("\n")}

    @cached_property
    def is_output(self) -> bool:
        return (not self.path or is_source_file(self.path)) and is_output(self.text)

    def is_quote_of(self, other: "_ReplyBlock") -> bool:
        """Nearly all of a file may rather be its correction, with a wrong line taken out."""
        is_most = self.declared == other.declared and 2 * len(self.lines) > len(other.lines) + 1
        return self.lines == other.lines or (self.lines < other.lines and not is_most)


def parse_whole(reply: str, known: Collection[str] = ()) -> Edits:
    """Read a model's reply. Examples and quoted output are passed over, and doubt is an error.

    `known` are the files that may be meant where a name is partial or left out. If it maps them
    to their present text, what that declares helps to tell a file from an example.
    """
    present = {p: known[p] if isinstance(known, Mapping) else "" for p in known}
    blocks = [_reply_block(prose, body, present) for prose, body in _blocks(reply)]
    chosen: dict[str, _ReplyBlock] = {}
    for block in sorted(blocks, key=lambda each: (each.naming, not each.declared)):
        old = present.get(block.path, "")
        is_aside = block.naming and chosen and not _could_replace(block, old)
        if block.path and not (block.is_output or is_aside):
            chosen.setdefault(block.path, block)
    for number, block in enumerate(blocks):
        if block is not chosen.get(block.path) and (
            doubt := _doubt(block, chosen, blocks[:number], present)
        ):
            return Edits({}, f"{doubt} {_ADVICE}")
    for path, block in chosen.items():
        is_code = has_code(block.text) or not block.text.strip()
        can_tell = " " in block.text or declared(present.get(path, ""))
        if is_source_file(path) and can_tell and not is_code:
            return Edits({}, f"The block for {path} is not a complete file of code. {_ADVICE}")
    return Edits({path: block.text for path, block in chosen.items()})


def _reply_block(prose: list[str], body: list[str], present: Files) -> _ReplyBlock:
    last = next((line for line in reversed(prose) if line.strip()), "")
    name, text = bare_name(last), "".join(f"{line}\n" for line in body)
    if name in present or _PATH.fullmatch(name):
        return _ReplyBlock(_resolved(name, present), _Naming.ALONE_ABOVE, text)
    headings = [each for each in map(bare_name, prose) if _PATH.fullmatch(each)]
    above = _PATH.findall(last[-_LONGEST_NAME:])
    label = [found[1] for found in [_LABEL.fullmatch(re.sub("[*`]", "", name))] if found]
    comment = [found[1] for found in [_NAME_IN_COMMENT.match(text)] if found]
    titles = {*headings, *label}  # which may name a new file
    if _is_new_code(text, present):
        titles |= {*comment, *_QUOTED.findall(last)}
    for word in reversed([*headings, *_QUOTED.findall("\n".join(prose)), *above, *label, *comment]):
        path = _resolved(word, present)
        if path in present or (word in titles and is_source_file(path) and not _TESTS.search(path)):
            return _ReplyBlock(path, _Naming.MENTIONED, text)
    return _ReplyBlock(next(iter(present)) if len(present) == 1 else "", _Naming.UNNAMED, text)


def _is_new_code(text: str, present: Files) -> bool:
    """Any code could be for a file that declares nothing yet."""
    names = declared(text)
    olds = [declared(old) for path, old in present.items() if is_source_file(path)]
    return bool(names) and all(old and old.isdisjoint(names) for old in olds)


def _resolved(name: str, known: Collection[str]) -> str:
    """The known file that a name means, if it has a folder too many or lacks its own."""
    if name in known:
        return name
    if (base := posixpath.basename(name)) in known:
        return base
    longer = [path for path in known if path.endswith(f"/{name}")]
    return longer[0] if len(longer) == 1 else name


def _could_replace(block: _ReplyBlock, present: str) -> bool:
    if names := declared(present):
        return bool(names & block.declared)
    return bool(block.declared) or (has_code(block.text) and not _CALLS.search(block.text))


def _doubt(
    block: _ReplyBlock,
    chosen: Mapping[str, _ReplyBlock],
    earlier: Collection[_ReplyBlock],
    present: Files,
) -> str:
    """Why a block that is not saved cannot simply be passed over, if it cannot."""
    if block.is_output and block.naming is _Naming.ALONE_ABOVE:
        is_mended = block.path in chosen and not chosen[block.path].naming
        return "" if is_mended else f"The block below the name {block.path} is not its code."
    if not chosen:
        return "No fenced block is a file's code." if block.is_output else _NO_NAME
    if block.is_output or any(block.is_quote_of(each) for each in chosen.values()):
        return ""
    for path, taken in chosen.items():
        is_for_it = block.path == path or not block.path
        if is_for_it and _is_rival(block, taken, taken in earlier, present.get(path, "")):
            return f"More than one fenced block could be the text of {path}."
    unsaved = block.declared.difference(*(each.declared for each in chosen.values()))
    for path, text in present.items():
        could_be_for_it = block.path == path or not text.strip() or unsaved & declared(text)
        if unsaved and path not in chosen and could_be_for_it:
            return _NO_NAME
    return ""


def _is_rival(block: _ReplyBlock, taken: _ReplyBlock, comes_later: bool, present: str) -> bool:
    if block.path and block.naming is taken.naming is _Naming.ALONE_ABOVE:
        return True
    if not is_source_file(taken.path):
        return False
    if taken.text.strip() and not has_code(taken.text):
        return True
    lacking = block.declared - taken.declared
    if lacking & declared(present) or (lacking and block.path and not taken.declared):
        return True
    # Before a named file, this is a quote of the old code. After it, it may be a correction.
    is_revision = comes_later or block.naming is taken.naming
    return bool(is_revision and block.declared & taken.declared)


def parse_literally(reply: str, known: Collection[str] = ()) -> Edits:
    """Aider's reading, which takes any block for a file and any line above it for a name.

    It suits saved answers, whose files may hold anything, and runs that were begun with it.
    """
    found: dict[str, tuple[int, str]] = {}
    for prose, body in _blocks(reply):
        mentioned = [word for word in _QUOTED.findall("\n".join(prose)) if word in known]
        name = bare_name(prose[-1]) if prose else ""
        if name not in known and posixpath.basename(name) in known:
            name = posixpath.basename(name)
        guesses = [name, *(mentioned[-1:] or [""]), next(iter(known)) if len(known) == 1 else ""]
        if not any(guesses):
            return Edits({}, f"{_NO_NAME} Put the path on the line above it.")
        doubt, path = next((n, guess) for n, guess in enumerate(guesses) if guess)
        if path not in found or doubt < found[path][0]:
            found[path] = doubt, "".join(f"{line}\n" for line in body)
    return Edits({path: text for path, (_, text) in found.items()})


def render_whole(files: Files) -> str:
    """`parse_literally` gives the files back, each with a final line end."""
    blocks = []
    for path, text in files.items():
        fence = "`" * max([3, *(len(run) + 1 for run in _FENCE.findall(text))])
        ending = "\n" if text and not text.endswith("\n") else ""
        blocks.append(f"{path}\n{fence}\n{text}{ending}{fence}\n")
    return "\n".join(blocks)


def bare_name(line: str) -> str:
    """A path without the Markdown around it."""
    name = line.strip().lstrip("#").strip().strip("*").removesuffix(":").strip("*`").strip()
    return name.removeprefix("./") if len(name) <= _LONGEST_NAME else ""


def lines_of(text: str) -> list[str]:
    """Unlike str.splitlines, this leaves form feeds and the like within their lines."""
    return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text)) if text else []


def _blocks(reply: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each block's lines, after those since the block before. The last need not be closed."""
    prose: list[str] = []
    body: list[str] = []
    fence = ""
    for line in lines_of(reply):
        if fence and line.startswith(fence):
            yield prose, body
            prose, body, fence = [], [], ""
        elif not fence and (opening := _FENCE.match(line)):
            fence = opening[0]
        else:
            (body if fence else prose).append(line)
    if fence:
        yield prose, body
