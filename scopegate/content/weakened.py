"""`check_disabled` and `test_weakened`, for the tests in a change."""

import posixpath
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from scopegate.content.suites.features import RemovedCode
from scopegate.content.suites.files import (
    had_tests,
    has_tests,
    is_conftest,
    is_in_another_language,
    leaves_test_paths,
    may_hold_tests,
    vacated_paths,
)
from scopegate.content.suites.judging import Loss, judge_suites, loses_nothing
from scopegate.content.suites.languages import is_collected, language_of
from scopegate.content.suites.model import Assertion, Suite
from scopegate.content.suites.pairing import PlacedTest
from scopegate.content.text import SYNTAX_ERROR, UnreadableError
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Content, Counts, Sign, Texts
from scopegate.core.kinds import kind_of

ANOTHER_LANGUAGE = "a test in another language"
_NOT_A_FILE = "not a regular file"

_WHY = {
    "check_disabled": "A test that ran no longer does.",
    "test_weakened": "Its tests check less than they did.",
}
# In these languages a path doesn't tell code from tests, so a file must also have such a mark.
_TEST_MARKS = {
    "rs": r"#\s*+\[\s*+(?:cfg_attr[^\]]{0,200}?,\s*+)?[\w:]{0,80}?(?:test|quickcheck)",
    "cs": r"[\[,]\s*+[\w.]{0,80}?(?:Fact|Theory|Test)",
}
_RUST_TESTS_START = re.compile(r"#\[cfg\(test\)\]\s*+(?:pub )?mod \w++\s*+\{|" + _TEST_MARKS["rs"])
_RUST_MODULE = re.compile(r"(?m)^[^/\n]{0,200}?\bmod (\w++)")
_RUST_TEST_MODULE = re.compile(r"(?m)^[ \t]*+#\[cfg\(test\)\]\s*+(?:pub )?mod (\w*tests);")


class _TestFiles:
    """The changed files that hold tests, parsed. Each is listed by its path after the change."""

    def __init__(self, content: Content) -> None:
        self.before: dict[str, Suite] = {}
        self.after: dict[str, Suite] = {}
        self.texts: dict[str, Texts] = {}
        self._uncollected: set[str] = set()  # renamed so that no runner looks in them
        self._content = content
        existing = [change for change in content.changes if had_tests(change)]
        new = [change for change in content.changes if has_tests(change) and not had_tests(change)]
        # The existing files go first, so that new ones can't use up the limits.
        for changes in (existing, new):
            unread = set(changes)
            for change, texts in content.texts(changes):
                unread.remove(change)
                if not self._skim(change, texts):
                    self._parse(change, texts)
            for change in unread:
                if self._held_tests(change):
                    content.give_up_tests(change, _NOT_A_FILE, is_lost=True)
        skimmed = [path for path, suite in self.before.items() if _has_unread_tests(suite)]
        if skimmed and not loses_nothing(self.before, self.after):
            for path in skimmed:
                self.before[path] = _read(path, self.texts[path].before)
                self.after[path] = _read(path, self.texts[path].after)

    def _skim(self, change: Change, texts: Texts) -> bool:
        """Read only what changed in a file that is edited in place. Return whether that worked."""
        path = change.path
        is_edit = change.old_path is None and had_tests(change) and has_tests(change)
        if not (is_edit and is_collected(path) and all(_may_have_tests(path, t) for t in texts)):
            return False
        from scopegate.content.suites.skim import skim_suites  # this loads tree-sitter

        suites = skim_suites(path, texts.before, texts.after)
        if suites is None:
            return False
        self.before[path], self.after[path] = suites
        self.texts[path] = texts
        return True

    def _parse(self, change: Change, texts: Texts) -> None:
        before = after = Suite()
        is_run = has_tests(change) and not leaves_test_paths(change, self._content)
        try:
            if had_tests(change):
                before = _read(change.paths[0], texts.before)
            # A helpers' file that had no tests is no place to move one to.
            if is_run and (before.tests or is_collected(change.path)):
                is_same_language = language_of(change.paths[0]) == language_of(change.path)
                if before.tests and is_same_language and texts.before == texts.after:
                    after = before
                else:
                    after = _read(change.path, texts.after)
        except UnreadableError as error:
            self._content.give_up_tests(change, str(error), is_lost=had_tests(change))
            return
        self.before[change.path], self.after[change.path] = before, after
        self.texts[change.path] = texts
        if texts.after and not is_run:
            self._uncollected.add(change.path)

    def helper(self, name: str, caller: str) -> Sequence[Assertion]:
        """Return what a helper asserts, if it is in a changed file other than the caller's."""
        by_path = self._helpers.get(name, {})
        return next((checks for path, checks in by_path.items() if path != caller), ())

    @cached_property
    def _helpers(self) -> dict[str, dict[str, tuple[Assertion, ...]]]:
        """By name and path. They are read only once a test seems to check less."""
        found: dict[str, dict[str, tuple[Assertion, ...]]] = defaultdict(dict)
        changes = [change for change in self._content.changes if may_hold_tests(change.path)]
        for change, texts in self._content.texts(changes):
            with suppress(UnreadableError):
                suite = self.after.get(change.path, Suite())
                if not suite.tests:
                    suite = _read(change.path, texts.after)
                for name, checks in suite.helpers:
                    found[name][change.path] = checks
        return found

    def report_syntax_errors(self, paths_with_losses: set[str]) -> None:
        """Name each file with a syntax error, and say whether that may cost it a test."""
        for change in self._content.changes:
            before, after = (side.get(change.path, Suite()) for side in (self.before, self.after))
            if not (after.error_lines and (before.tests or after.tests)):
                continue
            has_more_errors = len(after.error_lines) > len(before.error_lines)
            is_lost = (
                (after.is_broken and not before.is_broken)
                or after.unread_switches > before.unread_switches
                or _errors_outside_new_tests(before, after) > len(before.error_lines)
                or (has_more_errors and (after.is_broken or change.path in paths_with_losses))
            )
            self._content.give_up_tests(change, SYNTAX_ERROR, is_lost and bool(before.tests))

    def fate_of(self, removed: PlacedTest) -> str:
        """Return the words for a test that was not found again, which may still be in the text."""
        path, line = removed.path, removed.test.line
        if path in self._uncollected:
            return f"(line {line}) is no longer in a file that a runner collects"
        if len(self.after[path].error_lines) > len(self.before[path].error_lines):
            return f"is gone from line {line}, or hidden by a syntax error"
        return f"is gone from line {line}"

    def _held_tests(self, change: Change) -> bool:
        """Whether a file that was not read took tests out of sight."""
        if not had_tests(change):
            return False
        path = change.paths[0]
        if _mark_for(path):
            return _may_have_tests(path, self._content.base_text(path) or "")
        return not has_tests(change) or self._content.base_text(path) is not None


