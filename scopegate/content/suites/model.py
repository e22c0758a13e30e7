"""The tests in one file, in the same terms for every language."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

# "conditional" is skipped only sometimes. "off" never gets as far as its assertions.
RunState = Literal["runs", "conditional", "off"]


class Assertion(NamedTuple):
    text: str  # its tokens, so that layout, quotes, comments and trailing commas don't show
    line: int
    can_fail: bool = True  # False: only constants, in a dead branch, or its failure is swallowed
    is_weak: bool = False  # it asks only that something is defined, or not null


def without_lines(assertions: Iterable[Assertion]) -> tuple[Assertion, ...]:
    """Return assertions so that they equal the same ones at other lines."""
    return tuple(one._replace(line=0) for one in assertions)


class DeclaredTest(NamedTuple):
    name: str
    groups: tuple[str, ...]  # the classes, modules or `describe` blocks around it, outermost first
    line: int
    state: RunState = "runs"  # with what it inherits from its groups and its file
    state_line: int = 0  # of the mark or the early return that decides `state`
    assertions: tuple[Assertion, ...] = ()  # with those of the helpers in its file that it calls
    tokens: tuple[str, ...] = ()  # the names and literals in its body and its rows of parameters
    is_parametrised: bool = False
    skipped_rows: tuple[tuple[str, ...], ...] = ()  # the names and literals of each
    # If its body was passed over, this is its text. The other fields then leave the body out.
    unread: str = ""


class Suite(NamedTuple):
    tests: tuple[DeclaredTest, ...] = ()
    focus_lines: tuple[int, ...] = ()  # of each `.only` and the like
    error_lines: tuple[int, ...] = ()  # where the parser met a syntax error
    # What the file does to all the tests in its folder, as `TestMain` and `conftest.py` can.
    folder_state: RunState = "runs"
    folder_line: int = 0
    is_broken: bool = False  # an error is surely the file's, and no gap in the grammar
    unread_switches: int = 0  # words such as `skip` inside its errors
    # Each helper's name, with what it asserts.
    helpers: tuple[tuple[str, tuple[Assertion, ...]], ...] = ()
