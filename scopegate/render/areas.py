"""A change summed up for its reviewer: a few areas, each with one kind of file."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from scopegate.core.change import ABSENT, Change
from scopegate.core.kinds import FileKind, kind_of

MOST_AREAS = 8


class Area(NamedTuple):
    folder: str  # the deepest that holds all of its files, with its last slash; "" for the root
    kind: FileKind
    changes: list[Change]

    @property
    def added(self) -> int:
        return sum(change.added for change in self.changes)

    @property
    def removed(self) -> int:
        return sum(change.removed for change in self.changes)

    @property
    def new_files(self) -> int:
        return sum(change.old_mode == ABSENT for change in self.changes)

    @property
    def deleted_files(self) -> int:
        return sum(change.new_mode == ABSENT for change in self.changes)


def areas_of(changes: Iterable[Change]) -> list[Area]:
    """Return the areas, largest first. Top-level folders are split while there is room."""
    by_kind: dict[FileKind, list[Change]] = {}
    for change in changes:
        by_kind.setdefault(kind_of(change.path), []).append(change)
    waiting = [part for kind in by_kind for part in _split(Area("", kind, by_kind[kind]))]
    areas: list[Area] = []
    while waiting and len(areas) + len(waiting) < MOST_AREAS:
        waiting.sort(key=_largest_first)
        area = waiting.pop(0)
        parts = _split(area)
        if len(parts) > 1 and len(areas) + len(waiting) + len(parts) <= MOST_AREAS:
            waiting += parts
        else:
            areas.append(area)
    return sorted(areas + waiting, key=_largest_first)


def _split(area: Area) -> list[Area]:
    """Return an area for each of its subfolders, and one for the files that lie directly in it."""
    by_subfolder: dict[str, list[Change]] = {}
    for change in area.changes:
        name, slash, _ = change.path.removeprefix(area.folder).partition("/")
        by_subfolder.setdefault(name if slash else "", []).append(change)
    return [Area(_common_folder(part), area.kind, part) for part in by_subfolder.values()]


def _common_folder(changes: list[Change]) -> str:
    common = posixpath.commonprefix([change.path for change in changes])
    return common[: common.rfind("/") + 1]


def _largest_first(area: Area) -> tuple[int, int, str, str]:
    return -area.added - area.removed, -len(area.changes), area.folder, area.kind
