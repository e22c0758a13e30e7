"""What the reader asks of a language. Each module of `dialects/` answers for one."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from scopegate.content.suites.model import RunState
from scopegate.content.suites.source import SourceTokens, line_of, parts_of
from scopegate.content.suites.syntax_errors import is_malformed

_REPORTS_FAILURE = re.compile(
    r"(?i)(re)?throw|raise|fail(?!ure|ed)|assert|expect$|should|reject|done$|verify"
)


class RunCondition(NamedTuple):
    """Whether something runs, and the line that says so."""

    state: RunState = "runs"
    line: int = 0


RUNS = RunCondition()


def strongest(*marks: RunCondition) -> RunCondition:
    """Return the first of the marks that skip the most."""
    found = RUNS
    for mark in marks:
        if mark.state == "off":
            return mark
        if mark.state == "conditional" and found is RUNS:
            found = mark
    return found


def node_types(names: str) -> frozenset[str]:
    """Return the names in a text as a set."""
    return frozenset(names.split())


class Declaration(NamedTuple):
    """A test, a group of tests, or set-up code whose skips count for its whole group."""

    kind: Literal["test", "group", "setup"]
    name: str
    body: Node | None
    mark: RunCondition = RunCondition()
    focus_line: int = 0
    rows: tuple[Node, ...] = ()  # its parameters, if it is parametrised
    skipped_rows: tuple[tuple[str, ...], ...] = ()  # as in `DeclaredTest`
    uses: tuple[str, ...] = ()  # helpers that run with it though it doesn't call them
    # Marks by which it passes only if its body fails, so that they are its only live assertions.
    expected_failures: tuple[Node, ...] = ()


class Check(NamedTuple):
    """An assertion, as it is written."""

    # One condition, or the values compared; no message. Empty if nothing is known of them.
    operands: Sequence[Node] = ()
    is_weak: bool = False
    span: Node | None = None  # the part that is the assertion, if not the whole node
    can_fail: bool = True  # False if the dialect can tell without `operands`


class NameMeaning(NamedTuple):
    """What a file makes a name stand for, by an import or an alias."""

    name: str
    meaning: str
    start: int = 0  # the bytes within which it holds
    end: int = sys.maxsize


class Dialect:
    """One file's language: its node types, and how its frameworks spell things.

    The reader makes one for each file, and shows it the named nodes in the order of the text.
    It counts only the outermost of the assertions that start at one place, so a method may
    match every link of a chain. `Node.parent` and siblings are slow: look only downward.
    """

    string_types: frozenset[str] = frozenset()
    literal_types: frozenset[str] = frozenset()  # numbers, booleans and null
    attribute_types: frozenset[str] = frozenset()  # marks that precede what they mark, as siblings
    closure_types: frozenset[str] = frozenset()  # a `return` inside one doesn't leave the test
    branch_types = frozenset({"if_statement"})  # with a `condition`; see `branches`
    choice_types: frozenset[str] = frozenset()  # other code that may not run: cases and handlers
    loop_types: frozenset[str] = frozenset()  # with a `body`
    catch_types = frozenset({"catch_clause"})
    # Common nodes that no method here has an answer for, and that hold no statement or attribute
    # directly. The reader only looks inside them, which saves it most of its questions.
    plain_types: frozenset[str] = frozenset()
    later_name_wins = False  # a second test or group of one name replaces the first
    folder_setup = ""  # the name of set-up code that runs every test in its file's folder
    sets_up_folder_by_file = False  # a file's own set-up code may do so, as in `conftest.py`

    def __init__(self, source: SourceTokens) -> None:
        self.source = source

    @staticmethod
    def parsable(text: str) -> str:
        """Respell valid code that the grammar doesn't know. Every line keeps its number."""
        return text

    def is_broken(self, text: str) -> bool:
        """Say whether a file in which the grammar found an error is surely not valid."""
        return is_malformed(self.source.root, text)

    def meanings(self) -> Iterable[NameMeaning]:
        """Return whatever can make the same test read differently in another version of the file.

        It is asked after the walk. Helpers and inherited marks are compared without it.
        """
        return ()

    def file_mark(self) -> RunCondition:
        """Return the mark that every test in the file inherits."""
        return RunCondition()

    def declaration(self, node: Node, attributes: Sequence[Node]) -> Declaration | None:
        """Return what a node declares. Only its body is read further."""
        return None

    def helper_name(self, node: Node) -> str | None:
        """Return the name of the function that a node defines."""
        return None

    def called_name(self, node: Node) -> str | None:
        """Return the name that a node calls, if that could be a function of this file."""
        return None

    def check(self, node: Node) -> Check | None:
        """Return the assertion that a node is."""
        return None

    def skip(self, node: Node) -> RunCondition | None:
        """Return the mark of a statement that skips. The reader allows for branches around it."""
        return None

    def is_return(self, node: Node) -> bool:
        return node.type == "return_statement"

    def branches(self, node: Node) -> tuple[Node | None, Node | None]:
        """Return a branch's condition, and what runs if it holds. What follows that is `else`."""
        consequence = node.child_by_field_name("consequence") or node.child_by_field_name("body")
        return node.child_by_field_name("condition"), consequence

    def loop(self, node: Node) -> tuple[Node | None, tuple[Node, ...]] | None:
        """Return the child that a loop repeats, and what it goes over."""
        if node.type not in self.loop_types:
            return None
        body = node.child_by_field_name("body")
        return body, tuple(child for child in parts_of(node) if child != body)

    def swallowed_part(self, node: Node) -> Node | None:
        """Return the child of a node in which a failed assertion goes unnoticed."""
        if not node.type.startswith("try_"):
            return None
        for clause in parts_of(node):
            if clause.type in self.catch_types and self.catches_failures(clause):
                tokens = self.source.tokens(parts_of(clause)[-1]) if parts_of(clause) else []
                if any(_REPORTS_FAILURE.match(token.text) for token in tokens):
                    return None
                return node.child_by_field_name("body")
        return None

    def catches_failures(self, clause: Node) -> bool:
        """Say whether a handler catches what a failed assertion throws."""
        return True

    def skip_when(self, node: Node, condition: Node | None, value: bool = True) -> RunCondition:
        """Return the mark of a node that skips if its condition has this value, or it has none."""
        truth = value if condition is None else self.source.truth(condition)
        if truth is None:
            return RunCondition("conditional", line_of(node))
        return RunCondition("off", line_of(node)) if truth == value else RunCondition()
