"""What the assertion libraries of Go, Java and C# have in common: `assertEquals(a, b)` and kin."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from scopegate.content.suites.dialect import Check
from scopegate.content.suites.source import SourceTokens

MAX_LINKS = 24  # of a chain of calls: each link is looked at again, so this keeps the time linear

_PREFIX = re.compile(r"^(assert|should)?(is|are|be)?")
_COMPARISONS = frozenset({"equal", "equals", "equalto", "same", "equalvalues", "arrayequals"})
_WEAK = frozenset({"notnull", "notnil", "notbenull", "notnullvalue", "notempty"})


class Link(NamedTuple):
    """One name in a chain such as `a.b(c).d(e)`."""

    name: str
    arguments: Sequence[Node] = ()


def plain_check(source: SourceTokens, name: str, arguments: Sequence[Node]) -> Check:
    """Return the check that a library's function makes of its arguments."""
    verb = _PREFIX.sub("", name.lower())
    if verb in _WEAK:
        return Check(arguments[:1] if len(arguments) == 1 else (), is_weak=True)
    values = list(arguments)
    if verb in _COMPARISONS:
        if len(values) == 3 and _is_string(source, values[0]) and name.startswith("assert"):
            values = values if _is_string(source, values[2]) else values[1:]
        return Check(values[:2])
    values = [value for value in values if not _is_string(source, value)]
    if verb == "true":
        return Check(values[:1])
    if verb == "false" and values:
        return Check(can_fail=source.truth(values[0]) is not False)
    if verb in ("null", "nil", "noerror") and values:
        return Check(can_fail=source.spelling(values[0]) not in ("null", "nil"))
    return Check()


def fluent_check(source: SourceTokens, subject: Sequence[Node], links: Sequence[Link]) -> Check:
    """Return the check that the links of a chain make of its subject."""
    if not links:
        return Check(can_fail=False)
    if len(links) > 1 or not subject:
        return Check()
    return plain_check(source, links[0].name, [*subject, *links[0].arguments])


def _is_string(source: SourceTokens, node: Node) -> bool:
    return source.is_constant(node) and source.spelling(node).startswith('"')
