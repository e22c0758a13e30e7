"""Tests in JavaScript and TypeScript: Jest, Vitest, Mocha, Playwright, AVA and the runtimes'."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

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
from scopegate.content.suites.source import SourceTokens, line_of, parts_of, text_of, unquoted

_TESTS = frozenset({"it", "test", "specify"})
_GROUPS = frozenset({"describe", "context", "suite"})
_SETUPS = frozenset({"before", "beforeAll", "beforeEach", "setup", "suiteSetup"})
_DECLARERS = _TESTS | _GROUPS | _SETUPS
_PREFIXES = {"x": "skip", "f": "only"}  # as in `xit` and `fit`
_SKIPS = frozenset({"skip", "todo", "fixme", "failing", "fails", "fail", "ignore"})
_RUNS_IF = frozenset({"runIf", "if"})
_SKIPS_IF = frozenset({"skipIf", "todoIf", "failingIf"})
_TABLES = frozenset({"each", "for"})
_ORDERS = frozenset({"concurrent", "sequential", "serial", "parallel", "shuffle", "only"})
_MODIFIERS = _SKIPS | _RUNS_IF | _SKIPS_IF | _TABLES | _ORDERS | _DECLARERS
_CONTEXTS = frozenset({"this", "t", "ctx", "context", "testInfo", "test"})
_FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_WRAPPERS = frozenset({"parenthesized_expression", "non_null_expression", "await_expression"})
_ASSERT_MODULE = re.compile(r"(node:)?assert(/strict)?")
_ASSERTING_NAME = re.compile(r"(assert|expect)[A-Z]")
_ASSERTING_TYPE = re.compile(r"(Expect|Assert)(True|False|Equal)?<")
_CONTEXT_CHECKS = re.compile(
    r"is|not|ok|notOk|true|false|truthy|falsy|like|same|match|regex|fail|snapshot|rejects"
    r"|\w*[eE]quals?|\w*[tT]hrows(Async)?"
)
_COMPARING = re.compile(r"(?i)is|same|\w*equals?")
_WEAK = frozenset({"toBeDefined", "toBeTruthy", "exist", "exists", "ok", "isDefined", "isNotNull"})
_WEAK_IF_NEGATED = frozenset({"toBeUndefined", "toBeNull", "toBeFalsy", "undefined", "null"})
_IMPORTED_TYPE = re.compile(r"""(\btypeof |<)import\(['"][^'"\n]{1,200}['"]\)""")
_JSX_TEXT = re.compile(r">(?<=[^=]>)[^<>{}=;`]++(?=[<{])")
_LONE_AMPERSAND = re.compile(r"(?<!&)&(?!&)")
_MAX_LINKS = 24


class _ChainLink(NamedTuple):
    """One name in a chain such as `expect(a).not.toBe(b)`, with the arguments that follow it."""

    name: str
    node: Node
    arguments: Sequence[Node] = ()
    is_called: bool = False


class _Variable(NamedTuple):
    """What a declared name stands for, as far as tests go."""

    meaning: str = ""  # in words; empty if a test that uses it reads as with any other name
    alias: Sequence[_ChainLink] = ()  # the `it.skip` or the like
    table: Node | None = None  # an array
    asserts: bool = False  # it comes from the `assert` module


_PLAIN_VARIABLE = _Variable()


class JavaScript(Dialect):
    string_types = frozenset({"string", "template_string"})
    literal_types = frozenset({"number", "true", "false", "null", "undefined", "regex"})
    closure_types = _FUNCTIONS | {"function_declaration", "method_definition"}
    branch_types = frozenset(
        {"if_statement", "while_statement", "ternary_expression", "binary_expression"}
    )
    choice_types = frozenset({"switch_case", "switch_default"})
    loop_types = frozenset({"for_statement", "for_in_statement"})
    plain_types = node_types(
        """
        arguments array assignment_expression await_expression formal_parameters import_clause
        import_specifier lexical_declaration member_expression named_imports new_expression object
        optional_chain pair parenthesized_expression predefined_type property_identifier
        required_parameter subscript_expression type_annotation type_arguments type_identifier
        """
    )

    def __init__(self, source: SourceTokens) -> None:
        super().__init__(source)
        self._imports: dict[str, str] = {}
        self._variables: dict[str, _Variable] = {}
        # The blocks around the latest node, each with the outer variables that it hides.
        self._blocks: list[tuple[Node, dict[str, _Variable]]] = [(source.root, {})]
        self._meanings: list[NameMeaning] = []

    @staticmethod
    def parsable(text: str) -> str:
        # `|` parses wherever `&` does, and in JSX text too.
        text = _JSX_TEXT.sub(lambda found: _LONE_AMPERSAND.sub("|", found[0]), text)
        return _IMPORTED_TYPE.sub(r"\1Imported", text) if "import(" in text else text

    def meanings(self) -> list[NameMeaning]:
        return self._meanings

    def declaration(self, node: Node, attributes: Sequence[Node]) -> Declaration | None:
        self._follow_blocks(node)
        if node.type == "import_statement":
            self._note_import(node)
        elif node.type == "variable_declarator":
            self._note_variable(node)
        if node.type != "call_expression":
            return None
        links = self._declarer(node.child_by_field_name("function"))
        arguments = _arguments(node)
        if not links or not arguments:
            return None
        names = {link.name for link in links}
        functions = [argument for argument in arguments if argument.type in _FUNCTIONS]
        if names & _SETUPS:
            return Declaration("setup", "", _body(functions[-1])) if functions else None
        options = [link for argument in arguments for link in _options(argument)]
        functions += [option.arguments[0] for option in options if option.name == "fn"]
        has_title = arguments[0].type in self.string_types
        if not has_title and (not functions or (arguments[0] == functions[-1] and names & _SKIPS)):
            return None  # such as Playwright's `test.skip(condition)`
        links = links + options
        rest = [each for each in arguments[1:] if each.type not in ("object", "number")]
        if rest and not functions and len(_chain(rest[-1])) > 1:
            # A wrapper, such as `server.boundary(() => {})`.
            functions = [each for each in _arguments(rest[-1]) if each.type in _FUNCTIONS]
        body = next(map(_body, functions[-1:] or rest[-1:]), None)
        mark = strongest(*map(self._mark, links))
        if body is None and not options:
            mark = RunCondition("off", line_of(node))  # a title alone is pending
        tables = [row for link in links if link.name in _TABLES for row in link.arguments]
        return Declaration(
            kind="group" if names & _GROUPS else "test",
            name=self._title(arguments[0]),
            body=body,
            mark=mark,
            focus_line=self._focus_line(links),
            rows=tuple(map(self._table, tables)),
            uses=(text_of(body),) if body is not None and body.type == "identifier" else (),
        )

    def _note_import(self, statement: Node) -> None:
        module = unquoted(text_of(statement.child_by_field_name("source")))
        clause = parts_of(statement)[0]
        if _ASSERT_MODULE.fullmatch(module):
            self._note_asserters(clause)
        for imported in parts_of(clause):
            for specifier in parts_of(imported):
                alias = specifier.child_by_field_name("alias")
                if alias is not None:
                    original = text_of(specifier.child_by_field_name("name"))
                    self._imports[text_of(alias)] = original
                    self._meanings.append(NameMeaning(text_of(alias), original, alias.start_byte))

    def _note_variable(self, declarator: Node) -> None:
        target = declarator.child_by_field_name("name")
        value = declarator.child_by_field_name("value")
        if target is None or value is None:
            return
        links = _chain(value)
        name = text_of(target)
        if value.type == "array":
            self._bind(name, target, _Variable("" if parts_of(value) else "[]", table=value))
        elif links[0].name == "require" and links[0].arguments:
            if _ASSERT_MODULE.fullmatch(unquoted(text_of(links[0].arguments[0]))):
                self._note_asserters(target)
        else:
            alias = self._declarer(links[0].node if links[-1].name == "extend" else value)
            meaning = " ".join(f"{link.name}:{self._mark(link).state}" for link in alias)
            self._bind(name, target, _Variable(meaning, alias=alias))

    def _note_asserters(self, names: Node) -> None:
        for name in self.source.words(names):
            self._bind(name, names, _Variable("asserter", asserts=True))

    def _bind(self, name: str, place: Node, variable: _Variable) -> None:
        """Give a name its value, until the end of the block that declares it."""
        block, hidden = self._blocks[-1]
        earlier = hidden.setdefault(name, self._variable(name))
        if variable.meaning or earlier.meaning:
            meaning = NameMeaning(name, variable.meaning, place.start_byte, block.end_byte)
            self._meanings.append(meaning)
        self._variables[name] = variable

    def _variable(self, name: str) -> _Variable:
        return self._variables.get(name, _PLAIN_VARIABLE)

    def _follow_blocks(self, node: Node) -> None:
        """Forget the variables of each block that has ended, and note a block that begins."""
        while len(self._blocks) > 1 and node.start_byte >= self._blocks[-1][0].end_byte:
            self._variables.update(self._blocks.pop()[1])
        if node.type == "statement_block":
            self._blocks.append((node, {}))

    def _declarer(self, node: Node | None, may_choose: bool = True) -> list[_ChainLink]:
        """Return the links of `it.skip` or the like, with aliases spelled out. Else none."""
        if node is None:
            return []
        first, *rest = _chain(node)
        name = self._imports.get(first.name, first.name)
        if first.node.type == "ternary_expression" and may_choose:
            start = self._chosen_declarer(first.node)
        elif self._variable(name).alias:
            alias = self._variable(name).alias[:_MAX_LINKS]
            start = [link._replace(node=first.node) for link in alias]
        elif name[:1] in _PREFIXES and name[1:] in _TESTS | _GROUPS:
            start = [first._replace(name=name[1:]), first._replace(name=_PREFIXES[name[0]])]
        elif name in _DECLARERS or first.name in _DECLARERS:
            start = [first if first.name in _DECLARERS else first._replace(name=name)]
        elif name in ("t", "Deno", "QUnit") and rest and rest[0].name == "test":
            start = [first]
        else:
            return []
        if not start or first.is_called or any(link.name not in _MODIFIERS for link in rest):
            return []
        return start + rest

    def _chosen_declarer(self, choice: Node) -> list[_ChainLink]:
        """Read `a ? it.skip : it` as `it.skipIf(a)`, and the reverse as `it.runIf(a)`."""
        condition = parts_of(choice)[:1]
        when_true = self._declarer(choice.child_by_field_name("consequence"), may_choose=False)
        when_false = self._declarer(choice.child_by_field_name("alternative"), may_choose=False)
        if any(link.name in _SKIPS for link in when_true):
            return when_false and [*when_false, _ChainLink("skipIf", choice, condition)]
        if any(link.name in _SKIPS for link in when_false):
            return when_true and [*when_true, _ChainLink("runIf", choice, condition)]
        return when_true

    def _title(self, node: Node) -> str:
        if node.type in self.string_types:
            return unquoted(text_of(node))
        for option in _options(node):
            if option.name == "name":
                return unquoted(text_of(option.arguments[0]))
        if node.type in _FUNCTIONS:
            return text_of(node.child_by_field_name("name"))
        return self.source.spelling(node)

    def _mark(self, link: _ChainLink) -> RunCondition:
        first = next(iter(link.arguments), None)
        if link.name in _SKIPS or link.name in _SKIPS_IF:
            return self.skip_when(link.node, first)
        if link.name in _RUNS_IF:
            return self.skip_when(link.node, first, False)
        if link.name in _TABLES and first and first.type == "array" and not parts_of(first):
            return RunCondition("off", line_of(link.node))
        return RunCondition()

    def _focus_line(self, links: list[_ChainLink]) -> int:
        for link in links:
            if link.name == "only" and False not in map(self.source.truth, link.arguments):
                return line_of(link.node)
        return 0

    def helper_name(self, node: Node) -> str | None:
        value = node.child_by_field_name("value")
        is_assigned = node.type == "variable_declarator" and value and value.type in _FUNCTIONS
        if is_assigned or node.type == "function_declaration":
            return text_of(node.child_by_field_name("name"))
        return None

    def called_name(self, node: Node) -> str | None:
        function = node.child_by_field_name("function")
        if function is None or function.type != "identifier":
            return None
        return text_of(function)

    def skip(self, node: Node) -> RunCondition | None:
        if node.type != "call_expression":
            return None
        links = _chain(node)
        owner, last = links[0], links[-1]
        is_method = len(links) == 2 and owner.name in _CONTEXTS and not owner.is_called
        if is_method and last.name == "fail" and owner.name not in ("test", "testInfo"):
            return None  # an assertion
        is_bare = len(links) == 1 and last.name in ("skip", "pending")
        is_bare = is_bare and all(each.type in self.string_types for each in last.arguments)
        if is_bare or (is_method and last.name in _SKIPS):
            return self.skip_when(node, next(iter(last.arguments), None))
        return None

    def check(self, node: Node) -> Check | None:
        if node.type == "type_alias_declaration":
            # The compiler checks `type verify = Expect<Equal<A, B>>`.
            value = node.child_by_field_name("value")
            return Check() if _ASSERTING_TYPE.match(text_of(value)) else None
        if node.type == "expression_statement":
            # Chai asserts through properties: `expect(a).to.be.true`.
            expression = parts_of(node)[0]
            if expression.type != "member_expression":
                return None
            links = _chain(expression)
            return self._expectation(links) if not links[-1].name.startswith("to") else None
        if node.type != "call_expression":
            return None
        links = _chain(node)
        first, last = links[0], links[-1]
        if len(links) > 1 and last.name in ("expect", "should") and _is_request(links):
            # Each link of a supertest or Cypress chain is an assertion.
            return Check(span=node.child_by_field_name("arguments"))
        if last.name in ("then", "catch", "finally"):
            return None
        if self._variable(first.name).asserts or any(link.name == "assert" for link in links[:2]):
            return self._assertion(last)
        if first.name == "t" and len(links) == 2 and _CONTEXT_CHECKS.fullmatch(last.name):
            return self._assertion(last)
        if _ASSERTING_NAME.match(first.name):
            return Check()
        return self._expectation(links)

    def _assertion(self, call: _ChainLink) -> Check:
        """Read a call in the style of `assert.equal(a, b)`."""
        if _COMPARING.fullmatch(call.name):
            is_absent = any(each.type in ("null", "undefined") for each in call.arguments[:2])
            return Check(call.arguments[:2], is_absent and call.name.startswith("not"))
        if call.name in ("assert", "ok", "true", "truthy", "isTrue", "isOk") and call.arguments:
            condition = call.arguments[0]
            is_weak = self.source.spelling(condition).endswith(("= undefined", "= null"))
            is_weak = is_weak and "!" in text_of(condition)
            return Check([condition], is_weak or condition.type == "identifier")
        return Check(is_weak=call.name in _WEAK)

    def _expectation(self, links: list[_ChainLink]) -> Check | None:
        """Read a chain in the style of `expect(a).toBe(b)` or `a.should.equal(b)`."""
        names = [self._imports.get(link.name, link.name) for link in links]
        last = links[-1]
        if "expect" in names[:2]:
            subject = next((link for link in links[:-1] if link.is_called), None)
            if subject is None:
                return None  # `expect(a)` or `expect.any(b)`
            operands = [*subject.arguments[:1], *last.arguments[:1]]
        elif "should" in names[:-1]:
            operands = []
        else:
            return None
        matchers = {last.name, *(word for part in last.arguments for word in self._sole(part))}
        is_weak = last.name in _WEAK or "anything" in matchers
        is_weak = is_weak or any(text_of(part).startswith("expect.any(") for part in last.arguments)
        if "not" in names:
            is_weak = not _WEAK_IF_NEGATED.isdisjoint(matchers)
        if len(operands) == 1 and self.source.is_constant(operands[0]):
            return Check(can_fail=False)
        if len(operands) == 1 and last.name not in ("toBeTruthy", "true", "ok"):
            operands = []
        return Check(operands, is_weak)

    def _sole(self, argument: Node) -> list[str]:
        """Return the one word that an argument such as `null` or `expect.anything()` comes to."""
        words = [word for word in self.source.words(argument) if word != "expect"]
        return words if len(words) == 1 else []

    def branches(self, node: Node) -> tuple[Node | None, Node | None]:
        if text_of(node.child_by_field_name("operator")) == "&&":
            return node.child_by_field_name("left"), node.child_by_field_name("right")
        return super().branches(node)

    def loop(self, node: Node) -> tuple[Node | None, tuple[Node, ...]] | None:
        method = node.child_by_field_name("function")
        if method is None or text_of(method.child_by_field_name("property")) != "forEach":
            return super().loop(node)
        return node.child_by_field_name("arguments"), (self._table(parts_of(method)[0]),)

    def _table(self, node: Node) -> Node:
        """Return the array that a name stands for, or else the node itself."""
        if node.type != "identifier":
            return node
        return self._variable(text_of(node)).table or node

    def swallowed_part(self, node: Node) -> Node | None:
        function = node.child_by_field_name("function")
        if function is None or text_of(function.child_by_field_name("property")) != "catch":
            return super().swallowed_part(node)
        handlers = [each for each in _arguments(node) if each.type in _FUNCTIONS]
        if handlers and self.source.is_constant(_body(handlers[0])):
            return function
        return None


def _arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    if arguments is not None and arguments.type == "template_string":
        return [arguments]
    return parts_of(arguments)


def _is_request(links: list[_ChainLink]) -> bool:
    """Say whether a last `.expect()` asserts, and isn't the start of `chai.expect(a).to`."""
    return links[-2].is_called or links[0].name not in ("chai", "t", "ctx", "context", "this")


