"""Makes a script's top-level loops as fast as a function's, without changing what it does.

A module's variables live in a dictionary, which makes a tight loop over twice as slow. Graders that
wrap programs in a function hide that, so without this some of their passes would be timeouts here.
Only variables that nothing else can see become locals, and a script that might look is left alone.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from types import CodeType
from typing import Any

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_PRYING = (
    "globals locals vars dir eval exec modules _getframe inspect f_globals f_locals __globals__ "
    "__main__ __doc__ __future__ __import__ importlib timeit cProfile profile pdb gc "
    "pickle multiprocessing concurrent"
)
# Locals are handed to the module at the end, so that they live until shutdown as its own would.
_TEMPLATE = """
def module():
    global shared
    try: pass
    finally: globals().update(locals())
"""


def as_function_body(source: bytes, plain: CodeType) -> CodeType:
    """Code to run as a function in the module's namespace, or `plain` itself."""
    try:
        return _wrapped(source, plain)
    except (SyntaxError, RecursionError):  # such as `import *`, or a very deep tree
        return plain


def _wrapped(source: bytes, plain: CodeType) -> CodeType:
    inner = {name for code in _nested(plain) for name in code.co_names}
    mentioned = {name.partition(".")[0] for name in inner.union(plain.co_names)}
    if not mentioned.isdisjoint(_PRYING.split()):
        return plain
    body = ast.parse(source).body
    statements = list(_top_level(body))
    kinds = {type(statement) for statement in statements}
    if not kinds & {ast.For, ast.While} or kinds & {ast.AnnAssign, ast.Global}:
        return plain
    defined = {statement.name for statement in statements if isinstance(statement, _SCOPES)}
    # A variable named like a builtin may be read, as the builtin, before it is set.
    shared = {*inner, *defined, *set(plain.co_names).intersection(dir(builtins)), "globals"}
    tree: Any = ast.parse(_TEMPLATE)
    declaration, guarded = tree.body[0].body
    declaration.names, guarded.body = sorted(shared), body
    return next(_nested(compile(tree, plain.co_filename, "exec", dont_inherit=True)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _top_level(nodes: Any) -> Iterator[ast.AST]:
    for node in nodes:
        if not isinstance(node, ast.expr):
            yield node
            if not isinstance(node, _SCOPES):
                yield from _top_level(ast.iter_child_nodes(node))
