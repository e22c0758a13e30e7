"""Reads two versions of a file, less the bodies of the tests that are the same in both.

Most changes touch a few tests of a long file, and reading the others would be most of a check's
time. A skimmed suite is only good for finding that nothing was lost: see `loses_nothing`.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable

from scopegate.content.suites.languages import language_of
from scopegate.content.suites.model import Suite, without_lines
from scopegate.content.suites.read import ParsedFile, suite_of
from scopegate.content.suites.resolve import helper_effects
from scopegate.content.suites.walk import Walk

_WORD = r"[\w$]+"
_MOST_MISSES = 200  # each costs a search to the end of the file


def skim_suites(path: str, before: str, after: str) -> tuple[Suite, Suite] | None:
    """Return both versions' suites, or None if an untouched test may not do what it did."""
    language = language_of(path)
    if language is None:
        return None
    old_file, new_file = ParsedFile(language, before), ParsedFile(language, after)
    if old_file.source.root.has_error or new_file.source.root.has_error:
        return None
    new_walk = new_file.walk(_PieceFinder(old_file.text).finds)
    untouched = {block.unread for block in new_walk.blocks if block.unread}
    old_walk = old_file.walk(lambda text: text in untouched)
    if _mentions_any(untouched, _redefined_names(old_walk, new_walk)):
        return None
    old, new = suite_of(old_walk), suite_of(new_walk)
    if _unread_tests(old) != _unread_tests(new):
        return None
    return old, new


class _PieceFinder:
    """Looks for pieces in a text, each after the one that it found last."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._misses = 0

    def finds(self, piece: str) -> bool:
        """Say whether the piece is there. After many misses, the answer is always no."""
        if self._misses == _MOST_MISSES:
            return False
        start = self._text.find(piece, self._position)
        if start < 0:
            self._misses += 1
            return False
        self._position = start + len(piece)
        return True


def _redefined_names(old: Walk, new: Walk) -> set[str]:
    """Return the helpers, imports and aliases that mean something else than they did."""
    was, now = _meanings(old), _meanings(new)
    return {name for name in was.keys() | now.keys() if was.get(name) != now.get(name)}


def _meanings(walk: Walk) -> dict[str, list[Hashable]]:
    meanings: dict[str, list[Hashable]] = defaultdict(list)
    unread_starts = [block.node.start_byte for block in walk.blocks if block.unread]
    for name, meaning, start, end in walk.dialect.meanings():
        reached = range(bisect_left(unread_starts, start), bisect_left(unread_starts, end))
        if reached:
            meanings[name].append((meaning, reached))
    for name, effect in helper_effects(walk):
        meanings[name].append(effect)
    return meanings


def _mentions_any(tests: set[str], names: set[str]) -> bool:
    if not names:
        return False
    words = set(re.findall(_WORD, " ".join(tests)))
    # A name may be several words, as `r#match` is, or one with combining marks.
    return any(words.issuperset(re.findall(_WORD, name)) for name in names)


def _unread_tests(suite: Suite) -> Counter[Hashable]:
    """Count the tests that were passed over, each with what it gets from the rest of the file."""
    return Counter(
        test._replace(line=0, state_line=0, assertions=without_lines(test.assertions))
        for test in suite.tests
        if test.unread
    )
