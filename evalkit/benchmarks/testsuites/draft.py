"""The programs and commands that the model has written so far, and how a reply changes them."""

import re
import shlex
import textwrap

from pydantic import BaseModel

from evalkit.benchmarks.testsuites.tags import tagged_parts
from evalkit.replies import fenced_blocks, split_thinking

MOST_COMMANDS = 100
NO_TAGS = "Your reply had none of the tags, such as <generator>, so nothing changed."
_LONGEST_COMMAND = 2000  # characters
_TOOLS = ("generator", "validator", "checker")
_PATCH = re.compile(
    r"^<{5,9} SEARCH[ \t]*\n(.*?)^={5,9}[ \t]*\n(.*?)^>{5,9} REPLACE[ \t]*$", re.M | re.DOTALL
)
_SHELL = re.compile(r"\||&&|;|\$\(.*|`.*")
_SAYS_UNCHANGED = re.compile(
    r"unchanged|no changes?|\bsame\b|as (before|it is|is)|\b(keep|kept)\b", re.I
)
_SENTENCES = re.compile(r"([(*_]*[A-Z][a-z]*[,.:]? +\(?[A-Za-z].*+(\n++|$))+")
_NO_COMMAND = re.compile(
    r"#.*|//.*|<!--.*|\(.*\)\.?|(none|unchanged|no (new|changes?)\b.*)\.?|(?!gen|python)\w.*:", re.I
)


class SuiteDraft(BaseModel, frozen=True):
    generator: str = ""
    validator: str = ""
    checker: str = ""
    commands: tuple[str, ...] = ()

    def revised(self, reply: str) -> tuple["SuiteDraft", list[str]]:
        """Also what the model has to be told about its reply."""
        text = split_thinking(reply)[1].replace("\r\n", "\n").encode(errors="replace").decode()
        sections, unclosed = tagged_parts(text)
        notes = [
            f"<{n}> was never closed, so it was passed over. Was it cut off?" for n in unclosed
        ]
        notes += [NO_TAGS] * (not sections and not notes)
        fields = self.model_dump()
        for name in _TOOLS:
            for text in sections.get(name, ()):
                fields[name], complaints = _edited(fields[name], text, name)
                notes += complaints
        removed = {*_lines(sections.get("remove_commands", []))}
        kept = [command for command in self.commands if command not in removed]
        commands = list(dict.fromkeys([*kept, *_lines(sections.get("commands", []))]))
        if len(commands) > MOST_COMMANDS:
            notes.append(f"Only the first {MOST_COMMANDS} commands were kept. Remove some.")
        return SuiteDraft.model_validate(fields | {"commands": commands[:MOST_COMMANDS]}), notes


def _program(text: str) -> str:
    """Of several fenced blocks, the last that is like the longest: others show its use."""
    if not (blocks := fenced_blocks(text)):
        return textwrap.dedent(re.sub(r"(?s)^\s*<!\[CDATA\[(.*)]]>\s*$", r"\1", text)).strip()
    longest = max(blocks, key=lambda block: len(block.text))
    alike = (block.text for block in reversed(blocks) if block.tag == longest.tag)
    return next(each for each in alike if 2 * len(each) >= len(longest.text))


def _edited(source: str, text: str, name: str) -> tuple[str, list[str]]:
    """The section is a whole program, or blocks that each replace a first exact occurrence."""
    if not re.search(r"^<{5,9} SEARCH", text, re.MULTILINE):
        whole = _program(text)
        is_prose = bool(_SENTENCES.fullmatch(whole))
        has_code = not is_prose and re.search(r"\w\(|=", whole)
        if (_SAYS_UNCHANGED.search(whole) and not has_code) or (is_prose and name != "checker"):
            return source, []
        is_declined = name == "checker" and not re.search(r"\b(check|main)\s*\(", whole)
        return "" if is_declined or not whole else whole + "\n", []
    patches = _PATCH.findall(text)
    notes = [] if patches else [f"The {name}'s patch lacks its ======= or >>>>>>> REPLACE line."]
    for old, new in patches:
        old, new = old.removesuffix("\n"), new.removesuffix("\n")
        if old and old in source:
            source = source.replace(old, new, 1)
        else:
            notes.append(f"A patch was skipped, as the {name} does not have {old[:200]!r}.")
    return source, notes


def _lines(sections: list[str]) -> list[str]:
    blocks = (b for text in sections for b in [e.text for e in fenced_blocks(text)] or [text])
    lines = (line.strip() for block in blocks for line in block.splitlines())
    bare = (re.sub(r"^([-*]|\d+\.) +", "", line) for line in lines)
    bare = (re.sub(r"^`([^`]+)`$", r"\1", line) for line in bare)
    return [line for line in bare if line and not _NO_COMMAND.fullmatch(line)]


def arguments_of(command: str) -> tuple[str, ...]:
    """What follows the program's name. Raises ValueError for a line that needs a shell."""
    if len(command) > _LONGEST_COMMAND or not command.replace("\t", " ").isprintable():
        raise ValueError(f"a command must be plain text of at most {_LONGEST_COMMAND} characters")
    # A lone # can be an argument too, such as a grid's wall.
    command = re.sub(r"(\s\s#\s|\s#\s+[^\W\d]{2})[^'\"]*$", "", command).rstrip()
    words = shlex.split(re.sub(r"\s>\s*[\w./$-]+$", "", command))  # stdout is the input anyway
    if any(map(_SHELL.fullmatch, words)):
        raise ValueError("there is no shell: write each command out on a line of its own")
    while words and re.fullmatch(r"python3?|(\./)?gen\w*(\.\w+)?", words[0]):
        if not words.pop(0).startswith("python"):
            return tuple(words)
    raise ValueError("a command starts with ./gen")
