"""Finds the functions and methods of a source file. One within another is a part of it."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalkit.source_code.tokens import SourceToken, tokens_of

_CONTAINERS = {"class", "struct", "enum", "interface", "record", "impl", "trait", "union"}
_NOT_NAMES = {"if", "for", "while", "switch", "catch", "synchronized"}
_GO_DECLARATIONS = {"func", "type", "var", "const", "import"}

# What Python thinks of another program's escapes is of no use on the user's terminal.
warnings.filterwarnings("ignore", module="<solution>")


@dataclass(frozen=True)
class SourceFunction:
    owner: str  # its class or type, if it has one
    name: str
    header: str
    body: str  # with its braces; in Python, the indented lines
    start: int  # of the body

    @property
    def end(self) -> int:
        return self.start + len(self.body)

    @property
    def title(self) -> str:
        return f"{self.owner}.{self.name}".lstrip(".")


def tidied(language: str, source: str) -> str:
    """Python in one layout, without comments or docstrings. Other languages are left alone."""
    if language != "python" or not (tree := parsed(source)):
        return source
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [each for each in node.body if not _is_text(each)] or [ast.Pass()]
    try:
        return ast.unparse(tree) + "\n"
    except (ValueError, RecursionError):  # a huge integer, or a very long expression
        return source


def functions_of(language: str, source: str) -> list[SourceFunction]:
    """The source must be `tidied`."""
    if language == "python":
        tree = parsed(source)
        return list(_in_python(tree, source.split("\n"), "")) if tree else []
    return list(_in_braces(language, source, tokens_of(language, source), ""))


def outer_parts(tokens: Sequence[SourceToken]) -> Iterator[Sequence[SourceToken]]:
    """Each token alone, except that a pair of brackets and its content are one part."""
    start = depth = 0
    for index, token in enumerate(tokens):
        if token.kind == "sign":
            depth = max(depth + (token.text in "([{") - (token.text in ")]}"), 0)
        if not depth:
            yield tokens[start : index + 1]
            start = index + 1


def parsed(source: str) -> ast.Module | None:
    try:
        return ast.parse(source, "<solution>")
    except (SyntaxError, ValueError, RecursionError):
        return None


def _is_text(node: ast.stmt) -> bool:
    value = node.value if isinstance(node, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def _in_python(parent: ast.AST, lines: list[str], owner: str) -> Iterator[SourceFunction]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            header = lines[node.lineno - 1 - len(node.decorator_list) : node.lineno]
            body = "\n".join(lines[node.lineno : node.end_lineno])
            start = sum(len(line) + 1 for line in lines[: node.lineno])
            yield SourceFunction(owner, node.name, "\n".join(header), body, start)
        elif isinstance(node, ast.stmt):
            yield from _in_python(node, lines, getattr(node, "name", owner))


def _in_braces(
    language: str, source: str, tokens: Sequence[SourceToken], owner: str
) -> Iterator[SourceFunction]:
    head: list[Sequence[SourceToken]] = []
    parts = list(outer_parts(tokens))
    for index, part in enumerate(parts):
        first, words = part[0], [each[0].text for each in head]
        is_arrow = language == "javascript" and words[-1:] == ["=>"]
        if is_arrow or (first.text == "{" and not _is_in_header(language, words)):
            end = part[-1].end if first.text == "{" else _end_of_expression(source, parts[index:])
            if named := _named(language, head, owner):
                header = source[head[0][0].start : first.start]
                yield SourceFunction(*named, header, source[first.start : end], first.start)
            else:
                yield from _in_braces(language, source, part[1:-1], _container(words) or owner)
            head = []
        elif first.text == ";":
            head = []
        elif language == "go" and first.text in _GO_DECLARATIONS and _starts_line(source, first):
            head = [part]
        elif first.kind != "literal":
            head.append(part)


def _starts_line(source: str, token: SourceToken) -> bool:
    return not source[: token.start].rpartition("\n")[2].strip()


def _end_of_expression(source: str, parts: Sequence[Sequence[SourceToken]]) -> int:
    """Of an arrow function without braces, in code that may leave its semicolons out."""
    last = parts[0][-1]
    for part in parts[1:]:
        is_new = part[0].kind != "sign" and _starts_line(source, part[0])
        if part[0].text in (";", ",") or (is_new and (last.kind != "sign" or last.text in ")]}")):
            break
        last = part[-1]
    return last.end


def _is_in_header(language: str, words: list[str]) -> bool:
    """Whether a brace here belongs to a result's type, or to a constructor's initializers."""
    if language == "go":
        return words[:1] == ["func"] and words[-1] in ("struct", "interface")
    return language == "cpp" and "( :" in " ".join(words) and words[-1] not in ("(", "{")


def _without_generics(words: list[str]) -> str:
    text = re.sub(r"(?<!operator) >>", " > >", " ".join(words))
    while (plain := re.sub(r"(?<!operator) < [^<>]*>", "", text)) != text:
        text = plain
    return text


def _container(words: list[str]) -> str:
    text = _without_generics(words)
    found = re.search(rf"\b(?:impl .* for|{'|'.join(_CONTAINERS)}) (?:\w+ :: )*(\w+)", text)
    return found[1] if found else ""


def _named(
    language: str, head: Sequence[Sequence[SourceToken]], owner: str
) -> tuple[str, str] | None:
    """The owner and the name, if this is a function's header. A bracket stands for its pair."""
    words = [part[0].text for part in head]
    patterns = {
        "rust": r"\bfn (?P<name>\w+)",
        "go": r"^func (?:\( )?(?P<name>\w+) [(\[]",
        "cpp": r"^[^=(]*?(?:(?P<owner>\w+) :: )?"
        r"(?P<name>\boperator .+?|(?:~ )?\b\w+) \(",
        "java": rf"^[^=]*\b(?P<name>\w+ (?=\()|{owner}$)(?:\((?: throws .*)?)?$",
        "javascript": r"(?P<name>[\w$]+) (?:[=:] )?(?:async )?"
        r"(?:(?:function (?:\* )?)?\(|(?:\(|[\w$]+) =>)$",
    }
    found = re.search(patterns[language], _without_generics(words))
    is_type = language in ("java", "javascript") and _container(words)
    if not found or is_type or not found["name"] or found["name"].strip() in _NOT_NAMES:
        return None
    if language == "go" and words[1] == "(":
        receiver = [part[0] for part in outer_parts(head[1][1:-1]) if part[0].kind == "name"]
        owner = receiver[-1].text if receiver else ""
    return found.groupdict().get("owner") or owner, found["name"].replace(" ", "")
