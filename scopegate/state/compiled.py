"""Contracts as plain data, so that a hook needs no YAML, no pattern compiler and no git."""

from typing import TYPE_CHECKING, Any
from zlib import crc32

from scopegate import __version__
from scopegate.files import stamp
from scopegate.git.work_tree import WorkTree
from scopegate.state.record import Record
from scopegate.state.state_file import StateFile

if TYPE_CHECKING:
    from scopegate.core.case import Case

_FORMAT = 6  # of `packing.pack`, which may change between releases too


class Compiled(StateFile):
    """What holds in one work tree. A cache: losing it only costs time."""

    def __init__(self) -> None:
        self.edition: list[object] = []  # the release, place and record that it was made for
        self.watched: dict[str, str] = {}  # files whose change can mean other contracts
        self.layers: list[dict[str, Any]] = []  # packed
        # By each listed folder that a call has touched, its packed policies: one, or none.
        self.folders: dict[str, list[dict[str, Any]]] = {}
        self.rules = ""  # the commit that those are read from
        self.digests: list[str] = []
        self.branch: str | None = None
        self.problems: list[str] = []  # reasons from choosing the tasks
        self.protected: list[str] = []  # beside the fixed protected paths
        self.base = ""  # a ref's full name, or a commit
        self.base_branch: str | None = None
        # How a pull request brings the task: by adding this file, or by a log that names it.
        self.task_path: str | None = None
        self.task_needs_naming = False
        self.task_landed = False

    @property
    def mark(self) -> str:
        """A checksum that changes whenever a contract may have."""
        return f"{crc32(' '.join([self.rules, *self.digests]).encode()):x}"

    def is_fresh(self, edition: list[object]) -> bool:
        """Whether it was compiled for this edition, and no watched file has changed since."""
        unchanged = all(stamp(path) == was for path, was in self.watched.items())
        return unchanged and self.edition == edition

    def expire(self) -> None:
        """Make the next call compile the contracts again."""
        self.edition = []

    def renew(self, edition: list[object], watched: list[str]) -> None:
        """Note what the contracts are compiled for, and how the watched files stand."""
        self.edition = edition
        self.watched = {path: stamp(path) for path in watched}

    def set_contracts(self, case: "Case", rules: str, layers: list[dict[str, Any]]) -> None:
        self.layers = layers
        self.folders, self.rules = {}, rules
        self.digests = [contract.digest for contract in case.contracts]
        self.problems = [finding.reason for finding in case.selection]
        self.protected = list(case.protected_files)

    def set_folder(self, folder: str, policies: list[dict[str, Any]]) -> None:
        self.folders[folder] = policies

    def set_place(self, branch: str | None, base: str, base_branch: str | None) -> None:
        self.branch, self.base, self.base_branch = branch, base, base_branch

    def set_task(self, path: str | None, needs_naming: bool, landed: bool) -> None:
        self.task_path, self.task_needs_naming, self.task_landed = path, needs_naming, landed


def edition_for(tree: WorkTree, record: Record, passed_over: list[str]) -> list[object]:
    """Return all that compiled contracts depend on, beside the files that they watch."""
    drafts = [] if record.is_frozen else passed_over
    return [__version__, _FORMAT, tree.root, tree.branch, *record.edition, drafts]
