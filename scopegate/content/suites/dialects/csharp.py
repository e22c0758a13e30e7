"""C#: xUnit, NUnit and MSTest, with FluentAssertions, Shouldly, Moq and NSubstitute."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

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
from scopegate.content.suites.dialects.conditions import OPPOSITE, state_under
from scopegate.content.suites.source import SourceTokens, line_of, parts_of, text_of

_CLASSES = frozenset({"class_declaration", "record_declaration", "struct_declaration"})
_TEST = re.compile(r"\w*(Fact|Theory|TestMethod)|Test|TestCase|TestCaseSource")
_ROWS = re.compile(r"TestCase(Source)?|(Inline|Member|Class|Dynamic)Data|DataRow")
_SET_UP = frozenset({"SetUp", "OneTimeSetUp", "TestInitialize", "ClassInitialize"})
_CONDITION = re.compile(
    r"Platform|Culture|(OS|CI)Condition|SkipOn\w+"
    r"|\w*(Only|Windows|Linux|Unix|MacOS)\w*(Fact|Theory)"  # a project's own, by its name
)
_SKIP_ARGUMENT = re.compile(r"\b(Skip|Ignore|IgnoreReason|Explicit) [=:] (?!null|false)")
_DIRECTIVE = re.compile(r"(?:/\*\*/ //)?[ \t]*#[ \t]*(if|elif|else|endif)\b([^/]*)")
_BEFORE_DIRECTIVE = re.compile(r"(?m)^(?=[ \t]*#[ \t]*(?:if|elif|else|endif)\b)")
_TEST_CODE = re.compile(r"\[(Fact|Theory|Test|Ignore)|Assert|\.Should")
_ASSERTION = re.compile(
    r"(Assert|Verify|Should|MustHave|MustNotHave)([A-Z_]\w*)?|Received|DidNotReceive\w*"
)
_SKIPS = frozenset({"Ignore", "Inconclusive", "Skip", "Pass"})
# The value of its condition at which each of these skips.
_SKIPS_WHEN = {
    ("Skip", "If"): True,
    ("Skip", "IfNot"): False,
    ("Assert", "SkipWhen"): True,
    ("Assert", "SkipUnless"): False,
    ("Assume", "That"): False,
}
_FAILURE = re.compile(r"Exception|(Assert|Xunit|Should|Equal|True)\w*Exception")


class CSharp(Dialect):
    string_types = frozenset({"string_literal", "verbatim_string_literal", "raw_string_literal"})
    literal_types = frozenset(
        {"integer_literal", "real_literal", "boolean_literal", "character_literal", "null_literal"}
    )
    closure_types = frozenset(
        {"lambda_expression", "anonymous_method_expression", "local_function_statement"}
        | {"accessor_declaration", "operator_declaration", "conversion_operator_declaration"}
    )
    choice_types = frozenset({"switch_section", "switch_expression_arm"})
    loop_types = frozenset({"for_statement", "foreach_statement", "while_statement"})
    plain_types = node_types(
        """
        argument argument_list assignment_expression await_expression binary_expression
        expression_statement generic_name implicit_object_creation_expression implicit_parameter
        implicit_type initializer_expression interpolation_brace local_declaration_statement
        member_access_expression object_creation_expression parameter parameter_list
        predefined_type qualified_name string_content type_argument_list variable_declaration
        variable_declarator
        """
    )

    def __init__(self, source: SourceTokens) -> None:
        super().__init__(source)
        self._regions = _regions(source.root)
        # Of the method that is being read.
        self._method_region = RunCondition()
        self._method = source.root
        self._outside_test_class: set[Node] = set()

    @staticmethod
    def parsable(text: str) -> str:
        """Hide each `#else` or `#elif` that leads to test code, which the grammar would drop."""
        parts = _BEFORE_DIRECTIVE.split(text)
        for index, part in enumerate(parts):
            directive = _DIRECTIVE.match(part)
            if directive and directive[1] in ("else", "elif") and _TEST_CODE.search(part):
                parts[index] = f"/**/ //{part}"
        return "".join(parts)

    def _region(self, node: Node) -> RunCondition:
        """Return the mark of the `#if` directives around a node."""
        index = bisect_right(self._regions, line_of(node), key=lambda region: region[0])
        return self._regions[index - 1][1]

    def declaration(self, node: Node, attributes: Sequence[Node]) -> Declaration | None:
        if node.type == "constructor_declaration":
            return Declaration("setup", "", node.child_by_field_name("body"))
        if node.type != "method_declaration" and node.type not in _CLASSES:
            return None
        name = node.child_by_field_name("name") or node
        body = node.child_by_field_name("body")
        marks = _attributes(node)
        self._method_region = self._region(name)
        self._method = node
        mark = strongest(self._method_region, self._mark(marks))
        if node.type in _CLASSES:
            is_base = "abstract" in _modifiers(node) or "partial" in _modifiers(node)
            if not is_base and not any(word.endswith("TestClass") for word, _ in marks):
                self._outside_test_class.update(parts_of(body))
            return Declaration("group", text_of(name), body, mark)
        if any(word in _SET_UP for word, _ in marks):
            return Declaration("setup", "", body)
        tests = {word: each for word, each in marks if _TEST.fullmatch(word)}
        if not tests:
            return None
        if all(self._region(each).state == "off" for each in tests.values()):
            mark = RunCondition("off", line_of(node))
        if "TestMethod" in tests and node in self._outside_test_class:
            mark = RunCondition("off", line_of(node))  # MSTest looks only in a [TestClass]
        if "private" in _modifiers(node) and tests.keys() & {"Test", "TestCase", "TestMethod"}:
            mark = RunCondition("off", line_of(node))
        rows = tuple(each for word, each in marks if _ROWS.fullmatch(word))
        expected = tuple(each for word, each in marks if word == "ExpectedException")
        return Declaration("test", text_of(name), body, mark, rows=rows, expected_failures=expected)

    def _mark(self, attributes: list[tuple[str, Node]]) -> RunCondition:
        marks, rows = [], []
        for name, node in attributes:
            spelling = self.source.spelling(node)
            mark = RunCondition()
            is_narrowed = name == "ActiveIssue" and len(parts_of(parts_of(node)[-1])) > 1
            if (
                is_narrowed
                or _CONDITION.fullmatch(name)
                or re.search(r"\bSkip(When|Unless) =", spelling)
            ):
                mark = RunCondition("conditional", line_of(node))
            elif name in ("Ignore", "Explicit", "ActiveIssue") or _SKIP_ARGUMENT.search(spelling):
                if self._region(node) in (RunCondition(), self._method_region):
                    mark = RunCondition("off", line_of(node))
                elif self._region(node).state != "off":
                    mark = RunCondition("conditional", line_of(node))
            if _ROWS.fullmatch(name):
                rows.append(mark)
            else:
                marks.append(mark)
        row_mark = strongest(*rows)
        if row_mark.state == "off" and RunCondition() in rows:
            row_mark = row_mark._replace(state="conditional")
        return strongest(*marks, row_mark)

    def helper_name(self, node: Node) -> str | None:
        if node.type in ("method_declaration", "local_function_statement"):
            return text_of(node.child_by_field_name("name"))
        return None

    def called_name(self, node: Node) -> str | None:
        if node.type != "invocation_expression":
            return None
        links, _ = _chain(node)
        names = [link.name for link in links if link.name != "this"]
        return names[0] if len(names) == 1 else None

    def check(self, node: Node) -> Check | None:
        if node.type != "invocation_expression":
            return None
        check = self._check(*_chain(node))
        if check is not None and self._region(node).state == "off":
            return check._replace(can_fail=False)
        return check

    def _check(self, links: list[Link], subjects: list[Sequence[Node]]) -> Check | None:
        for index, (name, _) in enumerate(links):
            rest = links[index + 1 :]
            if name.endswith("Assert") and rest:
                if rest[0].name == "That":
                    return self._constraint(rest[0].arguments, rest[1:])
                if rest[0].name in ("Multiple", "EnterMultipleScope"):
                    return None
                return plain_check(self.source, *rest[0])
            if name == "Should":
                return fluent_check(self.source, subjects[index], rest)
            if name.startswith("Should") and index:
                return fluent_check(self.source, subjects[index], links[index:])
            if _ASSERTION.fullmatch(name):
                return Check()
        return None

    def _constraint(self, arguments: Sequence[Node], rest: list[Link]) -> Check:
        """Return the check of NUnit's `Assert.That(actual, Is.EqualTo(expected))`."""
        if rest or not arguments:
            return Check()
        if len(arguments) == 1 or arguments[1].type in self.string_types:
            return Check(arguments[:1])
        links, _ = _chain(arguments[1])
        if not links:
            return Check()
        name = "".join(link.name for link in links)
        return plain_check(self.source, name, [arguments[0], *links[-1].arguments])

    def skip(self, node: Node) -> RunCondition | None:
        mark = None
        if node.type == "return_statement" and not parts_of(node):
            mark = RunCondition("off", line_of(node))  # only one under its own `#if` gets here
        elif node.type == "invocation_expression":
            mark = self._skipping_call(node)
        if mark is None or mark.state == "runs" or self._region(node) == self._method_region:
            return mark
        if self._region(node).state == "off":
            return RunCondition()
        return mark._replace(state="conditional")

    def _skipping_call(self, node: Node) -> RunCondition | None:
        links, _ = _chain(node)
        if len(links) < 2:
            return None
        owner, (name, arguments) = links[-2].name, links[-1]
        if owner.endswith("Assert") and name in _SKIPS:
            ends_test = not self.source.has_words_after(node, self._method)
            return (
                RunCondition()
                if name == "Pass" and ends_test
                else RunCondition("off", line_of(node))
            )
        if (owner, name) not in _SKIPS_WHEN or not arguments:
            return None
        if owner == "Assume" and len(arguments) > 1 and arguments[1].type not in self.string_types:
            return RunCondition("conditional", line_of(node))
        return self.skip_when(node, arguments[0], _SKIPS_WHEN[owner, name])

    def is_return(self, node: Node) -> bool:
        if node.type != "return_statement":
            return False
        return self._region(node) == self._method_region

    def catches_failures(self, clause: Node) -> bool:
        for part in parts_of(clause):
            if part.type == "catch_declaration":
                caught = text_of(part.child_by_field_name("type")).rpartition(".")[2]
                return _FAILURE.fullmatch(caught) is not None
        return True


