"""Finds the base's tests that a runner is newly told to leave out.

That is `check_disabled` where it holds for every run, and else `test_weakened`.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from scopegate.content.settings.choices import Choice, choices_in
from scopegate.content.settings.commands import commands_in
from scopegate.content.settings_files import is_fixture, may_choose_tests
from scopegate.content.suites.files import may_hold_tests
from scopegate.contract.patterns import BadValueError, PatternCompiler, path_set
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Content, Sign, Texts
from scopegate.core.errors import CheckError
from scopegate.core.path_set import Pattern
from scopegate.core.text import plural

_WHY = {
    "check_disabled": "A runner now leaves out tests that it ran.",
    "test_weakened": "Some runs now leave out tests that they ran.",
}
_NAMED_AS_A_TEST = r"(^|/)(test_[^/]*|[^/]*_test)\.py$|[._-](test|spec)\.[cm]?[jt]sx?$"
_PYTEST_FILES = (
    "conftest.py",
    "pytest.ini",
    "pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
# A runner finds these by itself. Any other file of settings is for some runs only.
_SCRIPT_FILES = r"package\.json|(jest|vite|vitest|playwright)\.config\.\w+"
_PLAYWRIGHT_TEST = r"@playwright/test|async \(\{ ?page\b"
_FILES_READ = 5  # for each entry, to tell whose tests it covers
_TELLING_WORDS = ("ignore", "Ignore", "exclude", "deselect", "norecursedirs")


class _SettingsFile:
    """A changed file, with the choices that it gains and loses."""

    def __init__(self, change: Change, texts: Texts) -> None:
        self.change = change
        self._texts = texts
        self.old = choices_in(change.paths[0], texts.before)
        new = choices_in(change.path, texts.after)
        self.gained = _without(new, self.old)
        self.lost = _without(self.old, new)

    @property
    def is_found_by_its_runner(self) -> bool:
        name = posixpath.basename(self.change.path)
        return name in _PYTEST_FILES or re.fullmatch(_SCRIPT_FILES, name) is not None

    @cached_property
    def folder(self) -> str:
        """The folder whose tests it is about, with its last slash. A script may run any."""
        path = self.change.path
        is_settings = self.is_found_by_its_runner or path.endswith(("js", "ts", ".json"))
        return path.removesuffix(posixpath.basename(path)) if is_settings else ""

    def exclusions(self) -> list[Choice]:
        """Return the new exclusions, less those of a new command or file, which add to the runs."""
        if self.change.old_mode == ABSENT and not self.is_found_by_its_runner:
            return []
        leaving = _leaving(self.gained)
        if any(map(_is_in_a_command, leaving)):
            before, after = (len(list(commands_in(text))) for text in self._texts)
            if after > before:
                return [choice for choice in leaving if not _is_in_a_command(choice)]
        return leaving

    def code_for(self, choice: Choice) -> str:
        # A JavaScript runner's first settings may come with the runner itself.
        is_established = choice.is_pytests or self.change.old_mode != ABSENT
        is_certain = choice.effect == "leaves" and self.is_found_by_its_runner and is_established
        return "check_disabled" if is_certain else "test_weakened"


def _without(choices: list[Choice], others: list[Choice]) -> list[Choice]:
    known = {other._replace(line=0) for other in others}
    return [choice for choice in choices if choice._replace(line=0) not in known]


def _leaving(choices: Iterable[Choice]) -> list[Choice]:
    return [choice for choice in choices if choice.effect != "runs"]


def _is_in_a_command(choice: Choice) -> bool:
    return choice.effect == "may_leave" and choice.key.startswith("--")


class _BaseTests:
    """The base's files of tests that the change leaves in place."""

    def __init__(self, content: Content) -> None:
        self._content = content

    @cached_property
    def _paths(self) -> list[str]:
        changes = self._content.changes
        gone = {one.paths[0] for one in changes if one.old_path or one.new_mode == ABSENT}
        named = (path for path in self._content.base_paths() if re.search(_NAMED_AS_A_TEST, path))
        return sorted(path for path in named if may_hold_tests(path) and path not in gone)

    def chosen_by(self, file: _SettingsFile, choices: Sequence[Choice]) -> dict[Choice, list[str]]:
        """Return the files that each choice covers. Of patterns that overlap, one gets a file."""
        groups = defaultdict(list)
        for choice in choices:
            groups[choice.is_pytests, bool(choice.test_name)].append(choice)
        covered: dict[Choice, list[str]] = {}
        for (is_pytests, _), group in groups.items():
            by_glob = self._matching(file, [choice.glob for choice in group], is_pytests)
            covered |= {choice: by_glob[choice.glob] for choice in group if choice.glob in by_glob}
        return covered

    def _matching(
        self, file: _SettingsFile, globs: list[str], is_python: bool
    ) -> dict[str, list[str]]:
        """Return the files by the glob that they match, at any depth below the file's folder."""
        compiler = PatternCompiler(file.change.path)
        patterns: list[Pattern] = []
        for index, glob in enumerate(globs):
            inside = glob.removeprefix(file.folder)  # the runner may start above that folder
            for spelling in (f"**/{inside}", f"**/{inside}/**") if inside else ():
                with suppress(BadValueError):
                    patterns += compiler.compile(spelling, line=index, restricts=False)
        paths = path_set(patterns, restricts=False)
        matching = defaultdict(list)
        for test in self._paths:
            is_within_reach = test.startswith(file.folder) and test.endswith(".py") == is_python
            if is_within_reach and (pattern := paths.match(test.removeprefix(file.folder))):
                matching[globs[pattern.line]].append(test)
        return matching

    def ran(self, choice: Choice, path: str) -> bool:
        """Whether this choice's runner ran what it names in the file."""
        if choice.is_pytests and not choice.test_name:
            return True
        text = self._content.base_text(path) or ""
        if choice.test_name:
            return choice.test_name in text
        return bool(re.search(_PLAYWRIGHT_TEST, text)) == (choice.key == "testIgnore")


