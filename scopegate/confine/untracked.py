"""Find the untracked files that lists of patterns name, whether git ignores them or not."""

import os
from collections.abc import Iterable, Iterator, Sequence

from scopegate.core.path_set import PathSet


class Search:
    """A search of the work tree for the files and folders that lists of patterns match.

    Places are from the root, and a folder's ends in `/`. A second search reads only the folders
    that have changed.
    """

    def __init__(self, root: str, lists: Sequence[PathSet]) -> None:
        self._root, self._lists = root, lists
        self._read: dict[tuple[str, int, int], tuple[list[str], list[str]]] = {}

    def matches(self, places: Iterable[str]) -> list[str]:
        """Return those at or below the places. A folder that matches whole is given as one."""
        found, waiting = _sort_out(list(places), self._lists)
        while waiting:
            matches, folders = self._inside(waiting.pop())
            found += matches
            waiting += folders
        return found

    def _inside(self, folder: str) -> tuple[list[str], list[str]]:
        lists = [paths for paths in self._lists if paths.may_hold(folder[:-1])]
        if not lists:
            return [], []
        try:
            status = os.stat(f"{self._root}/{folder}")
        except OSError:  # it has gone
            return [], []
        version = folder, status.st_ino, status.st_ctime_ns
        if version not in self._read:
            self._read[version] = _sort_out(_entries(self._root, folder), lists)
        return self._read[version]


def files_below(root: str, place: str) -> Iterator[str]:
    if not place.endswith("/"):
        yield place
        return
    for entry in _entries(root, place):
        yield from files_below(root, entry)


def _sort_out(places: list[str], lists: Sequence[PathSet]) -> tuple[list[str], list[str]]:
    """Return the matches, and the folders that are left to look into."""
    files = [place for place in places if place[-1] != "/"]
    found = list(dict.fromkeys(path for paths in lists for path in filter(paths.match, files)))
    folders = []
    for folder in (place for place in places if place[-1] == "/"):
        if any(_matches_whole(paths, folder) for paths in lists):
            found.append(folder)
        else:
            folders.append(folder)
    return found, folders


def _matches_whole(paths: PathSet, folder: str) -> bool:
    if not paths.match(f"{folder}\0"):
        return False
    return not PathSet(paths.excluded, [], restricts=False).may_hold(folder[:-1])


def _entries(root: str, folder: str) -> list[str]:
    try:
        with os.scandir(os.path.join(root, folder)) as entries:
            return [
                f"{folder}{entry.name}{'/' if entry.is_dir(follow_symlinks=False) else ''}"
                for entry in entries
                if entry.name != ".git"
            ]
    except OSError:  # it has gone, or is another user's
        return []
