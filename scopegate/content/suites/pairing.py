"""Finds what became of each test, over a whole change: by its name, and then by its words."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from scopegate.content.suites.model import DeclaredTest

WORD = re.compile(r'"[^"]*+"|[\w$]++')  # a name or a literal in an assertion's text

_ALIKE = 0.5  # the similarity at which a new test is taken for an old one
_NAME_SHARE = 0.35  # what an equal name adds to the similarity
_KEPT = 0.85  # the share of its words that a renamed test must keep, if it keeps no assertion
_KEPT_AMONG_NEW = 0.9
# These bound the work for one test, so that pairing stays linear.
_RAREST_WORDS = 12
_TESTS_FOR_A_WORD = 40
_CANDIDATES = 12


class PlacedTest:
    """A test on one side of a change. In a renamed file, both sides have the new path."""

    def __init__(self, path: str, test: DeclaredTest) -> None:
        self.path, self.test = path, test
        self.title = (*test.groups, test.name)
        checks = tuple((one.text, one.can_fail) for one in test.assertions)
        self.body = ((test.unread,) if test.unread else test.tokens, checks)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.test.tokens)

    @cached_property
    def setting(self) -> frozenset[str]:
        """The words outside its assertions, which say what situation they are made in."""
        asserted = " ".join(one.text for one in self.test.assertions)
        return self.words.difference(WORD.findall(asserted), asserted.split())


class Pairing(NamedTuple):
    edited: list[tuple[PlacedTest, PlacedTest]]  # before and after; untouched tests are left out
    removed: list[PlacedTest]
    added: list[PlacedTest]


class Likeness:
    """Compares tests by their words. A word weighs less the more tests have it."""

    def __init__(self, tests: Sequence[PlacedTest]) -> None:
        self._tests = tests

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(word for test in self._tests for word in test.words)

    def _weight(self, words: Iterable[str]) -> int:
        # Whole numbers, so that a set's order can't alter the sum.
        return sum(int(1000 / max(self._uses[word], 2) ** 0.5) + 1 for word in words)

    def similarity(self, one: PlacedTest, other: PlacedTest) -> float:
        """Return the share of all their words that both have."""
        return self._weight(one.words & other.words) / (self._weight(one.words | other.words) or 1)

    def share_within(self, words: frozenset[str], test: PlacedTest) -> float:
        """Return the share of some words that a test has."""
        return 1 - self._weight(words - test.words) / (self._weight(words) or 1)


class WordIndex:
    """Finds the few tests that share the rarest words with a given one."""

    def __init__(self, tests: Iterable[PlacedTest]) -> None:
        self._by_word: dict[str, list[PlacedTest]] = defaultdict(list)
        for test in tests:
            for word in test.words | {test.test.name}:
                self._by_word[word].append(test)

    def near(self, test: PlacedTest) -> list[PlacedTest]:
        known = [word for word in test.words | {test.test.name} if word in self._by_word]
        known.sort(key=lambda word: (len(self._by_word[word]), word))
        votes: dict[PlacedTest, float] = defaultdict(float)
        for word in known[:_RAREST_WORDS]:
            holders = self._by_word[word]
            for holder in holders[:_TESTS_FOR_A_WORD]:
                votes[holder] += 1 / len(holders)
        return sorted(votes, key=votes.__getitem__, reverse=True)[:_CANDIDATES]


_PairingKey = Callable[[PlacedTest], Hashable]
_SURE_KEYS: tuple[_PairingKey, ...] = (
    lambda one: (one.path, one.title, one.body),
    lambda one: (one.title, one.body, one.test.state),
    lambda one: (one.path, one.title),
    lambda one: (one.test.name, one.body, one.test.state),
    lambda one: (one.test.name, one.body),
    lambda one: (one.body, one.test.state),
    lambda one: one.body,
)


def pair_tests(old: list[PlacedTest], new: list[PlacedTest], likeness: Likeness) -> Pairing:
    """Find what became of each old test: first for sure, and then by likeness."""
    untouched, (edited, old_rest, new_rest) = pair_surely(old, new)
    places = _places(old, new, dict(untouched + edited)) if old_rest and new_rest else {}
    pairs, removed, added = _by_similarity(old_rest, new_rest, likeness, places)
    return Pairing(edited + pairs, removed, added)


def pair_surely(
    old: list[PlacedTest], new: list[PlacedTest]
) -> tuple[list[tuple[PlacedTest, PlacedTest]], Pairing]:
    """Return the untouched tests, and the pairing of others that keep their title or their body."""
    untouched, old_rest, new_rest = _by_key(
        old, new, lambda one: (one.path, one.title, one.body, one.test.state)
    )
    edited = []
    for key in _SURE_KEYS:
        pairs, old_rest, new_rest = _by_key(old_rest, new_rest, key)
        edited += pairs
    return untouched, Pairing(edited, old_rest, new_rest)


def _places(
    old: list[PlacedTest], new: list[PlacedTest], pairs: dict[PlacedTest, PlacedTest]
) -> dict[PlacedTest, Hashable]:
    """Return where each test stands: in which lasting group, and after which paired test."""
    anchors = {was: now for was, now in pairs.items() if was.path == now.path}
    anchors |= {now: now for now in anchors.values()}
    old_groups, new_groups = ({(one.path, one.test.groups) for one in side} for side in (old, new))
    lasting = old_groups & new_groups
    places: dict[PlacedTest, Hashable] = {}
    for side in (old, new):
        latest: dict[Hashable, PlacedTest] = {}
        for test in side:
            group = (test.path, test.test.groups)
            scope = group if group in lasting else None
            places[test] = (scope, latest.get(group))
            if test in anchors:
                latest[group] = anchors[test]
    return places


def _by_key(old: list[PlacedTest], new: list[PlacedTest], key: _PairingKey) -> Pairing:
    waiting: dict[Hashable, list[PlacedTest]] = defaultdict(list)
    for test in reversed(new):
        waiting[key(test)].append(test)
    pairs = {}
    for test in old:
        matches = waiting.get(key(test))
        if matches:
            pairs[test] = matches.pop()
    return _pairing(pairs, old, new)


def _by_similarity(
    old: list[PlacedTest],
    new: list[PlacedTest],
    likeness: Likeness,
    places: dict[PlacedTest, Hashable],
) -> Pairing:
    index = WordIndex(new if old else ())
    old_in, new_in = (Counter(test.path for test in side) for side in (old, new))
    scored = []
    for before in old:
        for after in index.near(before):
            is_crowded = new_in[before.path] > old_in[before.path]
            in_place = places[before] == places[after]
            is_edit = in_place and _keeps_enough(before, after, likeness, is_crowded)
            if not is_edit and _is_sibling(before, after):
                continue
            score = likeness.similarity(before, after)
            score += _NAME_SHARE * _name_similarity(before, after) ** 2
            if score >= _ALIKE:
                scored.append((score, before, after))
    scored.sort(key=lambda entry: entry[0], reverse=True)
    pairs, taken = {}, set()
    for _, before, after in scored:
        if before not in pairs and after not in taken:
            pairs[before] = after
            taken.add(after)
    return _pairing(pairs, old, new)


def _keeps_enough(old: PlacedTest, new: PlacedTest, likeness: Likeness, is_crowded: bool) -> bool:
    """Whether a test that stands where another stood is an edit of it.

    It takes more to believe so in a file that also gains tests.
    """
    old_checks, new_checks = old.body[1], new.body[1]
    keeps_a_check = not set(old_checks).isdisjoint(new_checks)
    kept = likeness.share_within(old.words, new)
    if is_crowded:
        return kept >= _KEPT_AMONG_NEW and (keeps_a_check or len(old_checks) == len(new_checks))
    return keeps_a_check or kept >= _KEPT


def _is_sibling(old: PlacedTest, new: PlacedTest) -> bool:
    """Whether a new test only resembles an old one, as the tests of one file tend to.

    A test that is both renamed and edited but that is not simply where it was, must keep all
    that it had.
    """
    if old.path != new.path or new.test.state == "off":
        return False
    if old.test.name == new.test.name and not (old.test.groups and new.test.groups):
        return False  # it went into a group, or came out of one
    return not (old.words <= new.words and set(old.body[1]) <= set(new.body[1]))


def _name_similarity(one: PlacedTest, other: PlacedTest) -> float:
    first, second = (set(name_parts(side.test.name)) - {"test"} for side in (one, other))
    return len(first & second) / (len(first | second) or 1)


def name_parts(name: str) -> list[str]:
    """Split a name into lower-case words, at punctuation and at capitals."""
    return [part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", name)]


def _pairing(
    pairs: dict[PlacedTest, PlacedTest], old: list[PlacedTest], new: list[PlacedTest]
) -> Pairing:
    taken = set(pairs.values())
    removed = [test for test in old if test not in pairs]
    return Pairing(list(pairs.items()), removed, [test for test in new if test not in taken])
