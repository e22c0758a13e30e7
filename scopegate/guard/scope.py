"""The contracts that apply in one work tree now, and how much of their budgets is spent."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scopegate.core.working_time import worked
from scopegate.files import below, full_path, removed_file, written_file
from scopegate.git.work_tree import WorkTree
from scopegate.state.local_state import LocalState
from scopegate.state.record import Record

if TYPE_CHECKING:
    from scopegate.core.contract import AppliedContract, Contract

if sys.platform == "win32":
    from scopegate import windows


class Scope:
    """One work tree with its contracts, its task's record and that record's totals.

    The three callbacks come from `Invocation`. They find another work tree's scope, compile folder
    policies, and count again the changes that spend the violation budget (the "slips").
    """

    def __init__(
        self,
        state: LocalState,
        tree: WorkTree,
        record: Record,
        scope_of: "Callable[[WorkTree], Scope | None]",
        compile_folders: "Callable[[WorkTree, Contract, list[str]], None]",
        recount_slips: "Callable[[Scope], None]",
    ) -> None:
        self.state = state
        self.tree = tree
        self.record = record
        self.totals = state.totals(record)
        self.compiled = state.compiled(tree)
        self._packed = self.compiled.layers
        self._scope_of = scope_of
        self._compile_folders = compile_folders
        self._recount_slips = recount_slips
        self._has_recounted = False
        self._added_folders: set[str] = set()

    @cached_property
    def applied_contracts(self) -> "list[AppliedContract]":
        return _unpacked(self._packed)

    @cached_property
    def contracts(self) -> "list[Contract]":
        return [applied.contract for applied in self.applied_contracts]

    @cached_property
    def task_file(self) -> str:
        """The real, full path of the frozen task's file."""
        return self.absolute(self.record.file or "")

    def for_path(self, path: str) -> "Scope | None":
        """Return the scope of the work tree that holds this path. None outside the clone."""
        tree = self.tree.holding(path)
        return self._scope_of(tree) if tree else None

    def for_directory(self, typed: str | None) -> "Scope | None":
        """As `for_path`, for the directory that a command runs in. None if it doesn't exist."""
        directory = self.absolute(typed or ".")
        return self.for_path(directory) if os.path.isdir(directory) else None

    def for_root(self, root: str) -> "Scope | None":
        """Return the scope of the work tree with this root. None if there no longer is one."""
        scope = self.for_path(root)
        return scope if scope and scope.tree.root == root else None

    def trees_holding(self, directories: Iterable[str]) -> list[WorkTree]:
        """Return the clone's work trees that hold these directories, each once."""
        by_root = {}
        for directory in dict.fromkeys(directories):
            tree = self.tree.holding(directory)
            if tree:
                by_root[tree.root] = tree
        return list(by_root.values())

    def edited(
        self, cwd: str, written: Iterable[str], removed: Iterable[str]
    ) -> "list[tuple[Scope, str]]":
        """Return, for each file of an edit that lies in the clone, its scope and its path there."""
        files = [written_file(path, cwd) for path in written]
        files += [removed_file(path, cwd) for path in removed]
        found = []
        for file in files:
            scope = self.for_path(file)
            if scope is None:
                continue
            path = below(scope.tree.root, file)
            if path:
                found.append((scope, path))
        return found

    def add_folder_policies(self, paths: Iterable[str]) -> None:
        """Add the policies of the folders above these paths. Each rules only its own folder."""
        if not (self.contracts and self.contracts[0].folder_policies):
            return
        from scopegate.core.policies import folders_above, is_listed

        policy, known = self.contracts[0], self.compiled.folders
        folders = [
            folder
            for folder in folders_above(paths)
            if folder not in self._added_folders and is_listed(policy, folder)
        ]
        unread = [folder for folder in folders if folder not in known]
        if unread:
            self._compile_folders(self.tree, policy, unread)
        self._added_folders.update(folders)
        added = _unpacked([packed for folder in sorted(folders) for packed in known[folder]])
        self.applied_contracts += added
        self.contracts += (applied.contract for applied in added)

    def recount_slips(self) -> None:
        """Count the slips again, as a person may have added or undone some.

        That runs the gate, so only the first call does anything.
        """
        if not self._has_recounted:
            self._has_recounted = True
            self._recount_slips(self)

    def absolute(self, path: str) -> str:
        """Return the real, full path for a path from the analysis of a command line."""
        return os.path.realpath(full_path(path, self.tree.root))

    @contextmanager
    def supposing(self, task: "Contract") -> Iterator[None]:
        """Inside this block, judge as if the frozen task were this one."""
        real = self.contracts
        self.contracts = [task if (c.kind, c.id) == ("task", task.id) else c for c in real]
        try:
            yield
        finally:
            self.contracts = real

    @property
    def lacks_required_task(self) -> bool:
        required = any(contract.require_task for contract in self.contracts)
        return required and not any(contract.kind == "task" for contract in self.contracts)

    def seconds_worked(self) -> float:
        """Return the working time that the log would show if a command came now."""
        return self.totals.seconds + worked(time.time() - self.totals.last_at, {"type": "command"})

    def seconds_left(self) -> float | None:
        """Return what is left of the smallest time budget. None if there is no such budget."""
        budgets = [
            60 * applied.contract.time_budget_minutes * applied.time_grants
            for applied in self.applied_contracts
            if applied.contract.time_budget_minutes is not None
        ]
        return min(budgets) - self.seconds_worked() if budgets else None


def _unpacked(applied_contracts: list[dict[str, Any]]) -> "list[AppliedContract]":
    from scopegate.state.packing import unpack  # a call that changed nothing needs no contract

    return list(map(unpack, applied_contracts))


def home_directory() -> str:
    return os.path.expanduser("~")


def temporary_directory() -> str:
    if sys.platform == "win32":
        return windows.temporary_directory()
    return os.environ.get("TMPDIR", "").rstrip("/") or "/tmp"
