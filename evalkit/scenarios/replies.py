"""The parts of a reply: its thinking, and its fenced blocks."""

import re
import textwrap
from dataclasses import dataclass

_TAG = r"think|thinking|thought|reasoning|seed:think"
_OPENS = re.compile(rf"^\s*?(?:<(?:{_TAG})>|\[THINK\])", re.MULTILINE)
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
    ends = [tag.end() for tag in _CLOSES.finditer(reply) if not _is_quoted(reply, tag)]
    cut = ends[-1] if ends else 0
    thinking, rest = reply[:cut], reply[cut:]
    if opened := _OPENS.search(rest):
        thinking, rest = thinking + rest[opened.start() :], rest[: opened.start()]
    if not thinking:
        return "", reply
    if not rest.strip() and (opened := _OPENS.search(reply)):
        rest = reply[: opened.start()]  # the answer came first
        thinking = reply[opened.start() :]
    return _CLOSES.sub("", _OPENS.sub("", thinking)).strip(), rest.lstrip("\r\n")


def _is_quoted(reply: str, tag: re.Match[str]) -> bool:
    before, after = reply[tag.start() - 1 : tag.start()], reply[tag.end() : tag.end() + 1]
    return before in _QUOTES and before == after and not reply.startswith("``", tag.end())


@dataclass(frozen=True)
class Block:
    tag: str
    text: str
    closed: bool = True


def fenced_blocks(reply: str) -> list[Block]:
    blocks = []
    lines = iter(re.split(r"\r?\n", reply))
    for line in lines:
        opening = _OPENING.fullmatch(line)
        if not opening or (opening["lead"].strip() and opening["rest"].strip()):
            continue
        fence, body, closed = opening["fence"], [], False
        if opening["lead"].strip() and fence[0] == "~":
            continue  # a traceback's underline
        for inner in lines:
            if closed := _closes(inner, fence):
                body.append(inner.partition(fence)[0])
                break
            body.append(inner)
        blocks.append(Block(opening["tag"].lower(), _unindented(body), closed))
    return blocks


def _closes(line: str, fence: str) -> bool:
    """Alone on its line, before some prose, or glued to the end of the last line of code."""
    code, found, rest = line.partition(fence)
    rest = rest.lstrip(fence[0])
    if not found:
        return False
    if not code.strip():
        return not rest or rest[0] in " \t<["
    return fence[0] == "`" and not rest.strip() and "#" not in code and "//" not in code


def _unindented(lines: list[str]) -> str:
    text = "\n".join(lines).strip("\n").rstrip()
    return textwrap.dedent(text) if text[:1].isspace() else text