def _regions(root: Node) -> list[tuple[int, RunCondition]]:
    """Return the line of each `#if`, `#elif`, `#else` and `#endif`, and the mark from there on."""
    regions = [(0, RunCondition())]
    open_ifs: list[
        tuple[RunCondition, RunCondition]
    ] = []  # the mark outside it, and that of its next branch
    for line, text in enumerate(text_of(root).split("\n"), line_of(root)):
        directive = _DIRECTIVE.match(text)
        if directive is None:
            continue
        word, condition = directive.groups()
        if word == "if":
            open_ifs.append((regions[-1][1], RunCondition()))
        if not open_ifs:
            continue
        outside, untaken = open_ifs.pop()
        if word == "endif":
            regions.append((line, outside))
            continue
        state = "runs" if word == "else" else state_under(condition)
        regions.append((line, strongest(RunCondition(state, line), untaken, outside)))
        open_ifs.append((outside, strongest(RunCondition(OPPOSITE[state], line), untaken)))
    return regions


def _simple_name(node: Node | None) -> str:
    if node is not None and node.type == "generic_name":
        node = parts_of(node)[0]
    return text_of(node).rpartition(".")[2]


def _modifiers(node: Node) -> set[str]:
    return {text_of(part) for part in parts_of(node) if part.type == "modifier"}


