"""A script for the sandbox: prints the faults in Python files that flake8 calls fatal.

The compiler finds most. The other two are undefined names (F821), and local variables that hide
a global one and are read before they are set (F823).
"""

import ast
import builtins
import symtable
import sys
import warnings
from collections.abc import Iterator

_IMPLICIT = """
__file__ __path__ __builtins__ __annotations__ __cached__ __class__ __module__ __qualname__
WindowsError exit quit help copyright credits license
"""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*_FUNCTIONS, *_COMPREHENSIONS, ast.Lambda, ast.ClassDef)


def faults(source: bytes, path: str) -> list[tuple[int, str]]:
    """Each with its line."""
    try:
        compile(source, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        return [(error.lineno or 1, f"{type(error).__name__}: {error.msg}")]
    tree = ast.parse(source)
    scopes = [symtable.symtable(ast.unparse(tree), path, "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    defined = {
        symbol.get_name()
        for scope in scopes
        for symbol in scope.get_symbols()
        if (symbol.is_assigned() or symbol.is_imported())
        and (scope is scopes[0] or symbol.is_declared_global())
    }
    # The symbol table misses those that a comprehension binds at the top of a module.
    defined |= {
        node.target.id
        for statement in tree.body
        if not isinstance(statement, _SCOPES)
        for node in ast.walk(statement)
        if isinstance(node, ast.NamedExpr)
    }
    used = {
        s.get_name() for t in scopes for s in t.get_symbols() if s.is_global() and s.is_referenced()
    }
    undefined = used - defined - {*vars(builtins), *_IMPLICIT.split()}
    return sorted({*_undefined(tree, undefined), *_read_too_early(tree, defined)})


def _undefined(tree: ast.AST, names: set[str]) -> Iterator[tuple[int, str]]:
    """A star import may define any name, and code that expects a NameError knows of it."""
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.alias) and node.name == "*" for node in nodes):
        return
    reads = [node for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Load]
    if not any(node.id == "NameError" for node in reads):
        for name in names:
            if lines := [node.lineno for node in reads if node.id == name]:
                yield min(lines), f"undefined name '{name}'"


def _read_too_early(tree: ast.AST, module_names: set[str]) -> Iterator[tuple[int, str]]:
    for function in (node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)):
        nodes = [node for statement in function.body for node in _as_run(statement)]
        settled = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        first_read: dict[str, int] = {}
        for node in nodes:
            if isinstance(node, (ast.Global, ast.Nonlocal)):
                settled.update(node.names)
            elif isinstance(node, ast.alias):
                settled.add(node.asname or node.name)
            elif isinstance(name := getattr(node, "name", None), str):
                settled.add(name)  # of a function, a class, a caught exception or a pattern
            elif isinstance(node, ast.Name) and node.id in module_names - settled:
                if isinstance(node.ctx, ast.Load):
                    first_read.setdefault(node.id, node.lineno)
                    continue
                settled.add(node.id)
                if line := first_read.get(node.id):
                    yield line, f"local variable '{node.id}' is read before it is assigned"


def _as_run(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of one scope, with each value before the name that it is assigned to."""
    yield node
    if isinstance(node, _SCOPES):
        return
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield ast.copy_location(ast.Name(node.target.id, ast.Load()), node)
    first = [getattr(node, field, None) for field in ("test", "value", "iter")]
    for child in sorted(ast.iter_child_nodes(node), key=lambda each: each not in first):
        yield from _as_run(child)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:]:
        with open(name, "rb") as file:
            for number, message in faults(file.read(), name):
                print(f"{name}:{number}: {message}")
