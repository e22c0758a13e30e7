"""Match paths against `.gitignore` files, as git does."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property

_UNLIKE_FNMATCH = ("\\", "[^", "[:")  # git reads these, and `fnmatch` doesn't


class _IgnoreRule:
    """One line of an ignore file."""

    def __init__(self, line: str) -> None:
        self.is_exception = line.startswith("!")
        self._needs_folder = line.endswith("/")
        self._pattern = line.removesuffix("/")
        # Few paths hold this, so few rules are ever compiled.
        pieces = re.split(r"\[.*\]|[*?/\\!]", self._pattern)
        self._literal = max(pieces, key=len)

    def matches(self, path: str, is_folder: bool) -> bool:
        if self._literal not in path or (self._needs_folder and not is_folder):
            return False
        if not self._may_match_name(path.rpartition("/")[2]) or not self._regex:
            return False
        match = self._regex.search(path)
        # A shorter match is of a folder above, which is decided by itself.
        return match is not None and match.end() == len(path)

    def _may_match_name(self, name: str) -> bool:
        """Say whether a name could fit the rule's last part. This spares most checks pathspec."""
        if any(mark in self._pattern for mark in _UNLIKE_FNMATCH):
            return True
        return fnmatchcase(name, self._pattern.removeprefix("!").rpartition("/")[2])

    @cached_property
    def _regex(self) -> re.Pattern[str] | None:
        # Matching many wildcards can take for ever.
        if len(re.findall(r"\*+", self._pattern)) > 3:
            return None
        # pathspec is slow to import.
        from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

        try:
            regex, _ = GitIgnoreBasicPattern.pattern_to_regex(self._pattern)
            if regex is None:
                return None
            # For `*` and `folder/**`, pathspec matches only the start of a path.
            if regex == ".":
                regex = ".+"
            elif regex.endswith("/"):
                regex += ".+"
            return re.compile(regex)
        except (ValueError, re.error):
            return None  # git passes over a malformed line too


class IgnoreRules:
    """The `.gitignore` files of one tree. `read` returns a folder's, which is empty if absent."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._read = read
        self._rules: dict[str, list[_IgnoreRule]] = {}
        self._folders: dict[str, bool] = {}

    def ignores(self, path: str) -> bool:
        """Return whether a rule covers the file, or a folder above it."""
        for slash in re.finditer("/", path):
            folder = path[: slash.start()]
            if folder not in self._folders:
                self._folders[folder] = self._decide(folder, is_folder=True)
            if self._folders[folder]:
                return True
        return self._decide(path, is_folder=False)

    def _decide(self, path: str, is_folder: bool) -> bool:
        """Apply the last matching rule of the nearest file that has one."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            inside = path.removeprefix(folder + "/")
            for rule in reversed(self._rules_of(folder)):
                if rule.matches(inside, is_folder):
                    return not rule.is_exception
        return False

    def _rules_of(self, folder: str) -> list[_IgnoreRule]:
        if folder not in self._rules:
            lines = [line.rstrip() for line in self._read(folder).splitlines()]
            self._rules[folder] = [_IgnoreRule(line) for line in lines if line and line[0] != "#"]
        return self._rules[folder]