def _attributes(node: Node) -> list[tuple[str, Node]]:
    """Return a declaration's attributes, each with its simple name."""
    return [
        (_simple_name(attribute.child_by_field_name("name")).removesuffix("Attribute"), attribute)
        for part in parts_of(node)
        if part.type == "attribute_list"
        for attribute in parts_of(part)
    ]


@lru_cache(4)  # several methods ask about the same call in a row
def _chain(node: Node | None) -> tuple[list[Link], list[Sequence[Node]]]:
    """Return the names of a chain that ends at this node, and what stands before each."""
    links: list[Link] = []
    subjects: list[Sequence[Node]] = []
    while node is not None and len(links) < MAX_LINKS:
        arguments: list[Node] = []
        if node.type == "invocation_expression":
            listed = parts_of(node.child_by_field_name("arguments"))
            arguments = [value for argument in listed for value in parts_of(argument)[-1:]]
            node = node.child_by_field_name("function") or node
        is_member = node.type in ("member_access_expression", "member_binding_expression")
        if is_member:
            name = _simple_name(node.child_by_field_name("name"))
        else:
            name = (
                _simple_name(node) if node.type in ("identifier", "generic_name", "this") else "?"
            )
        node = node.child_by_field_name("expression") if is_member else None
        links.append(Link(name, arguments))
        subjects.append(() if node is None else (node,))
    return links[::-1], subjects[::-1]


DIALECT = CSharp
