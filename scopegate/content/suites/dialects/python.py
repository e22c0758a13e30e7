"""Tests in Python: pytest and unittest."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from scopegate.content.python_syntax import parse_python
from scopegate.content.suites.dialect import (
    Check,
    Declaration,
    Dialect,
    NameMeaning,
    RunCondition,
    node_types,
    strongest,
)
from scopegate.content.suites.source import SourceTokens, line_of, parts_of, text_of

_SETUPS = frozenset(
    {"setUp", "setUpClass", "setUpModule", "asyncSetUp"}
    | {"setup_method", "setup_class", "setup_module", "setup_function"}
)
_SKIP_MARKS = frozenset({"skip", "expectedFailure"})
_CONDITIONAL_MARKS = frozenset({"skipif", "skipIf", "xfail"})
_ROW_MARKS = frozenset({"parametrize", "expand", "parameterized", "parameters", "given", "data"})
_PYTEST_CHECKS = frozenset({"raises", "warns", "deprecated_call", "fail", "RaisesGroup"})
_ASSERTING_NAME = re.compile(r"_?assert|fail(Unless|If)")
_ONE_OPERAND = frozenset({"assertTrue", "assert_", "assertIsNotNone"})
_COMPARING = re.compile(r"assert(\w*Equals?|Is|IsNot|In|NotIn|Greater|Less|_\w*(equal|close))$")
_CATCH_ALL = frozenset({"AssertionError", "Exception", "BaseException"})
_TYPE_PARAMETERS = re.compile(r"\b((?:def|class|type) \w++)\[(?>[^\[\]\n]|\[[^\[\]\n]*+\])++\]")
_MAX_NAME_PARTS = 8


class Python(Dialect):
    string_types = frozenset({"string"})
    literal_types = frozenset({"integer", "float", "true", "false", "none", "ellipsis"})
    attribute_types = frozenset({"decorator"})
    closure_types = frozenset({"function_definition", "lambda", "class_definition"})
    branch_types = frozenset({"if_statement", "elif_clause", "while_statement"})
    choice_types = frozenset({"case_clause"})
    loop_types = frozenset({"for_statement"})
    catch_types = frozenset({"except_clause"})
    plain_types = node_types(
        """
        argument_list assignment attribute await binary_operator comparison_operator dictionary
        dotted_name expression_statement for_in_clause import_from_statement import_statement
        keyword_argument list pair parameters parenthesized_expression subscript tuple
        tuple_pattern with_clause with_item
        """
    )
    later_name_wins = True
    folder_setup = "pytest_collection_modifyitems"
    sets_up_folder_by_file = True

    def __init__(self, source: SourceTokens) -> None:
        super().__init__(source)
        self._variables = _assignments(source.root)
        self._imports: dict[str, list[str]] = {}
        self._callees: dict[Node, list[str]] = {}
        self._bases: set[str] = set()
        self._uncollected_end = 0  # of the last function, or class that holds no tests
        for statement in parts_of(source.root):
            definition = statement.child_by_field_name("definition") or statement
            self._bases.update(_base_names(definition))
            if statement.type in ("import_statement", "import_from_statement"):
                self._note_imports(statement)

    @staticmethod
    def parsable(text: str) -> str:
        """Drop type parameters. Neither the grammar nor an older `ast` knows their defaults."""
        return _TYPE_PARAMETERS.sub(r"\1", text)

    def is_broken(self, text: str) -> bool:
        return parse_python(text) is None

    def _note_imports(self, statement: Node) -> None:
        module = text_of(statement.child_by_field_name("module_name"))
        for imported in statement.children_by_field_name("name"):
            name = text_of(imported.child_by_field_name("name") or imported)
            alias = text_of(imported.child_by_field_name("alias")) or name
            self._imports[alias] = f"{module}.{name}".strip(".").split(".")

    def _callee(self, node: Node) -> list[str]:
        """Return the dotted name that a node is or calls, as it was imported."""
        if node not in self._callees:
            self._callees[node] = self._dotted_name(node)
        return self._callees[node]

    def _dotted_name(self, node: Node) -> list[str]:
        head = node.child_by_field_name("function") or node
        names: list[str] = []
        while head.type == "attribute" and len(names) < _MAX_NAME_PARTS:
            names.insert(0, text_of(head.child_by_field_name("attribute")))
            head = head.children[0]
        first = text_of(head) if head.type == "identifier" else ""
        return [*self._imports.get(first, [first]), *names]

    def meanings(self) -> Iterator[NameMeaning]:
        for name, dotted in self._imports.items():
            yield NameMeaning(name, ".".join(dotted))
        for name, value in self._variables.items():
            state = self._mark(value).state
            if state != "runs":
                yield NameMeaning(name, state)

    def file_mark(self) -> RunCondition:
        return self._assigned_mark(self._variables)

    def _assigned_mark(self, variables: dict[str, Node]) -> RunCondition:
        marks = []
        if "pytestmark" in variables:
            marks += self._marks(variables["pytestmark"])
        if "__test__" in variables:
            marks.append(self.skip_when(variables["__test__"], variables["__test__"], False))
        return strongest(*marks)

    def _marks(self, node: Node) -> list[RunCondition]:
        """Return the marks in a decorator, or in a list of them."""
        is_list = node.type in ("list", "tuple", "expression_list", "parenthesized_expression")
        return [self._mark(each) for each in (parts_of(node) if is_list else [node])]

    def _mark(self, node: Node) -> RunCondition:
        meaning = self._value(node)
        name = self._callee(meaning)[-1]
        condition = _keyword(meaning, "condition") or next(iter(_positional(meaning)), None)
        if name in _SKIP_MARKS:
            return RunCondition("off", line_of(node))
        if name in _CONDITIONAL_MARKS and condition is not None and condition.type == "string":
            # pytest evaluates a string.
            is_true = self.source.spelling(condition) == '"True"'
            return RunCondition("off" if is_true else "conditional", line_of(node))
        if name in _CONDITIONAL_MARKS:
            return self.skip_when(node, condition)
        if name == "skipUnless":
            return self.skip_when(node, condition, False)
        if name.lower().startswith(("skip", "xfail")):
            return RunCondition("conditional", line_of(node))
        return RunCondition()

    def _value(self, node: Node) -> Node:
        """Return what the module assigns to a name, or else the node itself."""
        if node.type == "identifier":
            return self._variables.get(text_of(node), node)
        return node

    def declaration(self, node: Node, attributes: Sequence[Node]) -> Declaration | None:
        if node.type not in ("function_definition", "class_definition"):
            return None
        if node.start_byte < self._uncollected_end:
            return None
        name = text_of(node.child_by_field_name("name"))
        body = node.child_by_field_name("body")
        decorators = [part for attribute in attributes for part in parts_of(attribute)]
        mark = strongest(*map(self._mark, decorators), self._rebound_mark(node, name))
        tables = [each for each in decorators if self._callee(each)[-1] in _ROW_MARKS]
        rows = tuple(self._value(part) for table in tables for part in _arguments(table))
        if node.type == "class_definition" and self._holds_tests(node, name):
            mark = strongest(mark, self._assigned_mark(_assignments(body)))
            if name.startswith("Test") and not _base_names(node):
                mark = strongest(mark, _constructor_mark(body))
            return Declaration("group", name, body, mark, rows=rows)
        self._uncollected_end = node.end_byte
        if node.type == "class_definition":
            return None
        fixtures = [each for each in decorators if self._callee(each)[-1] == "fixture"]
        if name in _SETUPS or any(text_of(_keyword(f, "autouse")) == "True" for f in fixtures):
            return Declaration("setup", name, body)
        if fixtures or not name.startswith("test"):
            return None
        if rows and self.source.spelling(rows[min(1, len(rows) - 1)]) in ("[ ]", ""):
            mark = RunCondition("off", line_of(tables[0]))
        parameters = parts_of(node.child_by_field_name("parameters"))
        uses = tuple(word for each in parameters for word in self.source.words(each)[:1])
        skipped = tuple(self._skipped_rows(rows))
        return Declaration("test", name, body, mark, rows=rows, skipped_rows=skipped, uses=uses)

    def _skipped_rows(self, tables: Sequence[Node]) -> Iterator[tuple[str, ...]]:
        """Yield the values of each `pytest.param` whose marks may skip it."""
        for row in (row for table in tables for row in parts_of(table) if row.type == "call"):
            marks = _keyword(row, "marks")
            if marks is not None and strongest(*self._marks(marks)).state != "runs":
                yield tuple(word for value in _positional(row) for word in self.source.words(value))

    def _rebound_mark(self, node: Node, name: str) -> RunCondition:
        """Return the mark of `name.__test__ = False` or `name = None` after a definition."""
        value = self._variables.get(f"{name}.__test__") or self._variables.get(name)
        if value is None or value.start_byte < node.end_byte:
            return RunCondition()
        is_falsy = self.source.truth(value) is False
        return RunCondition("off", line_of(value)) if is_falsy else RunCondition()

    def _holds_tests(self, node: Node, name: str) -> bool:
        """Say whether a class is collected, or may hand its tests to one that is."""
        if name.startswith("Test") or name in self._bases or name.endswith(("Mixin", "Base")):
            return True
        return any(base != "object" for base in _base_names(node))

    def helper_name(self, node: Node) -> str | None:
        if node.type != "function_definition":
            return None
        return text_of(node.child_by_field_name("name"))

    def called_name(self, node: Node) -> str | None:
        if node.type != "call":
            return None
        names = self._callee(node)
        return names[-1] if names[:-1] in ([], ["self"], ["cls"]) else None

    def check(self, node: Node) -> Check | None:
        if node.type == "assert_statement":
            return self._check_of_condition(parts_of(node)[:1])
        if node.type == "raise_statement":
            return Check() if self._raised(node) == "AssertionError" else None
        if node.type != "call":
            return None
        names = self._callee(node)
        name = names[-1]
        if name in _PYTEST_CHECKS and names[0] in ("pytest", "self"):
            return Check()
        if not _ASSERTING_NAME.match(name):
            return None
        arguments = _positional(node)
        if name in _ONE_OPERAND:
            check = self._check_of_condition(arguments[:1])
            return check._replace(is_weak=check.is_weak or name == "assertIsNotNone")
        if name in ("assertFalse", "assertIsNone") and arguments:
            is_vacuous = self.source.truth(arguments[0]) is False
            return Check(can_fail=not is_vacuous)
        if _COMPARING.match(name):
            is_weak = "Not" in name and any(each.type == "none" for each in arguments[:2])
            return Check(arguments[:2], is_weak)
        return Check()

    def _check_of_condition(self, operands: list[Node]) -> Check:
        if not operands:
            return Check()
        condition = operands[0]
        if condition.type == "tuple" and parts_of(condition):
            return Check(can_fail=False)  # a tuple is always true
        spelling = self.source.spelling(condition)
        is_weak = spelling.endswith((" is not None", " != None")) and " and " not in spelling
        return Check(operands, is_weak or condition.type == "identifier")

    def _raised(self, statement: Node) -> str:
        parts = parts_of(statement)
        return self._callee(parts[0])[-1] if parts else ""

    def skip(self, node: Node) -> RunCondition | None:
        if node.type == "raise_statement" and self._raised(node) in ("SkipTest", "Skipped"):
            return RunCondition("off", line_of(node))
        if node.type != "call":
            return None
        names = self._callee(node)
        if names[-1] == "skipTest" or names in (["pytest", "skip"], ["pytest", "xfail"]):
            return RunCondition("off", line_of(node))
        if names[-1] == "importorskip":
            return RunCondition("conditional", line_of(node))
        if names[-1] in ("add_marker", "applymarker"):
            return strongest(*map(self._mark, _positional(node)))
        return None

    def catches_failures(self, clause: Node) -> bool:
        caught = [word for part in parts_of(clause)[:-1] for word in self.source.words(part)]
        return not caught or not _CATCH_ALL.isdisjoint(caught)

    def swallowed_part(self, node: Node) -> Node | None:
        if node.type != "with_statement":
            return super().swallowed_part(node)
        words = self.source.words(parts_of(node)[0])
        if "suppress" in words and not _CATCH_ALL.isdisjoint(words):
            return node.child_by_field_name("body")
        return None


def _assignments(block: Node | None) -> dict[str, Node]:
    """Return the last value that a block's own statements give to each name."""
    values = {}
    for statement in parts_of(block):
        for part in [statement, *parts_of(statement)[:1]]:
            value = part.child_by_field_name("right")
            if part.type == "assignment" and value is not None:
                values[text_of(part.child_by_field_name("left"))] = value
    return values


def _constructor_mark(body: Node | None) -> RunCondition:
    """Return the mark of a class's `__init__`, for which pytest leaves the class out."""
    for member in parts_of(body):
        if text_of(member.child_by_field_name("name")) == "__init__":
            return RunCondition("off", line_of(member))
    return RunCondition()


def _base_names(definition: Node) -> list[str]:
    return [text_of(base) for base in parts_of(definition.child_by_field_name("superclasses"))]


def _arguments(call: Node) -> list[Node]:
    return parts_of(call.child_by_field_name("arguments"))


def _positional(call: Node) -> list[Node]:
    return [argument for argument in _arguments(call) if argument.type != "keyword_argument"]


def _keyword(call: Node, name: str) -> Node | None:
    for argument in _arguments(call):
        if text_of(argument.child_by_field_name("name")) == name:
            return argument.child_by_field_name("value")
    return None


DIALECT = Python
