"""The repository as one check sees it: the change, and the trees that contracts come from."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from scopegate.core import layout, limits
from scopegate.core.change import ABSENT, Change
from scopegate.core.errors import CheckError, Source, failure
from scopegate.core.report import Undo
from scopegate.files import below
from scopegate.gate.request import Request, StoredState
from scopegate.git.diff import Comparison, compare, diff, first_added_lines
from scopegate.git.history import count_unpushed, merge_bases
from scopegate.git.objects import TreeEntry
from scopegate.git.repository import Ref, Repository
from scopegate.git.scratch import ScratchGit, snapshot
from scopegate.git.work_tree import WorkTree

if TYPE_CHECKING:
    from scopegate.state.local_state import LocalState

_PAPERWORK = (layout.TASKS, layout.CLOSED, layout.LOGS, layout.ROOT_CONTRACT)


class Trees:
    """A change, with access to the files on each side of it and on the base."""

    def __init__(
        self,
        scratch: ScratchGit,
        comparison: Comparison,
        head: str,
        request: Request,
        stored: StoredState | None = None,
    ) -> None:
        self.scratch = scratch
        self.repository = scratch.repository
        self.comparison = comparison
        self.head = head  # the last commit under review
        self.request = request  # with the base and the branches filled in
        self.stored = stored
        self._own_changes = [
            change
            for change in comparison.changes
            if change.path.startswith(layout.HOME)
            or (change.old_path or "").startswith(layout.HOME)
        ]

    @classmethod
    def at(cls, scratch: ScratchGit, commit: str, request: Request) -> "Trees":
        """Return the trees of one commit, with no change."""
        return cls(scratch, Comparison(commit, commit, commit, commit, [], []), commit, request)

    @cached_property
    def rules(self) -> str:
        """The commit that policies and approved tasks are read from."""
        rules_from = self.request.github.rules_from
        for commit in rules_from or (self.comparison.base,):
            if self.has_policy(commit):
                return commit
        return rules_from[0] if rules_from else self._default_rules()

    def _default_rules(self) -> str:
        """Return the base, or the default branch if only that has a policy, as on GitHub."""
        repository = self.repository
        base = self.comparison.base
        default = repository.default_branch()
        if default and self.has_policy(default.commit) and repository.branches_at(base):
            return default.commit
        return base

    def entry(self, tree: str, path: str) -> TreeEntry | None:
        """Return the mode and object id at a path, or None if the tree lacks it."""
        return self.scratch.objects.entry(tree, path)

    def read(self, tree: str, path: str, limit: int = limits.CONTRACT_BYTES) -> bytes | None:
        """Return a file's content, or None if the tree lacks it. A link or folder is an error."""
        entry = self.entry(tree, path)
        if entry is None:
            return None
        if not entry.is_file:
            fix = "Commit the file itself: links are not followed."
            raise failure("contract_invalid", "This is not a regular file.", fix, Source(path, 1))
        return self.scratch.objects.read(entry.id, path, limit)

    def has_policy(self, tree: str) -> bool:
        """Return whether the tree has a root policy, under any of its names."""
        return any(self.entry(tree, path) for path in layout.POLICIES)

    def names(self, tree: str, folder: str) -> list[str]:
        """Return the names in one folder of a tree."""
        return list(self.scratch.objects.listing(tree, folder))

    def is_folder(self, path: str) -> bool:
        """Return whether the path is a folder, before or after the change."""
        trees = (self.comparison.new, self.comparison.old)
        return not path.startswith("/") and any(self.names(tree, path) for tree in trees)

    def contracts_in(self, tree: str, folder: str) -> list[str]:
        """Return the paths of a folder's contracts. A partial clone fetches them all at once."""
        names = self.names(tree, folder)
        paths = [folder + name for name in names if name.endswith(layout.ENDINGS)]
        if len(paths) > 1:
            entry = self.entry(tree, folder.rstrip("/"))
            if entry:
                self.scratch.fetch_folder(entry.id)
        return paths

    def touches(self, path: str) -> bool:
        """Return whether the change adds, edits or removes this path."""
        return self.entry(self.comparison.old, path) != self.entry(self.comparison.new, path)

    def has_commits_to(self, path: str) -> bool:
        """Return whether the change's commits add, edit or remove this path."""
        return self.entry(self.comparison.merge_base, path) != self.entry(self.head, path)

    def first_lines(self) -> dict[str, int]:
        """Return the first added line of each file.

        Lines are numbered as in the head commit if one is named, since code scanning shows that.
        """
        if self.request.head:
            return first_added_lines(self.scratch, self.comparison.merge_base, self.head)
        return first_added_lines(self.scratch, self.comparison.old, self.comparison.new)

    def undo(self) -> Undo:
        """Return what a report needs in order to say how a file's change is undone."""
        renames = tuple((c.old_path, c.path) for c in self.comparison.changes if c.old_path)
        return Undo(self.comparison.merge_base, renames, self._path_to_root())

    def _path_to_root(self) -> str | None:
        """Return the way from the user's folder to the root, if the change is checked out."""
        root = self.repository.root
        if not root or self.request.head not in (None, "HEAD"):
            return None
        # git runs its hooks at the root, and says where the user was.
        here = os.path.realpath(os.environ.get("GIT_PREFIX", ""))
        if below(root, here) is None:
            return root.replace(os.sep, "/")
        return os.path.relpath(root, here).replace(os.sep, "/")

    def has_the_usual_merge_base(self) -> bool:
        """Return whether a check that named no base would have found the same merge base."""
        unnamed, head = self.request._replace(base=None), Ref(self.head)
        try:
            usual = _choose_base(self.repository, unnamed, self.stored, head, self.request.branch)
            found = merge_bases(self.scratch, usual.commit, self.head)
        except CheckError:
            return False
        return usual.commit == self.comparison.base or self.comparison.merge_base in found

    def unpushed_base_commits(self) -> int:
        """Count the change's commits that the local base branch has, and its remote lacks."""
        request = self.request
        is_remote = (request.base or "").startswith("refs/remotes/")
        if not is_remote or not request.base_branch or request.branch == request.base_branch:
            return 0
        local_base = f"refs/heads/{request.base_branch}"
        return count_unpushed(self.repository.git, self.head, local_base, self.comparison.base)

    def written(self) -> Iterator[Change]:
        """Yield the files under `.scopegate/` that the change adds or edits."""
        return (
            c for c in self._own_changes if c.new_mode != ABSENT and c.path.startswith(layout.HOME)
        )

    def added(self) -> list[str]:
        """Return the regular files under `.scopegate/` that the change adds or moves there."""
        return [
            change.path
            for change in self.written()
            if (change.old_mode == ABSENT or change.old_path)
            and TreeEntry(change.new_mode, change.new_id).is_file
        ]

    def removed(self) -> list[str]:
        """Return the old paths of deletions and renames that involve `.scopegate/`."""
        return [c.paths[0] for c in self._own_changes if c.new_mode == ABSENT or c.old_path]


