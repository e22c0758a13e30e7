"""The repository as one check sees it: the change, and the trees that contracts come from."""

from collections.abc import Iterator

from scopegate.core import layout, limits
from scopegate.core.change import ABSENT, Change
from scopegate.core.errors import Source, failure
from scopegate.observe.comparison import Comparison
from scopegate.observe.objects import Entry
from scopegate.observe.sandbox import Sandbox


class View:
    def __init__(
        self, sandbox: Sandbox, comparison: Comparison, head: str, rules_from: tuple[str, ...] = ()
    ) -> None:
        self.sandbox = sandbox
        self.comparison = comparison
        self.head = head  # the last commit under review
        candidates = rules_from or (comparison.base,)
        self.rules = next(filter(self.policy_paths, candidates), None) or (
            candidates[0] if rules_from else self._default_rules()
        )
        self._home = [
            change
            for change in comparison.changes
            if change.path.startswith(layout.HOME)
            or (change.old_path or "").startswith(layout.HOME)
        ]

    def _default_rules(self) -> str:
        """A base branch that has no policy takes the default branch's, as it does on GitHub."""
        repository, base = self.sandbox.repository, self.comparison.base
        default = repository.default_branch()
        if default and self.policy_paths(default.commit) and repository.branches_at(base):
            return default.commit
        return base

    def entry(self, tree: str, path: str) -> Entry | None:
        return self.sandbox.objects.entry(tree, path)

    def read(self, tree: str, path: str, limit: int = limits.CONTRACT_BYTES) -> bytes | None:
        entry = self.entry(tree, path)
        if entry is None:
            return None
        if not entry.is_file:
            fix = "Commit the file itself: links are not followed."
            raise failure("contract_invalid", "This is not a regular file.", fix, Source(path, 1))
        return self.sandbox.objects.read(entry.id, path, limit)

    def policy_paths(self, tree: str) -> list[str]:
        return [path for path in layout.POLICIES if self.entry(tree, path)]

    def names(self, tree: str, folder: str) -> list[str]:
        return list(self.sandbox.objects.listing(tree, folder))

    def contracts_in(self, tree: str, folder: str) -> list[str]:
        """The paths of a folder's contracts, ready to be read one after another."""
        paths = [
            folder + name for name in self.names(tree, folder) if name.endswith(layout.ENDINGS)
        ]
        if len(paths) > 1 and (entry := self.entry(tree, folder.rstrip("/"))):
            self.sandbox.fetch_folder(entry.id)
        return paths

    def touches(self, path: str) -> bool:
        return self.entry(self.comparison.old, path) != self.entry(self.comparison.new, path)

    def written(self) -> Iterator[Change]:
        """Files under `.scopegate/` that the change adds or edits."""
        return (c for c in self._home if c.new_mode != ABSENT and c.path.startswith(layout.HOME))

    def added(self) -> list[str]:
        """Regular files under `.scopegate/` that the change brings."""
        return [
            change.path
            for change in self.written()
            if (change.old_mode == ABSENT or change.old_path)
            and Entry(change.new_mode, change.new_id).is_file
        ]

    def removed(self) -> list[str]:
        return [c.paths[0] for c in self._home if c.new_mode == ABSENT or c.old_path]