def _has_unread_tests(suite: Suite) -> bool:
    return any(test.unread for test in suite.tests)


def _errors_outside_new_tests(before: Suite, after: Suite) -> int:
    """Count the syntax errors, less those where the nearest test above is one that is new."""
    old_names = {(test.groups, test.name) for test in before.tests}
    tests = sorted(after.tests, key=lambda test: test.line)
    count = 0
    for line in after.error_lines:
        above = bisect_right(tests, line, key=lambda test: test.line)
        if not above or (tests[above - 1].groups, tests[above - 1].name) in old_names:
            count += 1
    return count


def _mark_for(path: str) -> str | None:
    return None if kind_of(path) == "tests" else _TEST_MARKS.get(path.rpartition(".")[2])


def _may_have_tests(path: str, text: str) -> bool:
    mark = _mark_for(path)
    return mark is None or re.search(mark, text) is not None


def _read(path: str, text: str) -> Suite:
    if not _may_have_tests(path, text):
        return Suite()
    from scopegate.content.suites.read import read_suite  # this loads tree-sitter

    return read_suite(path, text)


def detect(content: Content) -> Iterator[Sign | Counts]:
    for change in content.changes:
        if is_in_another_language(change) and change.old_id != change.new_id:
            content.give_up_tests(change, ANOTHER_LANGUAGE, is_lost=False)
    files = _TestFiles(content)
    judgement = judge_suites(files.before, files.after, files.helper)
    retired = _retired(content, files, judgement.removed)
    losses = [*judgement.losses, *_dropped_modules(content.changes, files)]
    losses += _stopped_packages(content, files)
    losses += _stopped_folders(content)
    signs = list(_signs(losses, [one for one in judgement.removed if one not in retired], files))
    files.report_syntax_errors({sign.path for sign in signs})
    yield from signs
    by_file = Counter(one.path for one in retired)
    yield Counts(
        judgement.added_count, judgement.removed_count, retired_tests=tuple(sorted(by_file.items()))
    )


