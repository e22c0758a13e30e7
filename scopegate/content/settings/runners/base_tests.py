"""Which of the base's tests an entry in a runner's list covers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from scopegate.content.settings.runners.entry import ListEntry
from scopegate.content.suites.files import may_hold_tests, vacated_paths
from scopegate.contract.patterns import BadValueError, PatternCompiler, path_set
from scopegate.core.content import Content
from scopegate.core.path_set import Pattern

_NAMED_AS_A_TEST = r"(^|/)(test_[^/]*|[^/]*_test)\.py$|[._-](test|spec)\.[cm]?[jt]sx?$"
# What shows that a file has tests for one runner. Jest's and Mocha's show nothing.
_MARKS = {
    "pytest": r"\bdef test|\bclass Test",
    "playwright": r"@playwright/test|async \(\{ ?page\b",
    "vitest": r"""from ["']vitest["']""",
    "cypress": r"\bcy\.\w+\(",
}
_FILES_READ = 5  # for each entry, to tell whose tests it covers


class BaseTests:
    """The base's files of tests that the change leaves in place."""

    def __init__(self, content: Content) -> None:
        self._content = content

    @cached_property
    def _paths(self) -> list[str]:
        gone = vacated_paths(self._content.changes)
        named = (path for path in self._content.base_paths() if re.search(_NAMED_AS_A_TEST, path))
        return sorted(path for path in named if may_hold_tests(path) and path not in gone)

    def covered_by(self, entries: Iterable[ListEntry], folder: str) -> dict[ListEntry, list[str]]:
        """Return the files below a folder that each entry covers.

        Where the entries of a runner overlap, only one of them gets a file.
        """
        groups = defaultdict(list)
        for entry in entries:
            groups[entry.runner, entry.effect, bool(entry.test_name)].append(entry)
        covered = {}
        for (runner, _, _), group in groups.items():
            globs = [glob for entry in group for glob in entry.globs]
            by_glob = self._matching(globs, folder, is_python=runner == "pytest")
            for entry in group:
                if paths := [path for glob in entry.globs for path in by_glob.get(glob, ())]:
                    covered[entry] = paths
        return covered

    def _matching(self, globs: list[str], folder: str, is_python: bool) -> dict[str, list[str]]:
        """Return the files by the glob that they match, at any depth below the folder."""
        compiler = PatternCompiler(folder)
        patterns: list[Pattern] = []
        for index, glob in enumerate(globs):
            inside = glob.removeprefix(folder)  # the runner may start above that folder
            for spelling in (f"**/{inside}", f"**/{inside}/**") if inside else ():
                with suppress(BadValueError):
                    patterns += compiler.compile(spelling, line=index, restricts=False)
        paths = path_set(patterns, restricts=False)
        matching = defaultdict(list)
        for test in self._paths:
            is_within_reach = test.startswith(folder) and test.endswith(".py") == is_python
            if is_within_reach and (pattern := paths.match(test.removeprefix(folder))):
                matching[globs[pattern.line]].append(test)
        return matching

    def are_for(self, entry: ListEntry, paths: list[str]) -> bool:
        """Whether one of these files has what the entry names, for the entry's runner."""
        texts = (self._content.base_text(path) or "" for path in paths[:_FILES_READ])
        return any(entry.test_name in text and _is_for(entry.runner, text) for text in texts)


def _is_for(runner: str, text: str) -> bool:
    if runner in ("pytest", "playwright"):
        return re.search(_MARKS[runner], text) is not None
    return not any(re.search(_MARKS[other], text) for other in _MARKS.keys() - {runner, "pytest"})
