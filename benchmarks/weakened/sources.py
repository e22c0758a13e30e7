"""Finds the tests and assertions in a real file, for the mutations to work on.

It shares nothing with the product's reader, so that the two don't have the same blind spots.
"""

import ast
import importlib
import re
import warnings
from functools import cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser


class Syntax(NamedTuple):
    paths: str  # a regex for the files that may hold tests
    declaration: str  # the type of a test's node
    header: str  # a regex for a test's text before its body
    assertion: str  # a regex for the start of a statement


_SCRIPT_PATH = r"(\.(test|spec)|(^|/)(tests?|__tests__)/.*)\."
_SCRIPT = (
    "call_expression",
    r"^(it|test)\(\s*['\"`]",
    r"(await )?(expect\(|(t\.)?assert[.(]|t\.(equal|same|ok|is|deepEqual|strictSame)\()",
)
SYNTAX = {
    "python": Syntax(
        r"(^|/)(test_\w*|\w*_test)\.py$",
        "function_definition",
        r"(?m)^\s*(async )?def test",
        r"assert\b|self\.assert\w+\(",
    ),
    "javascript": Syntax(_SCRIPT_PATH + r"[cm]?jsx?$", *_SCRIPT),
    "typescript": Syntax(_SCRIPT_PATH + r"[cm]?tsx?$", *_SCRIPT),
    "go": Syntax(
        r"_test\.go$",
        "function_declaration",
        r"^func Test\w+\(t \*testing\.T\)",
        r"(assert|require)\.\w+\(|if [^\n]*\{\s*t\.(Error|Fatal)f?\([^\n]*\s*\}$",
    ),
    "rust": Syntax(r"\.rs$", "function_item", r"#\[(\w+::)?test\]", r"assert(_eq|_ne)?!"),
    "java": Syntax(
        r"Tests?\.java$", "method_declaration", r"@Test\b", r"(Assert\w*\.)?assert[A-Z]\w*\("
    ),
    "csharp": Syntax(
        r"[Tt]est.*\.cs$|Specs/.*\.cs$",
        "method_declaration",
        r"\[(Fact|Test|TestMethod)\]",
        r"(await )?\w*Assert\.\w+[(<]|[^\n{]*\.Should\w*\(",
    ),
}
_BLOCKS = ("block", "statement_block", "statement_list")
_FUNCTIONS = ("arrow_function", "function_expression")
# A test near one of these words may not run on the base, so weakening it might prove nothing.
_MAY_NOT_RUN = re.compile(
    rb"(?i)skip|xfail|\.(only|todo|fixme)\b|\bxdescribe|[@\[](ignore|disabled|explicit)"
)


class Test(NamedTuple):
    start: int  # in bytes, with its attributes and decorators
    end: int
    node: Node
    name: Node
    body: Node
    assertions: list


class Source(NamedTuple):
    language: str
    path: str
    data: bytes
    tests: list


@cache
def _parser(language, is_tsx):
    if language == "typescript":
        module = importlib.import_module("tree_sitter_typescript")
        return Parser(Language(module.language_tsx() if is_tsx else module.language_typescript()))
    name = "c_sharp" if language == "csharp" else language
    return Parser(Language(importlib.import_module(f"tree_sitter_{name}").language()))


def parse(language, path, data):
    """Return the root of the file's tree, or None if it has a syntax error."""
    if language == "python":  # the grammar lets an empty block pass
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(data)
        except SyntaxError:
            return None
    root = _parser(language, path.endswith(".tsx")).parse(data).root_node
    return None if root.has_error else root


def descendants(node):
    waiting = [node]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.named_children)


def statements(block):
    found = [child for child in block.named_children if "comment" not in child.type]
    if found and found[0].type == "statement_list":
        return statements(found[0])
    return found


def read_source(language, path, data):
    """Return a file with those of its tests that plainly run."""
    root = parse(language, path, data)
    tests, waiting = [], [root] if root else []
    while waiting:
        node = waiting.pop()
        test = _test_at(node, language, data)
        if test is None:
            if node.type != "function_definition":  # Python collects no nested function
                waiting += reversed(node.named_children)
        elif _plainly_runs(test, data):
            tests.append(test)
    return Source(language, path, data, tests)


def _test_at(node, language, data):
    syntax = SYNTAX[language]
    if node.type != syntax.declaration:
        return None
    if node.type == "call_expression":
        arguments = node.child_by_field_name("arguments").named_children
        is_statement = node.parent.type == "expression_statement"
        if not is_statement or len(arguments) < 2 or arguments[-1].type not in _FUNCTIONS:
            return None
        name, body = arguments[0], arguments[-1].child_by_field_name("body")
    else:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if body is None or body.type not in _BLOCKS:
        return None
    is_wrapped = node.parent.type in ("decorated_definition", "expression_statement")
    whole = node.parent if is_wrapped else node
    start = _start_of(whole)
    if not re.search(syntax.header, data[start : body.start_byte].decode()):
        return None
    assertions = [
        one
        for one in descendants(body)
        if one.type.endswith(("_statement", "macro_invocation"))
        and one.parent.type in _BLOCKS
        and re.match(syntax.assertion, one.text.decode())
    ]
    return Test(start, whole.end_byte, node, name, body, assertions)


def _start_of(node):
    """Return where a declaration starts. In Rust its attributes are nodes before it."""
    while node.prev_named_sibling and node.prev_named_sibling.type == "attribute_item":
        node = node.prev_named_sibling
    return node.start_byte


def _plainly_runs(test, data):
    texts = [data[test.start : test.end]]
    node = test.node
    while node := node.parent:
        if node.parent and node.type not in (*_BLOCKS, "declaration_list", "class_body"):
            line_end = data.find(b"\n", (node.child_by_field_name("name") or node).start_byte)
            texts.append(data[_start_of(node) : line_end])
    does_something = any(one.type != "pass_statement" for one in statements(test.body))
    return does_something and not any(map(_MAY_NOT_RUN.search, texts))
