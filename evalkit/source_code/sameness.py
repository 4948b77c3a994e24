"""Whether two solutions are one program, written down in two ways."""

import ast
import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from itertools import groupby

from evalkit.source_code.functions import functions_of, parsed, tidied
from evalkit.source_code.tokens import SourceToken, tokens_of

_LAYOUT = {*"(){};,", "const", "let", "var", "final", "pass"}
_IMPORT = re.compile(r"^[ \t]*(#[ \t]*include|import|using namespace)\b[^;\n]*", re.MULTILINE)


def essence(language: str, files: Mapping[str, str]) -> Hashable:
    """What is left without comments, layout, names, imports, type hints and the order of functions.

    Two programs that differ a little can have one essence, so it never stands in for a test run.
    """
    functions, rest = [], list[tuple[str, ...]]()
    for text in files.values():
        bare = _without_hints(text) if language == "python" else _IMPORT.sub("", text)
        source = tidied(language, bare)
        outside = tokens_of(language, source)
        for function in functions_of(language, source):
            span = range(source.rfind(function.header, 0, function.start), function.end)
            functions.append(_unnamed(token for token in outside if token.start in span))
            outside = [token for token in outside if token.start not in span]
        rest += _top_level(language, source, outside)
    return tuple(sorted(functions)), tuple(sorted(rest))


def _top_level(language: str, source: str, tokens: list[SourceToken]) -> list[tuple[str, ...]]:
    """A Python script's logic is in its lines. Elsewhere these are declarations, in any layout."""
    if language == "python":
        lines = groupby(tokens, key=lambda token: source.rfind("\n", 0, token.start))
        parts = [_unnamed(line) for _, line in lines]
    else:
        parts = [_unnamed([token]) for token in tokens]
    return [part for part in parts if part]


def _unnamed(tokens: Iterable[SourceToken]) -> tuple[str, ...]:
    """Each name becomes the rank of its first use."""
    ranks: dict[str, int] = {}
    return tuple(
        f"name {ranks.setdefault(text, len(ranks))}" if kind == "name" else text.strip("'\"`")
        for kind, text, _ in tokens
        if text not in _LAYOUT
    )


def _without_hints(source: str) -> str:
    if tree := parsed(source):
        with suppress(ValueError, RecursionError):
            return ast.unparse(ast.fix_missing_locations(_HintRemover().visit(tree)))
    return source


class _HintRemover(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        elif isinstance(node, ast.AnnAssign):
            node = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        elif isinstance(node, ast.Import | ast.ImportFrom):
            node = ast.Pass()
        return self.generic_visit(node)
