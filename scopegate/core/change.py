"""One changed file."""

from collections.abc import Sequence
from typing import NamedTuple

ABSENT = "000000"
EXECUTABLE = "100755"
REGULAR = ("100644", EXECUTABLE)
SYMLINK = "120000"
SUBMODULE = "160000"


class Change(NamedTuple):
    """One added, edited, renamed or deleted file, with its size."""

    path: str
    old_path: str | None = None  # set for a rename
    added: int = 0
    removed: int = 0
    # Modes and ids are empty where git did not supply the change.
    old_mode: str = ""
    new_mode: str = ""
    old_id: str = ""
    new_id: str = ""
    binary: bool = False
    binary_bytes: int = 0  # the new size, where a true binary's content changed

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,) if self.old_path is None else (self.old_path, self.path)


def paths_in(changes: Sequence[Change]) -> list[str]:
    """Every path that the changes touch. A rename's old path comes after all of the others."""
    return [c.path for c in changes] + [c.old_path for c in changes if c.old_path is not None]
