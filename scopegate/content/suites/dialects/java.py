"""Java: JUnit 3, 4 and 5 and TestNG, with AssertJ, Truth, Hamcrest, Mockito and HTTP clients."""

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
from scopegate.content.suites.dialects.assert_calls import (
    MAX_LINKS,
    Link,
    fluent_check,
    plain_check,
)
from scopegate.content.suites.source import SourceTokens, line_of, parts_of, text_of

_CLASSES = frozenset({"class_declaration", "interface_declaration", "record_declaration"})
_TEST = re.compile(r"\w*Test|TestFactory|TestTemplate|Theory|Property")
_SET_UP = re.compile(r"Before(Each|All|Class|Method|Test)?")
_ROWS = re.compile(r"\w+Sources?|Parameters")
_CONDITION = re.compile(r"(Disabled|Enabled)(On|If|For|In)\w*")
_ASSERTION = re.compile(r"(assert|verify)([A-Z_]\w*)?|fail|expect(Message|Cause|Throws)?")
# For WebTestClient and REST Assured: the link that turns to the response, and those that check it.
_RESPONSE_CHECKS = (
    (
        re.compile(r"expect(Status|Header|Cookie|Body|BodyList)"),
        re.compile(r"(is|has|doesNot)[A-Z\d]\w*|(value|content|contains)\w*|exists|json|xml"),
    ),
    (re.compile("then"), re.compile(r"status(Code|Line)|body|headers?|cookies?|contentType|time")),
)
_ASSUMPTION = re.compile(r"assume(True|False|That|NotNull|NoException)?")
_ANY_TIMES = (["atLeast 0"], ["Mockito . atLeast 0"])
_SKIP_EXCEPTIONS = frozenset(
    {"SkipException", "TestAbortedException", "AssumptionViolatedException"}
)
_FAILURES = frozenset(
    {"Throwable", "Error", "AssertionError", "AssertionFailedError", "ComparisonFailure"}
)