def _body(function: Node) -> Node:
    return function.child_by_field_name("body") or function


def _options(literal: Node) -> list[_ChainLink]:
    """Read `{ skip: a }` as `.skip(a)`."""
    links = []
    for part in parts_of(literal) if literal.type == "object" else ():
        key = part.child_by_field_name("key") or part
        value = part.child_by_field_name("value") or part
        links.append(_ChainLink(unquoted(text_of(key)), part, [value]))
    return links


@lru_cache(4)  # several methods ask about the same call in a row
def _chain(node: Node) -> list[_ChainLink]:
    """Return the links of a chain, left to right. The first has no name if it is no plain name."""
    links = []
    arguments: list[Node] = []
    is_called = False
    for _ in range(_MAX_LINKS):
        inner = node.child_by_field_name("function") or node.child_by_field_name("object")
        name = node.child_by_field_name("property") or node.child_by_field_name("index")
        if node.type in _WRAPPERS and parts_of(node):
            inner = parts_of(node)[0]
        elif inner is None:
            break
        elif name is None:
            arguments, is_called = _arguments(node), True
        else:
            links.append(_ChainLink(unquoted(text_of(name)), name, arguments, is_called))
            arguments, is_called = [], False
        node = inner
    root = text_of(node) if node.type in ("identifier", "this") else ""
    return [_ChainLink(root, node, arguments, is_called), *reversed(links)]


DIALECT = JavaScript
