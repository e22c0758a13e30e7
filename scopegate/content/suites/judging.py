"""Judges what a change did to its tests. It is the same for every language."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scopegate.content.suites.model import Assertion, Suite
from scopegate.content.suites.pairing import (
    WORD,
    Likeness,
    PlacedTest,
    WordIndex,
    pair_surely,
    pair_tests,
)

_ABSORBED = 0.85  # the share of a test's words that a test which replaces it must have
_SPLIT_OFF = 0.9  # the share of its setting that a test has from the one it was split from
_MOST_RECEIVERS = 40  # looked at for one lost assertion
_EMPTY = ((), ())  # the body of a test that does nothing
_MATCHER = re.compile(r"assert\w*|(?:and)?[eE]xpect\w*|to(?:Be|Equal|StrictEqual)|is")

# Returns what the helpers of this name assert, in the changed files other than the given one.
HelperLookup = Callable[[str, str], Sequence[Assertion]]


class Loss(NamedTuple):
    """One way in which a surviving test, or its file, checks less."""

    code: str
    path: str
    name: str
    line: int
    what: str  # words that could follow the test's name


class Judgement(NamedTuple):
    losses: list[Loss]
    removed: list[PlacedTest]  # they ran, and nothing takes their place
    added_count: int
    removed_count: int


def judge_suites(
    before: Mapping[str, Suite], after: Mapping[str, Suite], helper: HelperLookup
) -> Judgement:
    """Compare the suites of the changed files, each by its file's path after the change."""
    old, new = _placed(before), _placed(after)
    likeness = Likeness(old + new)
    edited, removed, added = pair_tests(old, new, likeness)
    gains = _Gains(old, edited, added, likeness)
    losses = list(_new_focus(before, after))
    for was, now in edited:
        losses += _losses(was, now, gains, helper)
    kept = {(one.path, one.title, one.body) for one in new if one.test.state == "runs"}
    missed = [
        one
        for one in removed
        if one.test.state != "off"
        and one.body != _EMPTY
        and (one.path, one.title, one.body) not in kept  # it was there twice
        and not gains.replace(one)
    ]
    return Judgement(losses, missed, len(added), len(removed))


def loses_nothing(before: Mapping[str, Suite], after: Mapping[str, Suite]) -> bool:
    """Say whether each test is surely still there and checks as much, with no excuse needed.

    Excuses weigh a test against all the others. This doesn't, so the suites may be skimmed.
    """
    if any(len(after[path].focus_lines) > len(before[path].focus_lines) for path in after):
        return False
    no_gains = _Gains([], [], [], Likeness([]))
    _, (edited, removed, _) = pair_surely(_placed(before), _placed(after))
    for was, now in edited:
        if was.test.is_parametrised != now.test.is_parametrised:
            return False
        if any(_losses(was, now, no_gains, lambda _name, _caller: ())):
            return False
    return not removed


def _placed(suites: Mapping[str, Suite]) -> list[PlacedTest]:
    return [PlacedTest(path, test) for path, suite in suites.items() for test in suite.tests]


def _live(placed: PlacedTest) -> list[Assertion]:
    """Return the assertions that can fail."""
    if placed.test.state == "off":
        return []
    return [one for one in placed.test.assertions if one.can_fail]


def _without(these: Sequence[Assertion], those: Sequence[Assertion]) -> list[Assertion]:
    """Return the first assertions, less one for each of the others that has its text."""
    spare = Counter(one.text for one in those)
    rest = []
    for one in these:
        spare[one.text] -= 1
        if spare[one.text] < 0:
            rest.append(one)
    return rest


