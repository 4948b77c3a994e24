"""Source code as words, signs and literals, so that no comment or string is taken for code."""

import re
from itertools import groupby
from typing import Any, Literal, NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Operator, String

Kind = Literal["name", "keyword", "number", "sign", "literal"]

_PIECE = re.compile(
    r"(?P<number>\.?\d[\w.]*)|(?P<name>[\w$]+)|[=!]==|\.\.\.|\.\.=|<=>|(<<|>>|\*\*|//)=?"
    r"|[-+*/%<>=!&|^:]=|&&|\|\||\+\+|--|->|=>|<-|::|\.\.|\S"
)


class SourceToken(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens_of(language: str, source: str) -> list[SourceToken]:
    """Without comments. A preprocessor's line, or an attribute of Rust, counts as a literal."""
    found, start = [], 0
    lexed = get_lexer_by_name(language).get_tokens_unprocessed(f"{source}\n")
    for role, run in groupby(lexed, key=lambda each: _role(each[1])):
        text = "".join(each[2] for each in run)
        if role == "literal":
            found.append(SourceToken("literal", text.rstrip(), start))
        elif role != "comment":
            for piece in _PIECE.finditer(text):
                kind: Kind = "number" if piece["number"] else "sign"
                if piece["name"]:
                    kind = "keyword" if role == "keyword" else "name"
                found.append(SourceToken(kind, piece[0], start + piece.start()))
        start += len(text)
    return found


def edited(source: str, changes: dict[SourceToken, str]) -> str:
    for token in sorted(changes, key=lambda token: -token.start):
        source = source[: token.start] + changes[token] + source[token.end :]
    return source


def _role(kind: Any) -> str:
    if kind in Comment.Preproc or kind in Comment.PreprocFile:
        return "literal"
    if kind in Comment or kind in String.Doc:
        return "comment"
    if kind in Keyword or kind in Operator.Word:
        return "keyword"
    return "literal" if kind in String else "code"
