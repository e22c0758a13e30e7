"""Match paths against many patterns at once.

The patterns form a trie of path segments, walked with all live branches together. Nothing
backtracks across segments, and a directory is walked once however many files it holds.
"""

import re
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

# A literal name; None for `**`; or a wildcard's literal prefix, literal suffix and whole-name
# regular expression ("" where a single `*` lies between the two).
Segment = str | tuple[str, str, str] | None


class Pattern(NamedTuple):
    """One path pattern, with the text and the line that it came from."""

    text: str
    line: int
    segments: tuple[Segment, ...]
    covers_itself: bool  # the path that the segments spell
    covers_contents: bool  # everything below that path


def fold(text: str, any_case: bool) -> str:
    """Return the spelling under which a name is compared: composed, and lower case if asked."""
    if text.isascii():
        return text.lower() if any_case else text
    from unicodedata import normalize

    return normalize("NFC", normalize("NFD", text).casefold() if any_case else text)


class _TrieNode:
    __slots__ = ("any_depth", "contents", "itself", "literals", "repeats", "wildcards")

    def __init__(self, repeats: bool = False) -> None:
        self.repeats = repeats
        self.any_depth: _TrieNode | None = None
        self.literals: dict[str, _TrieNode] = {}
        # By the lengths of prefix and suffix, then by their text, then by regular expression.
        self.wildcards: dict[tuple[int, int], dict[str, dict[str, _TrieNode]]] = {}
        self.itself: Pattern | None = None
        self.contents: Pattern | None = None

    def grow(self, segment: Segment) -> "_TrieNode":
        if segment is None:
            self.any_depth = self.any_depth or _TrieNode(repeats=True)
            return self.any_depth
        if isinstance(segment, str):
            return self.literals.setdefault(segment, _TrieNode())
        prefix, suffix, regex = segment
        shape = self.wildcards.setdefault((len(prefix), len(suffix)), {})
        return shape.setdefault(prefix + suffix, {}).setdefault(regex, _TrieNode())


# The pattern that covers all of a directory, and the branches that are still alive there.
_Reached = tuple[Pattern | None, list[_TrieNode]]


class _Trie:
    def __init__(self, patterns: Iterable[Pattern], any_case: bool) -> None:
        root = _TrieNode()
        for pattern in patterns:
            node = root
            for segment in pattern.segments:
                node = node.grow(segment)
            if pattern.covers_itself:
                node.itself = node.itself or pattern
            if pattern.covers_contents:
                node.contents = node.contents or pattern
        self._any_case = any_case
        self._regexes: dict[str, re.Pattern[str]] = {}
        self._root = self._settle([root])
        self._directories = {"": self._root}

    def match(self, path: str) -> Pattern | None:
        """Return the first pattern that covers the path, if any."""
        directory, _, name = path.rpartition("/")
        covering, nodes = self._directories.get(directory) or self._enter(directory)
        if covering or not nodes:
            return covering
        for node in self._step(nodes, name):
            if node.itself:
                return node.itself
        return None

    def may_hold(self, directory: str) -> bool:
        return any(self._directories.get(directory) or self._enter(directory))

    def _enter(self, directory: str) -> _Reached:
        """Walk to a directory, and remember what was reached there.

        Keeps its parent too, for its siblings. To keep all above it could fill the memory.
        """
        known = self._directories
        parent, _, name = directory.rpartition("/")
        if parent not in known:
            known[parent] = reduce(self._descend, parent.split("/"), self._root)
        known[directory] = self._descend(known[parent], name)
        return known[directory]

    def _descend(self, reached: _Reached, name: str) -> _Reached:
        covering, nodes = reached
        if covering or not nodes:
            return reached
        return self._settle(self._step(nodes, name) + [node for node in nodes if node.repeats])

    @staticmethod
    def _settle(nodes: list[_TrieNode]) -> _Reached:
        covering = next((node.contents for node in nodes if node.contents), None)
        deeper = [node.any_depth for node in nodes if node.any_depth]
        return covering, list(dict.fromkeys(nodes + deeper))

    def _step(self, nodes: list[_TrieNode], name: str) -> list[_TrieNode]:
        """Return the nodes that one more name leads to."""
        name = fold(name, self._any_case)
        length, reached = len(name), []
        for node in nodes:
            if name in node.literals:
                reached.append(node.literals[name])
            for (head, tail), shape in node.wildcards.items():
                if head + tail > length:
                    continue
                fits = shape.get(name[:head] + name[length - tail :])
                if fits:
                    for regex, child in fits.items():
                        if not regex or self._compiled(regex).fullmatch(name):
                            reached.append(child)
        return reached

    def _compiled(self, regex: str) -> re.Pattern[str]:
        # `re` caches too few for a contract's 10,000 patterns.
        if regex not in self._regexes:
            self._regexes[regex] = re.compile(regex, re.DOTALL)
        return self._regexes[regex]


class PathSet:
    """One list of paths in a contract: its patterns, less its `!` patterns.

    A list that `restricts`, such as `forbidden_paths`, matches in any letter case.
    """

    def __init__(self, included: list[Pattern], excluded: list[Pattern], restricts: bool) -> None:
        self.included = included
        self.excluded = excluded
        self.restricts = restricts
        self._included = _Trie(included, any_case=restricts)
        self._excluded = _Trie(excluded, any_case=not restricts) if excluded else None
        # The pattern that puts a path in this set. Bound here, as it runs for every changed file.
        self.match = self._match_unless_excluded if excluded else self._included.match

    def _match_unless_excluded(self, path: str) -> Pattern | None:
        found = self._included.match(path)
        return None if found and self.exclusion(path) else found

    def may_hold(self, directory: str) -> bool:
        """Whether a pattern reaches into the directory."""
        return self._included.may_hold(directory)

    def exclusion(self, path: str) -> Pattern | None:
        """The `!` pattern that takes the path out of this set."""
        return self._excluded.match(path) if self._excluded else None