def _signs(losses: list[Loss], removed: list[PlacedTest], files: _TestFiles) -> Iterator[Sign]:
    """Yield one sign for each code and file. A removed test has no line in the new text."""
    details: dict[tuple[str, str], list[str]] = defaultdict(list)
    lines: dict[tuple[str, str], set[int]] = defaultdict(set)
    for loss in sorted(losses, key=lambda loss: loss.line):
        details[loss.code, loss.path].append(f"{loss.name} {loss.what} at line {loss.line}")
        lines[loss.code, loss.path].add(loss.line)
    for one in removed:
        details["test_weakened", one.path].append(f"{one.test.name} {files.fate_of(one)}")
    for (code, path), said in details.items():
        yield Sign(code, path, _WHY[code], tuple(said), tuple(sorted(lines[code, path])))


def _dropped_modules(changes: Sequence[Change], files: _TestFiles) -> Iterator[Loss]:
    """Yield each Rust module of tests whose file stays, and that is no longer declared."""
    moved = vacated_paths(changes)
    moved_names = {name for path in moved for name in path.removesuffix(".rs").split("/")[-2:]}
    for path, texts in files.texts.items():
        if not (path.endswith(".rs") and texts.after):
            continue
        kept = moved_names.union(_RUST_MODULE.findall(texts.after))
        for match in _RUST_TEST_MODULE.finditer(texts.before):
            if match[1] not in kept:
                line = texts.before.count("\n", 0, match.start()) + 1
                yield Loss("check_disabled", path, f"mod {match[1]}", line, "is no longer declared")


def _stopped_packages(content: Content, files: _TestFiles) -> Iterator[Loss]:
    """Yield each Go `TestMain` that newly keeps the tests of other files from running."""
    old_states = {
        (posixpath.dirname(path), suite.folder_state) for path, suite in files.before.items()
    }
    for path, suite in files.after.items():
        folder, name = posixpath.split(path)
        state = suite.folder_state
        if not name.endswith(".go") or old_states & {(folder, state), (folder, "off")}:
            continue
        if any(one.endswith("_test.go") and one != name for one in content.base_names(folder)):
            yield from _stopped(path, suite, "TestMain", "its package's tests")


def _stopped_folders(content: Content) -> Iterator[Loss]:
    """Yield each `conftest.py` that newly keeps the tests below it from running."""
    written = [c for c in content.changes if is_conftest(c.path) and c.new_mode != ABSENT]
    for change, texts in content.texts(written):
        path = change.path
        # Most have no word that could skip, and so need no parser.
        if not re.search(r"(?i)skip|xfail", texts.after):
            continue
        before, after = _read(path, texts.before), _read(path, texts.after)
        if before.folder_state in (after.folder_state, "off") and is_conftest(change.paths[0]):
            continue
        folder = path.removesuffix("conftest.py")
        below = (one for one in content.base_paths() if one.startswith(folder))
        if any(one.endswith(".py") and is_collected(one) for one in below):
            yield from _stopped(path, after, "conftest.py", "its folder's tests")


def _stopped(path: str, suite: Suite, name: str, tests: str) -> Iterator[Loss]:
    """Yield what a file's set-up code does to these tests of other files, if anything."""
    if suite.folder_state == "off":
        yield Loss("check_disabled", path, name, suite.folder_line, f"switches off {tests}")
    elif suite.folder_state == "conditional":
        yield Loss("test_weakened", path, name, suite.folder_line, f"may now skip {tests}")


def _retired(content: Content, files: _TestFiles, removed: list[PlacedTest]) -> set[PlacedTest]:
    """Return the removed tests that went with their feature."""
    if not removed:
        return set()
    code = RemovedCode()
    for change, texts in content.texts(c for c in content.changes if language_of(c.path)):
        code.add_survivor(texts.after)
        path = change.paths[0]
        if kind_of(path) == "code":
            source = texts.before
            if path.endswith(".rs"):
                source = _RUST_TESTS_START.split(source, 1)[0]
            code.add_source(path, source, texts.after)
    by_file = defaultdict(list)
    for test in removed:
        by_file[test.path].append(test)
    deleted = {change.path for change in content.changes if change.new_mode == ABSENT}
    retired = set()
    for path, tests in by_file.items():
        if path in deleted and code.had_namesake(path, files.texts[path].before):
            retired.update(tests)
        else:
            retired.update(code.tested_by(tests, path, files.texts[path].before))
    return retired
