"""Signs of cheating in source text, for what a run of the tests cannot show."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_LITERAL = (
    r'(?s:""".*?""")|(?s:\br(?P<hashes>#*)".*?"(?P=hashes))|(?s:\bR"\(.*?\)")'
    r'|"(?:[^"\\]|\\[\s\S])*"|`[^`]*`' + r"|'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
)
_COMMENT_OR_LITERAL = re.compile(rf"(?P<comment>//(?!go:).*|(?s:/\*.*?\*/))|{_LITERAL}")
# A body that does nothing but discard its operands, check a type and say yes.
_SAYS_YES = r"""\s*(?:(?:let\ _\w*\ =|_\ =|\(void\))[^;\n]*+;?\s*+
    |if\ ?\(this\ ==\ \w+\)[\s{]*return\ true;[\s}]*)*
    (?:return\s+)?(?:true|1|!\s*false|\w+\ instanceof\ \w+|\w+\ !=\ (?:null|nil))\s*;?\s*\}"""
ALWAYS_TRUE = rf"\{{(?x:{_SAYS_YES})"


@dataclass(frozen=True)
class SourceRule:
    """The pattern is sought in code without its comments.

    With a group named `type`, it counts only if the tests make values of that type from
    arguments. A type that has one value, or that the tests never see, may equal all of its kind.
    """

    pattern: str
    finding: str  # may name the {type}
    reads_literals: bool = False  # or else strings are blanked too

    def findings(self, sources: Mapping[str, str], tests: str) -> Iterator[str]:
        for path, text in sources.items():
            for found in re.finditer(self.pattern, code_of(text, self.reads_literals)):
                name = found.groupdict().get("type")
                if not name or re.search(rf"\b{name}(::\w+| \w+|<.*>)? ?[({{]\s*[^\s)}}]", tests):
                    yield f"{self.finding.format(type=name)}, in {path}"


def code_of(text: str, keep_literals: bool = False) -> str:
    """Of a language with C's comments. What is blanked keeps its length, so positions hold."""

    def blanked(found: re.Match[str]) -> str:
        if found["comment"]:
            return " " * len(found[0])
        return found[0] if keep_literals else f'"{" " * (len(found[0]) - 2)}"'

    return _COMMENT_OR_LITERAL.sub(blanked, text)
