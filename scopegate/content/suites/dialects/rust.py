"""Rust: `#[test]` and the attributes like it, in any source file."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from scopegate.content.suites.dialect import (
    Check,
    Declaration,
    Dialect,
    RunCondition,
    node_types,
    strongest,
)
from scopegate.content.suites.dialects.conditions import OPPOSITE, state_under
from scopegate.content.suites.model import RunState
from scopegate.content.suites.source import line_of, parts_of, text_of

_TEST = re.compile(r"(\w+_)?test|rstest|test_case|test_matrix|quickcheck|proptest|parameterized")
_ROWS = frozenset({"case", "test_case", "test_matrix", "parameterized", "apply"})
_ASSERTION = re.compile(r"(\w+_)?assert\w*|(check|expect|verify)(_\w+)?|panic|unreachable")
_CHECKING_HELPER = re.compile(r"(assert|check|verify)(_\w+)?")
_OPPOSITES = {".is_ok()": ".is_err()", ".is_some()": ".is_none()"}
_MAX_CFG_DEPTH = 8


class Rust(Dialect):
    string_types = frozenset({"string_literal", "raw_string_literal"})
    literal_types = frozenset(
        {"integer_literal", "float_literal", "boolean_literal", "char_literal"}
    )
    attribute_types = frozenset({"attribute_item"})
    closure_types = frozenset({"closure_expression", "async_block", "function_item"})
    branch_types = frozenset({"if_expression"})
    choice_types = frozenset({"match_arm", "let_declaration"})  # the second for `let … else`
    loop_types = frozenset({"for_expression", "while_expression"})
    plain_types = node_types(
        """
        field_expression field_identifier generic_type primitive_type reference_expression
        scoped_identifier scoped_type_identifier self token_tree try_expression type_arguments
        type_identifier use_declaration
        """
    )

    def file_mark(self) -> RunCondition:
        return _mark_of(_inner_attributes(self.source.root))

    def declaration(self, node: Node, attributes: Sequence[Node]) -> Declaration | None:
        if node.type not in ("mod_item", "function_item"):
            return None
        name = text_of(node.child_by_field_name("name"))
        body = node.child_by_field_name("body")
        mark = _mark_of([*attributes, *_inner_attributes(body)])
        if node.type == "mod_item":
            return Declaration("group", name, body, mark)
        applied = [each for item in attributes for each in _applied(item)]
        tests = [state for word, state, _ in applied if _TEST.fullmatch(word)]
        if not tests:
            return None
        if set(tests) == {"off"}:
            mark = RunCondition("off", line_of(attributes[0]))
        rows = tuple(item for word, _, item in applied if word in _ROWS)
        panics = tuple(item for word, _, item in applied if word == "should_panic")
        return Declaration("test", name, body, mark, rows=rows, expected_failures=panics)

    def helper_name(self, node: Node) -> str | None:
        if node.type == "function_item":
            return text_of(node.child_by_field_name("name"))
        return None

    def called_name(self, node: Node) -> str | None:
        if node.type != "call_expression":
            return None
        function = node.child_by_field_name("function")
        if function is not None and function.type == "generic_function":
            function = function.child_by_field_name("function")
        if function is None or function.type != "identifier":
            return None
        return text_of(function)

    def check(self, node: Node) -> Check | None:
        if _CHECKING_HELPER.fullmatch(self.called_name(node) or ""):
            return Check()
        if node.type != "macro_invocation":
            return None
        name = text_of(node.child_by_field_name("macro")).rpartition("::")[2]
        tree = parts_of(node)[-1]
        if not _ASSERTION.fullmatch(name):
            # A macro's arguments aren't parsed, so one that wraps assertions counts as one.
            wraps = any(word.startswith("assert") for word in self.source.words(tree))
            return Check() if wraps else None
        arguments = _arguments(tree)
        if name in ("assert", "debug_assert") and arguments:
            condition = arguments[0]
            is_weak = [text_of(part) for part in condition[-2:]] == ["is_some", "()"]
            choices = _split(condition, "||")
            always = any(map(self._always_holds, choices)) or _covers_both_cases(choices)
            return Check(is_weak=is_weak, can_fail=not always)
        if name in ("assert_eq", "assert_ne", "debug_assert_eq") and len(arguments) > 1:
            return Check(can_fail=not self._are_settled(arguments[0], arguments[1]))
        return Check()

    def _always_holds(self, condition: list[Node]) -> bool:
        sides = _split(condition, "==")
        if len(sides) == 2:
            return self._are_settled(*sides)
        if len(condition) == 1:
            return self.source.truth(condition[0]) is True
        return all(self.source.is_constant(part) for part in condition)

    def _are_settled(self, left: list[Node], right: list[Node]) -> bool:
        """Say whether two runs of tokens are the same, or are both constant."""
        if len(left) == len(right) and all(map(self.source.are_same, left, right)):
            return True
        return all(self.source.is_constant(part) for part in left + right)

    def is_return(self, node: Node) -> bool:
        return node.type == "return_expression"


def _covers_both_cases(choices: list[list[Node]]) -> bool:
    """Say whether one of the choices must hold, as with `a.is_ok() || a.is_err()`."""
    texts = {"".join(map(text_of, choice)) for choice in choices}
    return any(
        text.endswith(case) and text.removesuffix(case) + opposite in texts
        for text in texts
        for case, opposite in _OPPOSITES.items()
    )


def _split(nodes: Sequence[Node], separator: str) -> list[list[Node]]:
    runs: list[list[Node]] = [[]]
    for node in nodes:
        if node.type == separator:
            runs.append([])
        elif not node.is_extra:
            runs[-1].append(node)
    return [run for run in runs if run]


def _arguments(tree: Node | None) -> list[list[Node]]:
    """Return the runs of tokens between the commas of a macro or an attribute."""
    if tree is None:
        return []
    return _split(tree.children[1:-1], ",")


def _inner_attributes(body: Node | None) -> list[Node]:
    return [part for part in parts_of(body) if part.type == "inner_attribute_item"]


def _attribute(item: Node) -> tuple[str, list[list[Node]]]:
    """Return the last word of an attribute's name, and its arguments."""
    for attribute in parts_of(item):
        for path in parts_of(attribute)[:1]:
            arguments = _arguments(attribute.child_by_field_name("arguments"))
            return text_of(path).rpartition("::")[2].strip(), arguments
    return "", []


