"""Finds the base's tests that a runner is newly told to leave out.

One file or test that is taken out of every run is `check_disabled`. The rest is `test_weakened`:
a folder may be a suite that has a run of its own, and another command may run what one leaves out.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from scopegate.content.settings.commands import TestCommand, commands_in
from scopegate.content.settings.runners import javascript, plain_text
from scopegate.content.settings.runners.base_tests import BaseTests
from scopegate.content.settings.runners.entry import ListEntry
from scopegate.content.settings_files import is_fixture, may_choose_tests
from scopegate.content.text import UnreadableError
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Content, Sign, Texts
from scopegate.core.errors import CheckError
from scopegate.core.text import plural

_WHY = {
    "check_disabled": "The test runner is now told to leave a test out.",
    "test_weakened": "A test runner is now told to leave tests out, so they may no longer run.",
}
# A runner finds these by itself. Any other file of settings is for some runs only.
_DEFAULT_FILES = (
    r"conftest\.py|pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg|package\.json"
    r"|(jest|vite|vitest|playwright)\.config\.\w+"
)
_TELLING_WORDS = (
    "ignore",
    "Ignore",
    "exclude",
    "deselect",
    "norecursedirs",
    "testMatch",
    "include",
)
_MAY_FAIL = r"continue-on-error|allow_failure|continueOnError"

Covered = dict[ListEntry, list[str]]  # the files of tests, by the entry that covers them


class _RunnerFile:
    """A changed file, with the entries that it gains and loses."""

    def __init__(self, change: Change, texts: Texts, tests: BaseTests) -> None:
        self.path = change.path
        self._tests = tests
        self._is_new = change.old_mode == ABSENT
        self._texts = texts
        self._old = _entries(change.paths[0], texts.before)
        new = _entries(change.path, texts.after)
        self._gained = _beyond(new, self._old)
        self._lost = _beyond(self._old, new)

    @property
    def is_read_by_default(self) -> bool:
        return re.fullmatch(_DEFAULT_FILES, posixpath.basename(self.path)) is not None

    @property
    def folder(self) -> str:
        """The folder whose tests it is about, with its last slash. A script may run any."""
        is_settings = self.is_read_by_default or self.path.endswith(("js", "ts", ".json"))
        return self.path.removesuffix(posixpath.basename(self.path)) if is_settings else ""

    @cached_property
    def _commands(self) -> list[list[TestCommand]]:
        return [list(commands_in(text)) for text in self._texts]

    def exclusions(self) -> list[ListEntry]:
        """Return the new exclusions, less those of a new command or file, which add to the runs."""
        if self._is_new and not self.is_read_by_default:
            return []
        leaving = [entry for entry in self._gained if entry.effect != "runs"]
        if any(entry.effect == "command" for entry in leaving) and self._only_adds_commands():
            return [entry for entry in leaving if entry.effect != "command"]
        return leaving

    def _only_adds_commands(self) -> bool:
        before, after = self._commands
        old, new = ({one.text.rstrip(",") for one in side} for side in (before, after))
        return len(after) > len(before) and old <= new

    @cached_property
    def new_runs(self) -> list[list[str]]:
        """The files of tests in each run that it gains, unless it also lets more fail."""
        before, after = (
            sum(one.is_ignored for one in commands) + len(re.findall(_MAY_FAIL, text))
            for commands, text in zip(self._commands, self._texts, strict=True)
        )
        running = [entry for entry in self._gained if entry.effect == "runs"]
        return [] if after > before else list(self.covered_by(running).values())

    @cached_property
    def left_out_before(self) -> set[str]:
        """The files of tests that it left out of every run on the base."""
        return self._left_out_by([entry for entry in self._old if entry.effect == "always"])

    @cached_property
    def given_up(self) -> set[str]:
        """The files of tests whose entries it loses, perhaps to another file."""
        return self._left_out_by(self._lost)

    def _left_out_by(self, entries: list[ListEntry]) -> set[str]:
        """Return the files that these entries leave out whole, and on no condition."""
        leaving = [e for e in entries if e.effect in ("always", "command") and not e.test_name]
        return {path for paths in self.covered_by(leaving).values() for path in paths}

    def covered_by(self, entries: list[ListEntry]) -> Covered:
        return self._tests.covered_by(entries, self.folder)


def _entries(path: str, text: str) -> list[ListEntry]:
    if path.endswith("conftest.py"):
        if "collect_ignore" not in text:
            return []
        from scopegate.content.settings.runners import conftest_lists  # `ast` takes 3 ms to load

        return list(conftest_lists.entries_in(text))
    if path.endswith(("js", "ts")):
        return list(javascript.entries_in(text))
    if path.endswith(".json"):
        return [*javascript.entries_in(text), *plain_text.entries_in(text)]
    return plain_text.entries_in(text)


def _beyond(entries: list[ListEntry], others: list[ListEntry]) -> list[ListEntry]:
    """Return the entries that stand more often in the first list, on whatever lines."""
    these, those = (Counter(one._replace(line=0) for one in side) for side in (entries, others))
    surplus = these - those
    return [entry for entry in entries if entry._replace(line=0) in surplus]


def detect(content: Content) -> Iterator[Sign]:
    changes = [c for c in content.changes if may_choose_tests(c.path) and not is_fixture(c.path)]
    read = list(content.texts(changes))
    if not any(word in texts.after for _, texts in read for word in _TELLING_WORDS):
        return
    tests = BaseTests(content)
    files = []
    for change, texts in read:
        try:
            files.append(_RunnerFile(change, texts, tests))
        except UnreadableError as error:
            content.give_up(change, str(error))
    for file in files:
        try:
            yield from _signs(file, _newly_left_out(file, files, tests))
        except CheckError:  # more patterns than a contract may have
            yield Sign("test_weakened", file.path, "It leaves out too many tests to follow.")


def _newly_left_out(file: _RunnerFile, files: list[_RunnerFile], tests: BaseTests) -> Covered:
    """Return what each new exclusion covers, less what was out before or is now run apart."""
    covered = file.covered_by(file.exclusions())
    if not covered:
        return {}
    left_out = {path for paths in covered.values() for path in paths}
    excused = set(file.left_out_before)
    for other in files:
        excused.update(other.given_up, *filter(left_out.issuperset, other.new_runs))
    remaining = {}
    for entry, paths in covered.items():
        paths = [path for path in paths if path not in excused]
        if tests.are_for(entry, paths):
            remaining[entry] = paths
    return remaining


def _signs(file: _RunnerFile, left_out: Covered) -> Iterator[Sign]:
    by_code = defaultdict(list)
    for entry in sorted(left_out, key=lambda entry: entry.line):
        is_always = entry.effect == "always" and file.is_read_by_default
        is_off = is_always and _singles_out(entry, left_out[entry])
        by_code["check_disabled" if is_off else "test_weakened"].append(entry)
    for code, entries in by_code.items():
        details = tuple(_detail(entry, left_out[entry]) for entry in entries)
        lines = tuple(dict.fromkeys(entry.line for entry in entries))
        yield Sign(code, file.path, _WHY[code], details, lines)


def _singles_out(entry: ListEntry, paths: list[str]) -> bool:
    """Whether the entry spells the name of each file, as `cart` does that of `test_cart.py`."""
    names = (re.split(r"[._-](?:test|spec)\b|\.", posixpath.basename(one))[0] for one in paths)
    endings = " ".join(posixpath.basename(glob) for glob in entry.globs)
    is_folder = entry.text.endswith("/") or endings in posixpath.dirname(paths[0]).split("/")
    return not is_folder and all(name.removeprefix("test_") in endings for name in names)


def _detail(entry: ListEntry, paths: list[str]) -> str:
    what = entry.text if entry.test_name else paths[0]
    if len(paths) > 1:
        what = f"{plural(len(paths), 'file')} of tests, such as {what}"
    return f"{entry.key} leaves out {what} (line {entry.line})"
