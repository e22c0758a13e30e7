"""What would land: the base's tip against the merge result."""

from typing import NamedTuple

from scopegate.core.change import Change
from scopegate.observe.diff import diff
from scopegate.observe.history import merge_bases, merge_result
from scopegate.observe.sandbox import Sandbox

_CONFLICT = "The change conflicts with the base, so it is measured from the merge base."
_EMPTY = "Nothing differs from the base. If that is a surprise, name the right base."
_LINE_ENDS = "Some files change only their line ends (LF and CRLF), so each line counts twice."


class Comparison(NamedTuple):
    base: str
    merge_base: str
    old: str  # the two trees that `changes` leads between
    new: str
    changes: list[Change]
    notes: list[str]


def compare(sandbox: Sandbox, base: str, head: str) -> Comparison:
    found = merge_bases(sandbox, base, head)
    merged = head if found == [base] else merge_result(sandbox, base, head)
    old, new = (base, merged) if merged else (found[0], head)
    comparison = Comparison(base, found[0], old, new, *diff(sandbox, old, new))
    applies = {
        _EMPTY: not comparison.changes,
        _CONFLICT: not merged,
        _LINE_ENDS: _flips_line_ends(sandbox, comparison.changes),
    }
    comparison.notes.extend(filter(applies.get, applies))
    return comparison


def _flips_line_ends(sandbox: Sandbox, changes: list[Change]) -> bool:
    """Looks at the largest even rewrite only: a hint is not worth reading every file for."""
    even = [change for change in changes if change.added == change.removed >= 10]
    if not even:
        return False
    largest = max(even, key=lambda change: change.added)
    old, new = (
        sum(chunk.count(b"\r") for chunk in sandbox.objects.stream(object_id)[1])
        for object_id in (largest.old_id, largest.new_id)
    )
    return abs(old - new) >= largest.added - 1
