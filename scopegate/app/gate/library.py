"""Find and load the contracts that a repository holds."""

from collections.abc import Iterator

from scopegate.app.gate.view import View
from scopegate.contract.load import load_contract
from scopegate.core import layout
from scopegate.core.contract import Contract, Kind


class Library:
    def __init__(self, view: View) -> None:
        self.view = view
        self._loaded: dict[tuple[str, bytes, Kind], Contract] = {}

    def load(self, tree: str, path: str, kind: Kind = "task") -> Contract | None:
        data = self.view.read(tree, path)
        if data is None:
            return None
        if (path, data, kind) not in self._loaded:
            self._loaded[path, data, kind] = load_contract(data, path, kind)
        return self._loaded[path, data, kind]

    def policy(self, tree: str) -> Contract | None:
        path = layout.sole_policy(self.view.policy_paths(tree))
        return self.load(tree, path, "policy") if path else None

    def all_in(self, tree: str, folder: str) -> Iterator[Contract]:
        return filter(
            None, (self.load(tree, path) for path in self.view.contracts_in(tree, folder))
        )

    def standing(self, branch: str | None) -> list[Contract]:
        """The tasks approved in advance whose `branches` select this one."""
        view = self.view
        tasks = [task for task in self.all_in(view.rules, layout.APPROVED) if task.branches]
        names = [branch] if branch else []
        if tasks and not branch and view.head != view.comparison.base:
            # CI checks out commits, and that must not shed a branch's task.
            names = view.sandbox.repository.branches_at(view.head)
        return [task for task in tasks if task.branches and any(map(task.branches.match, names))]

    def named(self, tree: str, folder: str, name: str) -> Contract | None:
        """By its file's name, else by the id that it states."""
        for ending in layout.ENDINGS if layout.is_safe_id(name) else ():
            if task := self.load(tree, folder + name + ending):
                return task
        return next((task for task in self.all_in(tree, folder) if task.id == name), None)

    def closed(self, tree: str, name: str) -> Contract | None:
        paths = layout.closed_contracts(name)
        return next(filter(None, (self.load(tree, path) for path in paths)), None)

    def closed_on_base(self, name: str) -> str | None:
        """The path of the task's contract, if the base has closed it."""
        paths = layout.closed_contracts(name)
        return next((path for path in paths if self.view.entry(self.view.rules, path)), None)

    def approved(self, name: str) -> Contract | None:
        return self.named(self.view.rules, layout.APPROVED, name)

    def travelling(self, name: str) -> Contract | None:
        """The base's text comes first, so that editing or deleting it sheds nothing."""
        comparison = self.view.comparison
        return (
            self.named(comparison.old, layout.TASKS, name)
            or self.named(comparison.new, layout.TASKS, name)
            or self.closed(comparison.new, name)
        )
