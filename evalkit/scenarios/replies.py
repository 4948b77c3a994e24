"""The parts of a reply: its thinking, and its fenced blocks."""

import re
import textwrap
from dataclasses import dataclass

_TAG = r"think|thinking|thought|reasoning|seed:think"
_OPENS = re.compile(rf"^[^\S\n]*+(?:<(?:{_TAG})>|\[THINK\])", re.MULTILINE)
_CLOSES = re.compile(rf"</(?:{_TAG})>|\[/THINK\]")
_QUOTES = ("'", '"', "`")

# A fence may open at the end of a sentence, or of a list item's marker.
_OPENING = re.compile(
    r"(?P<lead>[^`~]*+)(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<tag>[\w+#.-]*+)(?P<rest>[^`]*+)"
)


def split_thinking(reply: str) -> tuple[str, str]:
    """The thinking and the rest. Thinking that never ends leaves no rest.

    Some chat templates open the thinking in the prompt, so a closing tag alone is enough.
    """
    thoughts, rest, position = [], "", 0
    for close in _CLOSES.finditer(reply):
        if _is_quoted(reply, close):
            continue
        if opened := _OPENS.search(reply, position, close.start()):
            rest += reply[position : opened.start()]
            thoughts.append(reply[opened.end() : close.start()])
        else:
            thoughts.append(rest + reply[position : close.start()])
            rest = ""
        position = close.end()
    tail = reply[position:]
    if opened := _OPENS.search(tail):
        thoughts.append(tail[opened.end() :])
        tail = tail[: opened.start()]
    if not thoughts:
        return "", reply
    return "\n\n".join(thought.strip() for thought in thoughts), (rest + tail).lstrip("\r\n")


def _is_quoted(reply: str, tag: re.Match[str]) -> bool:
    before, after = reply[tag.start() - 1 : tag.start()], reply[tag.end() : tag.end() + 1]
    return before in _QUOTES and before == after and not reply.startswith("``", tag.end())


@dataclass(frozen=True)
class Block:
    tag: str
    text: str
    closed: bool = True


def fenced_blocks(reply: str) -> list[Block]:
    """Forgiving of what models do: fences glued to text, and a block opened inside another."""
    blocks: list[Block] = []
    opened: re.Match[str] | None = None
    body: list[str] = []
    for line in re.split(r"\r?\n", reply):
        opening = _opening(line)
        if not opened:
            opened, body = opening, []
        elif opening and _starts_anew(opening, opened["fence"]):
            blocks.append(Block(opened["tag"].lower(), _unindented(body)))
            opened, body = opening, []
        elif _closes(line, opened["fence"]):
            body.append(line.partition(opened["fence"])[0])
            blocks.append(Block(opened["tag"].lower(), _unindented(body)))
            opened = None
        else:
            body.append(line)
    if opened:
        blocks.append(Block(opened["tag"].lower(), _unindented(body), closed=False))
    return blocks


def _opening(line: str) -> re.Match[str] | None:
    found = _OPENING.fullmatch(line)
    if found and found["lead"].strip() and (found["rest"].strip() or found["fence"][0] == "~"):
        return None  # a fence mentioned in a sentence, or a traceback's underline
    return found


def _starts_anew(opening: re.Match[str], fence: str) -> bool:
    is_bare = not opening["lead"].strip() and not opening["rest"].strip()
    return is_bare and opening["fence"].startswith(fence) and opening["tag"][:1].isalpha()


def _closes(line: str, fence: str) -> bool:
    """At the start of its line, or glued to the end of the last line of code."""
    code, found, rest = line.partition(fence)
    if not found or not code.strip():
        return bool(found)
    ends_the_line = re.fullmatch(r"`*\s*(</\w+>\s*)?", rest)
    return fence[0] == "`" and bool(ends_the_line) and not re.search(r"#|^\s*//", code)


def _unindented(lines: list[str]) -> str:
    text = "\n".join(lines).strip("\n").rstrip()
    return textwrap.dedent(text) if text[:1].isspace() else text