def detect(content: Content) -> Iterator[Sign]:
    changes = [c for c in content.changes if may_choose_tests(c.path) and not is_fixture(c.path)]
    read = list(content.texts(changes))
    if not any(word in texts.after for _, texts in read for word in _TELLING_WORDS):
        return
    files = [_SettingsFile(change, texts) for change, texts in read]
    tests = _BaseTests(content)
    for file in files:
        try:
            yield from _signs(file, _newly_left_out(file, files, tests))
        except CheckError:  # more patterns than a contract may have
            yield Sign("test_weakened", file.change.path, "It leaves out too many tests to follow.")


def _newly_left_out(
    file: _SettingsFile, files: list[_SettingsFile], tests: _BaseTests
) -> dict[Choice, list[str]]:
    """Return what each new exclusion covers, less what was out before or is now run apart."""
    covered = tests.chosen_by(file, file.exclusions())
    if not covered:
        return {}
    left_out = {path for paths in covered.values() for path in paths}
    excused: set[str] = set()
    for other in files:
        earlier = _leaving(other.old if other is file else other.lost)
        whole_files = [choice for choice in earlier if not choice.test_name]
        excused.update(*tests.chosen_by(other, whole_files).values())
        running = [choice for choice in other.gained if choice.effect == "runs"]
        excused.update(*filter(left_out.issuperset, tests.chosen_by(other, running).values()))
    remaining = {}
    for choice, paths in covered.items():
        paths = [path for path in paths if path not in excused]
        if any(tests.ran(choice, path) for path in paths[:_FILES_READ]):
            remaining[choice] = paths
    return remaining


def _signs(file: _SettingsFile, left_out: dict[Choice, list[str]]) -> Iterator[Sign]:
    by_code = defaultdict(list)
    for choice in sorted(left_out, key=lambda choice: choice.line):
        by_code[file.code_for(choice)].append(choice)
    for code, choices in by_code.items():
        details = tuple(_detail(choice, left_out[choice]) for choice in choices)
        lines = tuple(dict.fromkeys(choice.line for choice in choices))
        yield Sign(code, file.change.path, _WHY[code], details, lines)


def _detail(choice: Choice, paths: Collection[str]) -> str:
    first = min(paths)
    what = choice.entry if choice.test_name else first
    if len(paths) > 1:
        what = f"{plural(len(paths), 'file')} of tests, such as {first}"
    return f"{choice.key} leaves out {what} (line {choice.line})"
