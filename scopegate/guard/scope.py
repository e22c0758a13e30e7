"""What holds in one work tree now: its contracts, and what has been spent under them."""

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
    from scopegate.core.contract import Contract, Layer

if sys.platform == "win32":
    from scopegate import windows


class Scope:
    def __init__(
        self,
        state: LocalState,
        tree: WorkTree,
        record: Record,
        of: "Callable[[WorkTree], Scope | None]",
        compile_folders: "Callable[[WorkTree, Contract, list[str]], None]",
        recount_slips: "Callable[[Scope], None]",
    ) -> None:
        self.state = state
        self.tree = tree
        self.record = record
        self.totals = state.totals(record)
        self.compiled = state.compiled(tree)
        self._packed = self.compiled.layers
        self._of, self._compile_folders = of, compile_folders
        self._recount_slips, self._has_recounted = recount_slips, False
        self._added: set[str] = set()

    @cached_property
    def layers(self) -> "list[Layer]":
        return _unpacked(self._packed)

    @cached_property
    def contracts(self) -> "list[Contract]":
        return [layer.contract for layer in self.layers]

    def for_path(self, path: str) -> "Scope | None":
        """A path is judged in the work tree that holds it. None: it is outside the clone."""
        tree = self.tree.holding(path)
        return self._of(tree) if tree else None

    def trees_holding(self, directories: Iterable[str]) -> list[WorkTree]:
        trees = filter(None, map(self.tree.holding, dict.fromkeys(directories)))
        return list({tree.root: tree for tree in trees}.values())

    def edited(
        self, cwd: str, written: Iterable[str], removed: Iterable[str]
    ) -> "list[tuple[Scope, str]]":
        """For each file of an edit that lies in the clone, its scope and its path there."""
        files = [written_file(path, cwd) for path in written]
        files += [removed_file(path, cwd) for path in removed]
        tree_scopes = ((self.for_path(file), file) for file in files)
        return [(h, path) for h, file in tree_scopes if h and (path := below(h.tree.root, file))]

    def add_folder_policies(self, paths: Iterable[str]) -> None:
        """Those over these paths. Each rules only its own folder, so they can stay."""
        policy, known = self.contracts[0] if self.contracts else None, self.compiled.folders
        if not (policy and policy.folder_policies):
            return
        from scopegate.core.policies import folders_above, is_listed

        folders = [f for f in folders_above(paths) if f not in self._added and is_listed(policy, f)]
        if unread := [folder for folder in folders if folder not in known]:
            self._compile_folders(self.tree, policy, unread)
        self._added.update(folders)
        added = _unpacked([packed for folder in sorted(folders) for packed in known[folder]])
        self.layers += added
        self.contracts += (layer.contract for layer in added)

    def recount_slips(self) -> None:
        """A person may have added or undone some since. It runs the gate, and so only once."""
        if not self._has_recounted:
            self._has_recounted = True
            self._recount_slips(self)

    def absolute(self, path: str) -> str:
        """For a path as the analysis of a command line spells it."""
        return os.path.realpath(full_path(path, self.tree.root))

    @contextmanager
    def supposing(self, task: "Contract") -> Iterator[None]:
        """For a while, judge as if the frozen task read like this."""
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
        """As the log would show if a command came now."""
        return self.totals.seconds + worked(time.time() - self.totals.last_at, {"type": "command"})

    def seconds_left(self) -> float | None:
        budgets = [
            60 * layer.contract.time_budget_minutes * layer.time_grants
            for layer in self.layers
            if layer.contract.time_budget_minutes is not None
        ]
        return min(budgets) - self.seconds_worked() if budgets else None


def _unpacked(layers: list[dict[str, Any]]) -> "list[Layer]":
    from scopegate.state.packing import unpack  # a call that changed nothing needs no contract

    return list(map(unpack, layers))


def home_directory() -> str:
    return os.path.expanduser("~")


def temporary_directory() -> str:
    if sys.platform == "win32":
        return windows.temporary_directory()
    return os.environ.get("TMPDIR", "").rstrip("/") or "/tmp"
