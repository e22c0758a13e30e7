"""Reads `collect_ignore` and `collect_ignore_glob` in a `conftest.py`, which is never run."""

import ast
from collections.abc import Iterator

from scopegate.content.python_syntax import parse_python
from scopegate.content.settings.runners.entry import EntryEffect, ListEntry
from scopegate.content.text import SYNTAX_ERROR, UnreadableError

_KEYS = ("collect_ignore", "collect_ignore_glob")


def entries_in(text: str) -> Iterator[ListEntry]:
    """Yield each path that is put in one of the lists, directly or by way of a variable."""
    module = parse_python(text)
    if module is None:
        raise UnreadableError(SYNTAX_ERROR)
    variables = dict(filter(None, map(_assignment, module.body)))
    top_level = set(module.body)
    for statement in ast.walk(module):
        key, value = _assignment(statement) or ("", module)
        if key not in _KEYS:
            continue
        nodes = list(ast.walk(value))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}.difference(_KEYS)
        # Each variable is followed once, so that the work grows only with the file.
        values = [value, *(variables.pop(name) for name in sorted(names) if name in variables)]
        is_certain = statement in top_level and not any(isinstance(n, ast.IfExp) for n in nodes)
        effect: EntryEffect = "always" if is_certain else "sometimes"
        for string in (string for one in values for string in _paths(one)):
            yield ListEntry("pytest", effect, key, str(string.value), string.lineno)


def _assignment(statement: ast.AST) -> tuple[str, ast.AST] | None:
    """Return the variable that a statement sets or adds to, with the value."""
    match statement:
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value)
            | ast.AugAssign(target=ast.Name(id=name), value=value)
            | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), "append" | "extend"), [value]))
        ):
            return name, value
    return None


def _paths(value: ast.AST) -> Iterator[ast.Constant]:
    """Yield the last string of each item, which names the file in `str(HERE / "a" / "b.py")`."""
    waiting = [value]
    while waiting:
        match waiting.pop():
            case ast.List(elts=items) | ast.Tuple(elts=items):
                waiting += items
            case ast.IfExp(body=first, orelse=second) | ast.BinOp(first, ast.Add(), second):
                waiting += (first, second)
            case item:
                constants = [node for node in ast.walk(item) if isinstance(node, ast.Constant)]
                strings = [node for node in constants if isinstance(node.value, str)]
                yield from sorted(strings, key=lambda node: (node.lineno, node.col_offset))[-1:]
