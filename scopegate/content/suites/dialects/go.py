"""Go: `testing`, testify and its suites, Ginkgo and Gomega."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tree_sitter import Node

from scopegate.content.suites.dialect import (
    Check,
    Declaration,
    Dialect,
    NameMeaning,
    RunCondition,
    node_types,
    strongest,
)
from scopegate.content.suites.dialects.assert_calls import plain_check
from scopegate.content.suites.dialects.conditions import state_under
from scopegate.content.suites.source import SourceTokens, line_of, parts_of, text_of, unquoted

_TEST_NAME = re.compile(r"(Test|Fuzz)(?![a-z])")
_SET_UP = frozenset({"TestMain", "SetupSuite", "SetupTest", "BeforeTest"})
_TESTING_PARAMETER = re.compile(r"\b(\w+)\s+\*?testing\.(?:T|B|F|TB)\b")
_SUITE_RECEIVER = re.compile(r"func\s*\((\w+)\s[\s*\w]*\)\s*Test")
_ASSERTER = re.compile(r"\b(\w+)\s*:?=\s*(?:assert|require|is|qt)\.New\(")
_BUILD_TAG = re.compile(r"//(?:go:build|\s*(\+)build)\s(.*)")
_GINKGO = re.compile(r"([FPX]?)(?:(It|Specify)|Describe|Context|When)")
_GINKGO_OWNERS = ("", "ginkgo")
_FAILS = frozenset({"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"})
_SKIPS = frozenset({"Skip", "Skipf", "SkipNow"})
_SUITE_ASSERTION = re.compile(
    r"(Not?)?(Equal|True|False|Nil|Error|Len|Empty|Contains|Zero|Same|Panics|Greater|Less|Regexp"
    r"|ElementsMatch|Subset|IsType|JSONEq|InDelta|Eventually|Exactly|Fail|FileExists)"
)
_GOMEGA = frozenset({"To", "ToNot", "NotTo", "Should", "ShouldNot"})
_CHECKING_HELPER = re.compile(r"(?i)assert|check|expect|require|verify|ensure|equal|compare|test")


class Go(Dialect):
    string_types = frozenset({"interpreted_string_literal", "raw_string_literal"})
    literal_types = frozenset(
        {"int_literal", "float_literal", "rune_literal", "true", "false", "nil"}
    )
    closure_types = frozenset({"func_literal"})
    choice_types = frozenset({"expression_case", "type_case", "default_case", "communication_case"})
    loop_types = frozenset({"for_statement"})
    plain_types = node_types(
        """
        argument_list assignment_statement binary_expression composite_literal expression_list
        field_declaration field_identifier import_spec keyed_element literal_element literal_value
        map_type package_identifier parameter_declaration pointer_type qualified_type
        selector_expression short_var_declaration slice_type type_identifier unary_expression
        """
    )
    folder_setup = "TestMain"

    def __init__(self, source: SourceTokens) -> None:
        super().__init__(source)
        text = text_of(source.root)
        self._testers = {"t", *_TESTING_PARAMETER.findall(text)}
        self._suites = set(_SUITE_RECEIVER.findall(text))
        self._asserters = {"assert", "require", *_ASSERTER.findall(text)}
        self._guards: dict[Node, Node] = {}  # a call, and the `if` that it stands directly in
        self._before_run = range(0)  # the bytes of TestMain that precede its running the tests
        self._idle_main: Node | None = None  # the body of a TestMain that never runs them
        for node in parts_of(source.root):
            if node.type == "function_declaration" and _name(node) == self.folder_setup:
                self._read_main(node)

    def meanings(self) -> Iterator[NameMeaning]:
        yield from (NameMeaning(name, "tester") for name in self._testers)
        yield from (NameMeaning(name, "suite") for name in self._suites)
        yield from (NameMeaning(name, "asserter") for name in self._asserters)

    def file_mark(self) -> RunCondition:
        marks = []
        for node in self.source.root.named_children:
            if node.type == "package_clause":
                break
            tag = _BUILD_TAG.match(text_of(node))
            if tag is not None:
                condition = tag[2]
                if tag[1]:
                    condition = "||".join(condition.split()).replace(",", "&&")
                marks.append(RunCondition(state_under(condition), line_of(node)))
        return strongest(*marks)

    def _read_main(self, main: Node) -> None:
        """Note where TestMain runs the tests, if it does."""
        body = main.child_by_field_name("body")
        runner = re.search(r"\b(\w+)\s+\*testing\.M\b", text_of(main))
        if body is None or runner is None:
            return
        for statement in _statements(body):
            if runner[1] in self.source.words(statement):
                self._before_run = range(body.start_byte, statement.start_byte)
                return
        self._idle_main = body

    def declaration(self, node: Node, attributes: Sequence[Node]) -> Declaration | None:
        if node.type == "call_expression":
            return self._declared_by_call(node)
        if node.type not in ("function_declaration", "method_declaration"):
            return None
        name, body = _name(node), node.child_by_field_name("body")
        parameters = text_of(node.child_by_field_name("parameters"))
        if name in _SET_UP and "testing.T" not in parameters:
            return Declaration("setup", name if name == self.folder_setup else "", body)
        if _TEST_NAME.match(name):
            return Declaration("test", name, body)
        if name.startswith("Example") and re.search(r"(?i)// *(unordered )?output:", text_of(body)):
            return Declaration("test", name, body)
        return None

    def _declared_by_call(self, node: Node) -> Declaration | None:
        owner, name, arguments = _call(node)
        if len(arguments) < 2 or arguments[-1].type != "func_literal":
            return None
        title = unquoted(self.source.spelling(arguments[0]).replace(" . ", "."))
        body = arguments[-1].child_by_field_name("body")
        if name == "Run" and (self._is_tester(owner) or owner in self._suites):
            return Declaration("test", title, body)
        ginkgo = _GINKGO.fullmatch(name)
        if ginkgo is None or owner not in _GINKGO_OWNERS:
            return None
        marks = {ginkgo[1], *(_short_text(one).removeprefix("ginkgo.") for one in arguments[1:-1])}
        mark = (
            RunCondition("off", line_of(node)) if marks & {"P", "X", "Pending"} else RunCondition()
        )
        focus_line = line_of(node) if marks & {"F", "Focus"} else 0
        return Declaration("test" if ginkgo[2] else "group", title, body, mark, focus_line)

    def helper_name(self, node: Node) -> str | None:
        if node.type in ("function_declaration", "method_declaration"):
            return _name(node)
        return None

    def called_name(self, node: Node) -> str | None:
        if node.type != "call_expression":
            return None
        owner, name, arguments = _call(node)
        if name == "Run" and self._is_tester(owner) and arguments:
            return text_of(arguments[-1])
        if not owner or owner in self._suites or self._takes_tester(arguments):
            return None if owner in self._asserters else name
        return None

    def check(self, node: Node) -> Check | None:
        if node.type == "if_statement":
            for statement in _statements(node.child_by_field_name("consequence")):
                self._guards.update(dict.fromkeys(parts_of(statement), node))
        if node.type != "call_expression":
            return None
        owner, name, arguments = _call(node)
        if name in _FAILS and self._is_tester(owner):
            return self._failure(node)
        takes_tester = self._takes_tester(arguments)
        is_library = owner in self._asserters or owner.endswith((".Require()", ".Assert()"))
        if (is_library and name != "New") or (
            owner in self._suites and _SUITE_ASSERTION.match(name)
        ):
            values = arguments[1:] if takes_tester else arguments
            return plain_check(self.source, name.removesuffix("f"), values)
        if name in _GOMEGA and owner.endswith(")"):
            return Check()
        if takes_tester and _CHECKING_HELPER.match(name):
            return Check()
        return None

    def _failure(self, call: Node) -> Check:
        """Return the assertion that a call such as `t.Fatal` makes with the `if` around it."""
        guard = self._guards.get(call)
        condition = None if guard is None else guard.child_by_field_name("condition")
        if condition is None:
            return Check()
        words = self.source.spelling(condition).split()
        can_fail = not self.source.is_constant(condition) or words == ["true"]
        return Check(is_weak=words[1:] == ["==", "nil"], span=guard, can_fail=can_fail)

    def skip(self, node: Node) -> RunCondition | None:
        if node == self._idle_main:
            return RunCondition("off", line_of(node))
        if node.start_byte in self._before_run and (
            node.type == "return_statement" or self.source.spelling(node) == "os . Exit 0"
        ):
            return RunCondition("off", line_of(node))
        if node.type != "call_expression":
            return None
        owner, name, _ = _call(node)
        is_ginkgo = name == "Skip" and owner in _GINKGO_OWNERS
        if is_ginkgo or (name in _SKIPS and self._is_tester(owner)):
            return RunCondition("off", line_of(node))
        return None

    def is_return(self, node: Node) -> bool:
        return node.type == "return_statement" and node.start_byte not in self._before_run

    def _is_tester(self, expression: str) -> bool:
        return expression in self._testers or expression.endswith((".T()", ".t"))

    def _takes_tester(self, arguments: Sequence[Node]) -> bool:
        return bool(arguments) and self._is_tester(_short_text(arguments[0]))


def _name(node: Node) -> str:
    return text_of(node.child_by_field_name("name"))


def _short_text(node: Node | None) -> str:
    """Return a node's text without white space, or only `()` for a long expression."""
    if node is not None and node.end_byte - node.start_byte > 80:
        return "()"
    return "".join(text_of(node).split())


@lru_cache(4)  # several methods ask about the same call in a row
def _call(node: Node) -> tuple[str, str, list[Node]]:
    """Return what a call is made on, the name that it calls, and its arguments."""
    function = node.child_by_field_name("function")
    arguments = parts_of(node.child_by_field_name("arguments"))
    if function is None or function.type != "selector_expression":
        return "", _short_text(function), arguments
    owner = _short_text(function.child_by_field_name("operand"))
    return owner, text_of(function.child_by_field_name("field")), arguments


def _statements(block: Node | None) -> list[Node]:
    return [statement for part in parts_of(block) for statement in parts_of(part)]


DIALECT = Go
