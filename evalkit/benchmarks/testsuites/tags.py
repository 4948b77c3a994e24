"""Finds a reply's tagged parts, and tells a tag from a sentence or a comment that mentions it."""

import re
from dataclasses import dataclass
from enum import IntEnum

_TAG = re.compile(
    r"<(/?)(generator|validator|checker|commands|remove_commands)(?: \w+=[\w\"'+]+)*>", re.I
)
_CODE = re.compile(
    r"\s*(```\w*+\s+(?!<\w)\S|~~~|<{5,9} SEARCH|#include|#!|import \w|from \S+ import |def \w+\(|"
    r"(\./|python3? )gen|[\w.]+\(|\w+(, \w+)* = )"
)
_COMMENT = re.compile(r"(#|//|/\*).*\w|//|\S\s+#")
_COMMENTED_OUT = re.compile(r"""(#|//)(.*[ `*"'>])?$""")  # but code can end in a comment
_MARKUP = " \t`*_"
_LONGEST_LEAD = 1000  # characters of a line that are looked at, on each side of a tag


class _Standing(IntEnum):
    """How much an opening tag looks like the start of a part."""

    MENTION = 0
    LIKELY = 1  # as in "Here it is: <generator>", which counts only if a closing tag follows
    CERTAIN = 2


@dataclass(frozen=True)
class _ReplyTag:
    found: re.Match[str]
    floor: int = 0  # where the last part ended, which is as good as the start of a line

    @property
    def name(self) -> str:
        return self.found[2].lower()

    @property
    def closes(self) -> bool:
        return bool(self.found[1])

    @property
    def before(self) -> str:
        start = self.found.start()
        return self.found.string[max(self.floor, start - _LONGEST_LEAD) : start].rpartition("\n")[2]

    @property
    def after(self) -> str:
        return self.found.string[self.found.end() :][:_LONGEST_LEAD].partition("\n")[0]

    @property
    def leads_to_code(self) -> bool:
        rest = self.found.string[self.found.end() :][:_LONGEST_LEAD]
        return bool(_CODE.match(re.sub(r"\A[`*]{1,2}(?=\n)", "", rest)))

    @property
    def standing(self) -> _Standing:
        before, after = self.before, self.after
        if self.closes or _COMMENT.search(before):
            return _Standing.MENTION
        if not before.strip() and (not after.strip() or self.leads_to_code):
            return _Standing.CERTAIN
        is_glued = not before.strip() and re.match(r"[\w(<#/\"]", after)
        is_inline = self.leads_to_code and not before.endswith(("`", '"', "'"))
        is_likely = is_glued or is_inline or not after.strip(_MARKUP)
        return _Standing.LIKELY if is_likely else _Standing.MENTION

    @property
    def may_be_comment(self) -> bool:
        """Or else it is a heading."""
        return self.before.strip(_MARKUP + "\"'") == "#"

    @property
    def ends_line(self) -> bool:
        rest = self.after.strip(_MARKUP)
        return not rest or bool(_TAG.match(rest))


def tagged_parts(text: str) -> tuple[dict[str, list[str]], list[str]]:
    """The parts by their tag, and the names of those that were begun but never closed."""
    tags = [_ReplyTag(found) for found in _TAG.finditer(text)]
    parts: dict[str, list[str]] = {}
    unclosed: dict[str, None] = {}
    position = 0
    for index, tag in enumerate(tags):
        opener = _ReplyTag(tag.found, position)
        if tag.found.start() < position or not opener.standing:
            continue
        if closer := _closer(opener, tags[index + 1 :]):
            parts.setdefault(tag.name, []).append(text[tag.found.end() : closer.found.start()])
            unclosed.pop(tag.name, None)
            position = closer.found.end()
        elif opener.standing is _Standing.CERTAIN or (
            opener.leads_to_code and not opener.may_be_comment
        ):
            unclosed[tag.name] = None
    return parts, list(unclosed)


def _closer(opener: _ReplyTag, later: list[_ReplyTag]) -> _ReplyTag | None:
    """One on a line of its own comes first, since the part's code may mention its tag."""
    standing, closers = opener.standing, []
    for tag in later:
        is_same = tag.name == opener.name
        if is_same and tag.closes:
            if tag.ends_line and not tag.before.strip(_MARKUP):
                return tag
            closers.append(tag)
        elif tag.standing > standing or (
            is_same and tag.standing == standing and not tag.may_be_comment
        ):
            break
    is_begun = standing is _Standing.CERTAIN or opener.leads_to_code
    for tag in closers:
        before = tag.before
        is_quoted = re.search(r"(?<!`)`$", before) or tag.after.startswith(("'", '"'))
        if is_quoted or (_COMMENTED_OUT.search(before) and "#" not in opener.before):
            continue
        is_in_sentence = re.search(r"\b[a-z]+ [*\"']*$", before) and "\n" in _between(opener, tag)
        if not is_in_sentence and (is_begun or (tag.ends_line and not opener.before.strip())):
            return tag
    return None


def _between(first: _ReplyTag, second: _ReplyTag) -> str:
    return first.found.string[first.found.end() : second.found.start()]
