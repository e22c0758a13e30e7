"""Find the local state that belongs to a check's head."""

import os
from typing import TYPE_CHECKING

from scopegate.core.errors import failure
from scopegate.observe.process import user_git
from scopegate.observe.repository import Ref, Repository
from scopegate.store.branch import STATE_DIR, BranchStore
from scopegate.store.files import below

if TYPE_CHECKING:
    from scopegate.store.task_state import TaskState

Stored = tuple[BranchStore, "TaskState"]


def store_of(repository: Repository, branch: str | None = None) -> BranchStore:
    store = BranchStore(repository.work_tree(), os.path.realpath(repository.git_dir), branch)
    refuse_tracked(store)
    return store


def refuse_tracked(store: BranchStore) -> None:
    """State that a commit could bring would let a change vouch for itself."""
    folder = store.moved_to
    if folder is None or not os.path.isdir(folder):
        return
    inside = below(store.root, folder) is not None
    git = user_git(store.root if inside else folder).but(GIT_LITERAL_PATHSPECS="1")
    if git.attempt("ls-files", "--", folder)[1]:
        cause = f"{STATE_DIR} names a folder that holds tracked files."
        raise failure("git_error", cause, "Point it at a folder that git does not track.")


def stored_for(repository: Repository, head: Ref) -> Stored | None:
    if repository.root is None or not head.full_name.startswith(("refs/heads/", "HEAD")):
        return None
    store = store_of(repository, head.branch)
    if not store.exists():
        return None
    from scopegate.store.task_state import load_state

    return store, load_state(store)