def find_trees(request: Request, stack: ExitStack) -> Trees:
    """Pick the refs, and have git compare them."""
    head_name = "HEAD" if request.head is None else request.head
    repository = Repository(
        request.directory, request.github.git_env, (head_name, request.base or "")
    )
    head = repository.resolve(head_name)
    stored = request.stored
    if stored is None and request.local_state:
        stored = _stored_for(repository, head, request.staged)
    branch = head.branch
    if not branch and stored:
        branch = stored.tree.branch
    base = _choose_base(repository, request, stored, head, branch)
    request = request._replace(
        base=base.full_name or base.commit,
        branch=request.branch or branch,
        base_branch=request.base_branch or base.branch,
    )
    scratch = stack.enter_context(ScratchGit(repository))
    if request.contracts_only:
        frozen = bool(stored and stored.record and stored.record.is_frozen)
        comparison = _compare_paperwork(scratch, base.commit, head.commit, frozen)
    else:
        tip = head.commit
        if request.head is None:
            tip = snapshot(scratch, head.commit, request.staged)
        comparison = compare(scratch, base.commit, tip)
    return Trees(scratch, comparison, head.commit, request, stored)


def _stored_for(repository: Repository, head: Ref, staged: bool) -> StoredState | None:
    """Return the local state for this head, or None if there is none or the head is no branch."""
    if repository.root is None or not _may_have_state(repository):
        return None
    if not head.full_name.startswith(("refs/heads/", "HEAD")):
        return None
    tree = WorkTree(repository.root, os.path.realpath(repository.git_dir), head.branch)
    state = state_of(tree)
    record = state.record_for_command(tree)
    if staged and record and record.is_draft and not tree.has_staged(record.file or ""):
        record = state.record_on(tree)  # the next commit has no part in that draft
    return StoredState(state, tree, record)


def _may_have_state(repository: Repository) -> bool:
    if layout.STATE_DIR in os.environ:
        return True
    git_dirs = (repository.common_dir, repository.git_dir)
    return any(os.path.isdir(os.path.join(git_dir, "scopegate")) for git_dir in git_dirs)


def state_of(tree: WorkTree) -> "LocalState":
    """Open a work tree's local state."""
    from scopegate.state.local_state import LocalState  # only where an agent has worked

    return LocalState(tree)


def _choose_base(
    repository: Repository,
    request: Request,
    stored: StoredState | None,
    head: Ref,
    branch: str | None,
) -> Ref:
    """Return the base: the one named, else the task's own, else the usual one for the branch."""
    if request.base is not None:
        return repository.resolve(request.base)
    if stored and stored.record and stored.record.base:
        with suppress(CheckError):  # a stack's base branch goes once it has merged
            return repository.freshest(repository.resolve(stored.record.base))
    if request.contracts_only:
        # A cloud job may have only its own branch, whose policy then has to serve.
        return repository.usual_base(branch) or Ref(head.commit)
    return repository.default_base(branch)


def _compare_paperwork(scratch: ScratchGit, base: str, head: str, frozen: bool) -> Comparison:
    """Compare only scopegate's own files, which is enough to tell which contracts apply.

    This works even in a shallow clone or a broken work tree.
    """
    old = base
    with suppress(CheckError):
        old = merge_bases(scratch, base, head)[0]
    tip = head
    if not frozen:
        tip = snapshot(scratch, head, staged=False, only=_PAPERWORK)
    return Comparison(base, old, old, tip, *diff(scratch, old, tip, *_PAPERWORK))


def trees_of_base(request: Request, stack: ExitStack) -> Trees | None:
    """Return the base with no change, or None outside a repository.

    An observation needs no repository, but obeys the policy of one that is there.
    """
    try:
        repository = Repository(request.directory, request.github.git_env)
    except CheckError as error:
        absent = "not a git repository" in str(error) or "could not be started" in str(error)
        if absent and request.base is None:
            return None
        raise
    base = repository.usual_base() if request.base is None else repository.resolve(request.base)
    if base is None:
        return None
    return Trees.at(stack.enter_context(ScratchGit(repository)), base.commit, request)