class Java(Dialect):
    string_types = frozenset({"string_literal"})
    literal_types = frozenset(
        {"decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"}
        | {"character_literal", "true", "false", "null_literal"}
    )
    closure_types = frozenset(
        {"lambda_expression", "method_declaration", "constructor_declaration"}
    )
    choice_types = frozenset({"switch_block"})
    loop_types = frozenset({"for_statement", "enhanced_for_statement", "while_statement"})
    plain_types = node_types(
        """
        argument_list cast_expression expression_statement field_access generic_type
        import_declaration local_variable_declaration method_reference scoped_identifier this
        type_arguments type_identifier variable_declarator
        """
    )

    def __init__(self, source: SourceTokens) -> None:
        super().__init__(source)
        self._has_annotations = re.search(r"org\.(junit|testng)", text_of(source.root)) is not None
        self._junit3_members: set[Node] = set()
        self._members: set[Node] = set()

    def declaration(self, node: Node, attributes: Sequence[Node]) -> Declaration | None:
        if node.type in _CLASSES:
            return self._group(node)
        if node.type != "method_declaration":
            return None
        name, body = _name(node), node.child_by_field_name("body")
        words, annotations = _modifiers(node)
        is_junit3 = node in self._junit3_members
        if any(map(_SET_UP.fullmatch, annotations)) or (is_junit3 and name == "setUp"):
            return Declaration("setup", "", body)
        tests = [each for word, each in annotations.items() if _TEST.fullmatch(word)]
        if not tests and not (is_junit3 and name.startswith("test") and "public" in words):
            return None
        mark = self._mark(annotations)
        if words & {"private", "static"}:
            mark = RunCondition("off", line_of(node))
        rows = tuple(each for word, each in annotations.items() if _ROWS.fullmatch(word))
        expected = tuple(
            test
            for test in tests
            if {"expected", "expectedExceptions"} & {*self.source.words(test)}
        )
        return Declaration("test", name, body, mark, rows=rows, expected_failures=expected)

    def _group(self, node: Node) -> Declaration:
        body = node.child_by_field_name("body")
        words, annotations = _modifiers(node)
        parent = text_of(node.child_by_field_name("superclass"))
        if re.search(r"\bTestCase$", parent) or (parent and not self._has_annotations):
            self._junit3_members.update(parts_of(body))
        self._members.update(parts_of(body))
        mark = self._mark(annotations)
        is_inner = node in self._members and node.type == "class_declaration"
        if is_inner and not words & {"static", "abstract"} and "Nested" not in annotations:
            mark = RunCondition("off", line_of(node))
        return Declaration("group", _name(node), body, mark)

    def _mark(self, annotations: dict[str, Node]) -> RunCondition:
        marks = []
        for name, node in annotations.items():
            spelling = self.source.spelling(node)
            is_disabled = name == "Test" and "enabled = false" in spelling
            if name in ("Disabled", "Ignore") or is_disabled:
                marks.append(RunCondition("off", line_of(node)))
            elif _CONDITION.fullmatch(name) or "disabledWithoutDocker = true" in spelling:
                marks.append(RunCondition("conditional", line_of(node)))
        return strongest(*marks)

    def helper_name(self, node: Node) -> str | None:
        if node.type == "method_declaration" and node in self._members:
            return _name(node)
        return None

    def called_name(self, node: Node) -> str | None:
        if node.type != "method_invocation":
            return None
        owner = node.child_by_field_name("object")
        return _name(node) if owner is None or owner.type == "this" else None

    def check(self, node: Node) -> Check | None:
        if node.type == "assert_statement":
            return Check(parts_of(node)[:1])
        if node.type == "throw_statement" and _FAILURES.intersection(self.source.words(node)[:1]):
            return Check()
        links = _chain(node)
        if _checks_a_response(links):
            # Each such link is an assertion, so its span can't start where the chain does.
            return Check(
                span=node.child_by_field_name("arguments" if links[-1].arguments else "name")
            )
        for index, (name, arguments) in enumerate(links):
            rest = links[index + 1 :]
            if name == "then" and rest and rest[0].name.startswith("should"):
                return Check()
            if name == "then" and not arguments and rest and rest[0].name == "assertThat":
                return None  # in REST Assured it is only a filler
            if name == "assertThat" and len(arguments) == 1:
                return fluent_check(self.source, arguments, rest)
            if name == "assertThat" and arguments:
                return fluent_check(
                    self.source, arguments[-2:-1], _chain(arguments[-1]) or [Link("")]
                )
            if name == "verify" and list(map(self.source.spelling, arguments[1:])) in _ANY_TIMES:
                return Check(can_fail=False)
            if _ASSERTION.fullmatch(name):
                return plain_check(self.source, name, arguments)
        return None

    def skip(self, node: Node) -> RunCondition | None:
        if node.type == "throw_statement" and _SKIP_EXCEPTIONS.intersection(
            self.source.words(node)
        ):
            return RunCondition("off", line_of(node))
        if node.type != "method_invocation":
            return None
        name = _name(node)
        if name == "abort":
            owner = text_of(node.child_by_field_name("object"))
            if not owner or owner.endswith("Assumptions"):
                return RunCondition("off", line_of(node))
        if not _ASSUMPTION.fullmatch(name):
            return None
        arguments = parts_of(node.child_by_field_name("arguments"))
        conditions = [each for each in arguments if each.type not in self.string_types]
        if name in ("assumeTrue", "assumeFalse") and conditions:
            return self.skip_when(node, conditions[0], name == "assumeFalse")
        return RunCondition("conditional", line_of(node))

    def catches_failures(self, clause: Node) -> bool:
        return any(_FAILURES.intersection(self.source.words(part)) for part in parts_of(clause)[:1])


def _name(node: Node) -> str:
    return text_of(node.child_by_field_name("name"))


def _modifiers(node: Node) -> tuple[set[str], dict[str, Node]]:
    """Return a declaration's keywords, and its annotations by their simple names."""
    words, annotations = set(), {}
    for part in parts_of(node):
        if part.type != "modifiers":
            continue
        for modifier in part.children:
            if modifier.type.endswith("annotation"):
                annotations[_name(modifier).rpartition(".")[2]] = modifier
            else:
                words.add(modifier.type)
    return words, annotations


def _checks_a_response(links: list[Link]) -> bool:
    """Say whether a chain's last link asserts something of an HTTP response."""
    if len(links) < 2:
        return False
    *earlier, last = (link.name for link in links)
    if last in ("andExpect", "andExpectAll"):
        return True
    if "extract" in earlier or earlier[-1] == "log":
        return False
    return any(
        check.fullmatch(last) and any(map(opening.fullmatch, earlier))
        for opening, check in _RESPONSE_CHECKS
    )


def _chain(node: Node | None) -> list[Link]:
    """Return the calls of a chain that ends at this node, from the first."""
    links: list[Link] = []
    while node is not None and node.type == "method_invocation" and len(links) < MAX_LINKS:
        links.append(Link(_name(node), parts_of(node.child_by_field_name("arguments"))))
        node = node.child_by_field_name("object")
    return links[::-1]


DIALECT = Java
