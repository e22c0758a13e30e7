"""Match paths against `.gitignore` files, as git does."""

import re
from collections.abc import Callable


class IgnoreRules:
    """The `.gitignore` files of one tree. `read` returns a folder's, which is empty if absent."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._read = read
        self._rules: dict[str, list[tuple[re.Pattern[str], bool, bool]]] = {}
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
            if folder not in self._rules:
                self._rules[folder] = _parse(self._read(folder))
            inside = path.removeprefix(folder + "/")
            for regex, is_ignored, needs_folder in reversed(self._rules[folder]):
                if is_folder or not needs_folder:
                    match = regex.search(inside)
                    # A shorter match is of a folder above, which was decided already.
                    if match and match.end() == len(inside):
                        return is_ignored
        return False


def _parse(text: str) -> list[tuple[re.Pattern[str], bool, bool]]:
    """Return each rule's regex, whether it ignores, and whether it is only for folders."""
    if not text:
        return []
    # pathspec is slow to import.
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    rules = []
    for line in text.removeprefix("\ufeff").splitlines():
        line = line.rstrip()
        # Matching many wildcards can take for ever.
        if len(re.findall(r"\*+", line)) > 3:
            continue
        try:
            regex, is_ignored = GitIgnoreBasicPattern.pattern_to_regex(line.removesuffix("/"))
            if regex is not None:
                # For `*` and `folder/**`, pathspec matches only the start of a path.
                if regex == ".":
                    regex = ".+"
                elif regex.endswith("/"):
                    regex += ".+"
                rules.append((re.compile(regex), bool(is_ignored), line.endswith("/")))
        except (ValueError, re.error):
            continue  # git passes over a malformed line too
    return rules