class _Gains:
    """The assertions that a change brings, which may be ones that it took from another test."""

    def __init__(
        self,
        old: list[PlacedTest],
        edited: list[tuple[PlacedTest, PlacedTest]],
        added: list[PlacedTest],
        likeness: Likeness,
    ) -> None:
        self.likeness = likeness
        self._old_uses = Counter(text for one in old for text in {a.text for a in _live(one)})
        self._receivers: dict[str, list[PlacedTest]] = defaultdict(list)
        gained = {now: _without(_live(now), _live(was)) for was, now in edited}
        gained |= {now: _live(now) for now in added}
        for test, assertions in gained.items():
            for text in {one.text for one in assertions}:
                self._receivers[text].append(test)
        self._old_words = {now: was.words for was, now in edited}
        with_rows = [now for _, now in edited if now.test.is_parametrised and _live(now)]
        self._index = WordIndex(dict.fromkeys([*filter(gained.get, gained), *with_rows]))
        self._gained = gained
        self._subtests: dict[tuple[str, tuple[str, ...]], list[PlacedTest]] = defaultdict(list)
        for test in added:
            self._subtests[test.path, test.test.groups].append(test)
        self._shares: dict[tuple[PlacedTest, PlacedTest], float] = {}

    def has(self, assertion: Assertion, source: PlacedTest) -> bool:
        """Whether an assertion that a test lost is now in another.

        Any new test may assert `status == 200`. So an assertion that several tests had, or that
        a new neighbour makes, must be made in the same setting as before.
        """
        is_distinctive = self._old_uses[assertion.text] == 1
        for receiver in self._receivers.get(assertion.text, [])[:_MOST_RECEIVERS]:
            is_new_neighbour = receiver.path == source.path and receiver not in self._old_words
            is_related = (is_distinctive and not is_new_neighbour) or self._is_split(
                source, receiver
            )
            if is_related and _runs_as_often(receiver, source):
                return True
        return False

    def _is_split(self, source: PlacedTest, receiver: PlacedTest) -> bool:
        """Whether either test has the other's setting."""
        pair = source, receiver
        if pair not in self._shares:
            share = self.likeness.share_within
            self._shares[pair] = max(
                share(receiver.setting, source), share(source.setting, receiver)
            )
        return self._shares[pair] >= _SPLIT_OFF

    def in_subtests(self, was: PlacedTest, now: PlacedTest) -> list[Assertion]:
        """Return the assertions of the new subtests that a test's body went into."""
        heirs = [] if _live(now) else self._subtests.get((now.path, now.title), [])
        return [one for heir in heirs if self._is_split(was, heir) for one in _live(heir)]

    def replace(self, removed: PlacedTest) -> bool:
        """Whether a removed test was split up, merged into another, or made a row of one."""
        assertions = _live(removed)
        if assertions and all(self.has(one, removed) for one in assertions):
            return True
        return any(self._absorbs(other, removed) for other in self._index.near(removed))

    def _absorbs(self, other: PlacedTest, removed: PlacedTest) -> bool:
        if not _runs_as_often(other, removed):
            return False
        took_words = (other.words & removed.words) - self._old_words.get(other, frozenset())
        if not other.test.is_parametrised:  # it may loop over a table
            is_no_longer = len(_live(other)) <= len(_live(removed))
            return is_no_longer and bool(took_words) and removed.words <= other.words
        has_new_row = bool(self._gained[other] or took_words)
        return has_new_row and self.likeness.share_within(removed.words, other) >= _ABSORBED


def _runs_as_often(one: PlacedTest, other: PlacedTest) -> bool:
    return one.test.state in ("runs", other.test.state)


def _losses(
    was: PlacedTest, now: PlacedTest, gains: _Gains, helper: HelperLookup
) -> Iterator[Loss]:
    test = now.test
    if was.test.state == "off":
        return
    mark_line = test.state_line or test.line
    if test.state == "off":
        yield Loss("check_disabled", now.path, test.name, mark_line, "is switched off")
        return
    if not _runs_as_often(now, was):
        yield Loss("test_weakened", now.path, test.name, mark_line, "may now be skipped")
    if any(_ran_row(was, row) for row in test.skipped_rows):
        yield Loss("test_weakened", now.path, test.name, test.line, "now skips a row that ran")
    weakening = _weakening(was, now, gains)
    if weakening and _weakening(was, _with_new_helpers(was, now, helper), gains):
        yield Loss("test_weakened", now.path, test.name, *weakening)


