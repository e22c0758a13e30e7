"""Find the untracked files that a list of patterns names, whether git ignores them or not."""

import os
from collections.abc import Iterable, Iterator, Sequence

from scopegate.core.path_set import PathSet


def matching(root: str, places: Iterable[str], lists: Sequence[PathSet]) -> Iterator[str]:
    """Yield the matches at or below these places. A folder ends in `/`, here and in `places`.

    A folder that matches whole is given as one, and one that no pattern reaches is not read.
    """
    waiting = list(places)
    while waiting:
        place = waiting.pop()
        if not place.endswith("/"):
            for paths in lists:
                if paths.match(place):
                    yield place
                    break
        elif any(paths.match(f"{place}\0") and not _has_exception(paths, place) for paths in lists):
            yield place
        elif any(paths.may_hold(place[:-1]) for paths in lists):
            waiting += _entries(root, place)


def files_below(root: str, place: str) -> Iterator[str]:
    if not place.endswith("/"):
        yield place
        return
    for entry in _entries(root, place):
        yield from files_below(root, entry)


def _has_exception(paths: PathSet, folder: str) -> bool:
    return PathSet(paths.excluded, [], restricts=False).may_hold(folder[:-1])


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