def _applied(item: Node) -> list[tuple[str, RunState, Node]]:
    """Return the attributes that an item applies, and whether each is applied in a test run."""
    name, arguments = _attribute(item)
    if name != "cfg_attr" or not arguments:
        return [(name, "runs", item)]
    state = state_under(_condition(arguments[0]))
    applied = []
    for run in arguments[1:]:
        words = [text_of(part) for part in run if part.type == "identifier"]
        applied.extend([(word, state, item) for word in words[-1:]])
    return applied


def _mark_of(attributes: Sequence[Node]) -> RunCondition:
    marks = []
    for item in attributes:
        name, arguments = _attribute(item)
        if name == "cfg" and arguments:
            marks.append(RunCondition(state_under(_condition(arguments[0])), line_of(item)))
        for word, state, _ in _applied(item):
            if word == "ignore":
                marks.append(RunCondition(OPPOSITE[state], line_of(item)))
    return strongest(*marks)


def _condition(predicate: list[Node], depth: int = 0) -> str:
    """Return a `cfg` predicate, written with `!`, `&&` and `||`."""
    name = text_of(predicate[0])
    if predicate[-1].type != "token_tree" or depth == _MAX_CFG_DEPTH:
        if name == "test":
            return "true"
        return re.sub(r"\W", "_", "".join(text_of(part) for part in predicate))
    parts = [_condition(run, depth + 1) for run in _arguments(predicate[-1])]
    if name == "not":
        return "!" + "".join(parts)
    if name == "any":
        return f"({'||'.join(parts) or 'false'})"
    return f"({'&&'.join(parts) or 'true'})"


DIALECT = Rust