def _ran_row(placed: PlacedTest, row: tuple[str, ...]) -> bool:
    """Whether a test has these values side by side, and not in a row that it skips."""
    tokens = placed.test.tokens
    starts = (index for index, token in enumerate(tokens) if (token,) == row[:1])
    is_there = any(tokens[start : start + len(row)] == row for start in starts)
    return is_there and row not in placed.test.skipped_rows


def _with_new_helpers(was: PlacedTest, now: PlacedTest, helper: HelperLookup) -> PlacedTest:
    """Return a test with the assertions of the helpers in other files that it newly uses."""
    assertions = list(now.test.assertions)
    for name in sorted(now.words - was.words):
        inside = helper(name, now.path)
        calls = [one for one in assertions if name in WORD.findall(one.text)]
        if inside and all(one.can_fail for one in calls):
            assertions = _without(assertions, calls) + [*inside] * now.test.tokens.count(name)
    return PlacedTest(now.path, now.test._replace(assertions=tuple(assertions)))


def _weakening(was: PlacedTest, now: PlacedTest, gains: _Gains) -> tuple[int, str] | None:
    """Return the line and the words for what a test's assertions lost, if anything."""
    if now.body == _EMPTY and was.body != _EMPTY and not _live(was):
        return now.test.line, "is emptied"
    lost = [one for one in _without(_live(was), _live(now)) if not gains.has(one, was)]
    if not lost:
        return None
    old_idle, new_idle = ([a for a in t.test.assertions if not a.can_fail] for t in (was, now))
    if len(new_idle) > len(old_idle):
        return _without(new_idle, old_idle)[0].line, "has an assertion that can no longer fail"
    gained = _without(_live(now) + gains.in_subtests(was, now), _live(was))
    weak = [one for one in gained if one.is_weak]
    strong_count = len(gained) - len(weak)
    if weak and sum(not one.is_weak for one in lost) > strong_count:
        return weak[0].line, "has an assertion that became weaker"
    if _lost_a_branch(was, now, lost):
        return None
    if len(lost) <= len(gained):
        return None
    if strong_count and (_values(lost) <= _values(gained) or _is_folded(was, now, gains.likeness)):
        return None
    return now.test.line, f"lost {len(lost) - len(gained)} of its {len(_live(was))} assertions"


def _values(assertions: list[Assertion]) -> set[str]:
    """Return the names and literals that assertions compare. A key may be quoted or not."""
    words = (word for one in assertions for word in WORD.findall(one.text))
    return {word.strip('"') for word in words if not _MATCHER.fullmatch(word)}


def _lost_a_branch(was: PlacedTest, now: PlacedTest, lost: list[Assertion]) -> bool:
    """Whether the test still makes each lost assertion, and the steps before its repeat went."""
    kept = {one.text for one in _live(now)}
    return all(one.text in kept for one in lost) and not was.words <= now.words


def _is_folded(was: PlacedTest, now: PlacedTest, likeness: Likeness) -> bool:
    """Whether fewer assertions cover the same values, as they do over rows or in a loop."""
    if now.test.is_parametrised and not was.test.is_parametrised:
        return likeness.share_within(was.words, now) >= _ABSORBED
    return was.words <= now.words


def _new_focus(before: Mapping[str, Suite], after: Mapping[str, Suite]) -> Iterator[Loss]:
    """Yield each `.only` that the change brings. One that moved with its test is not new."""
    spare = Counter(name for suite in before.values() for name, _ in _focused(suite))
    for path, suite in after.items():
        has_more = len(suite.focus_lines) > len(before.get(path, Suite()).focus_lines)
        for name, line in _focused(suite):
            spare[name] -= 1
            if has_more and spare[name] < 0:
                yield Loss("check_disabled", path, name, line, "is set to run alone")


def _focused(suite: Suite) -> Iterator[tuple[str, int]]:
    """Yield the line of each focus, with the name of the first test from there on."""
    tests = sorted(suite.tests, key=lambda test: test.line) if suite.focus_lines else []
    for line in suite.focus_lines:
        position = bisect_left(tests, line, key=lambda test: test.line)
        yield (tests[position].name if position < len(tests) else "A group"), line
