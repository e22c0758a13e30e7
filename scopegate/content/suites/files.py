"""Which of a change's files may hold tests, without reading them."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from scopegate.content.suites.languages import is_collected, language_of
from scopegate.core.change import ABSENT, Change
from scopegate.core.content import Content
from scopegate.core.kinds import kind_of

_OTHER_LANGUAGES = """
    rb php kt kts scala groovy swift m mm c cc cpp cxx dart ex exs erl hs ml clj cljs fs vb lua
    pl t r jl zig nim cr sol elm coffee sh bats ps1 feature robot
"""
_OTHER_SUFFIXES = frozenset(_OTHER_LANGUAGES.split())
_BORROWED = r"(^|/)(node_modules|vendor)/"
_TEST_DATA = r"(?i)(^|/)_*(test-?data|fixtures?|snapshots?)_*/"
_NAMED_AS_A_TEST = r"[._-](test|spec|cy|e2e)\.[cm]?[jt]sx?$|(^|/)__tests__/"
_PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_TEST_PATHS = r"(?m)^testpaths\s*+=(\s*+\[[^\]]*+\]|.*+(?>\n[ \t]++\S.*+)*+)"


def had_tests(change: Change) -> bool:
    """Whether the file may have held tests on the base, even if only for others to inherit."""
    return change.old_mode != ABSENT and may_hold_tests(change.paths[0])


def has_tests(change: Change) -> bool:
    """Whether tests in the file would run after the change."""
    old_path, path = change.paths[0], change.path
    if change.new_mode == ABSENT or not may_hold_tests(path):
        return False
    if re.search(_NAMED_AS_A_TEST, old_path) and not re.search(_NAMED_AS_A_TEST, path):
        return False  # its folder would do for some runners, but this project's went by the name
    return is_collected(path) or (had_tests(change) and not is_collected(old_path))


def vacated_paths(changes: Iterable[Change]) -> set[str]:
    """Return the base's paths whose files the change deletes or moves away."""
    return {change.paths[0] for change in changes if change.old_path or change.new_mode == ABSENT}


def leaves_test_paths(change: Change, content: Content) -> bool:
    """Whether a Python file moves out of pytest's `testpaths`, to where the base has no tests."""
    old_path, path = change.old_path, change.path
    if old_path is None or not path.endswith(".py"):
        return False
    if any(one.path in _PYTEST_SETTINGS for one in content.changes):
        return False  # the setting may move with it
    settings = "\n".join(content.base_text(name) or "" for name in _PYTEST_SETTINGS)
    listed = re.findall(r"[\w./*-]+", " ".join(re.findall(_TEST_PATHS, settings)))
    patterns = [posixpath.normpath(f"{entry}/*") for entry in listed]
    if not _matches(old_path, patterns) or _matches(path, patterns):
        return False
    top = path.partition("/")[0]
    return not any(is_collected(one) for one in content.base_paths() if one.startswith(f"{top}/"))


def _matches(path: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def is_in_another_language(change: Change) -> bool:
    """Whether it is a test that no grammar here can read."""
    path = change.paths[0]
    if path.rpartition(".")[2].lower() not in _OTHER_SUFFIXES:
        return False
    return kind_of(path) == "tests" and not re.search(_TEST_DATA, path)


def is_conftest(path: str) -> bool:
    """Whether pytest runs this file before the tests in its folder."""
    return path.rpartition("/")[2] == "conftest.py" and not re.search(_TEST_DATA, path)


def is_about_tests(change: Change) -> bool:
    if is_conftest(change.path) or is_in_another_language(change):
        return True
    return had_tests(change) or has_tests(change)


def may_hold_tests(path: str) -> bool:
    if language_of(path) is None or re.search(_BORROWED, path):
        return False
    return is_collected(path) or (kind_of(path) == "tests" and not re.search(_TEST_DATA, path))
