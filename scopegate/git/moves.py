"""How HEAD and the branches have moved in a work tree, or were about to."""

import os
from itertools import pairwise

from scopegate.git.process import Git
from scopegate.git.work_tree import WorkTree

_NAMES = ("-z", "--name-only", "--no-renames")
_LOG = ("log", "--no-show-signature")
_COMMITTING = ("commit", "cherry-pick", "revert", "am:")  # as the reflog puts it
_UNDER_WAY = {
    "MERGE_HEAD": "HEAD...MERGE_HEAD",
    "rebase-merge": "REBASE_HEAD^!",
    "rebase-apply": "REBASE_HEAD^!",
}


def incoming(tree: WorkTree) -> set[str]:
    """Return the paths that a merge or a rebase was bringing in when it stopped."""
    for sign, commits in _UNDER_WAY.items():
        if os.path.exists(os.path.join(tree.git_dir, sign)):
            return set(tree.git.paths_if_any("diff", *_NAMES, commits, "--"))
    return set()


def committed_since(tree: WorkTree, old: str, new: str) -> tuple[str, list[str]]:
    """Return where HEAD stood before the first commit made since `old`, and the paths committed.

    What a checkout, a merge, a reset or a rebase brought along is left out. This reads the reflog,
    so it finds no commit where that is off. With no commit, HEAD stood at `new`.
    """
    git = tree.git
    reflog = (*_LOG, "--walk-reflogs", "--max-count=1000", "--format=%H %gs", "HEAD", "--")
    moves = [move.partition(" ") for move in git.attempt(*reflog)[1].splitlines()]
    made, start = [], new
    for (commit, _, how), (earlier, _, _) in pairwise([*moves, (old, "", "")]):
        if commit == old or (how.startswith("checkout:") and commit != earlier):
            break
        if how.startswith(_COMMITTING):
            made.append(commit)
            start = earlier
    if not made:
        return new, []
    touched = git.paths_if_any(*_LOG, "--no-walk", "--no-merges", "--format=", *_NAMES, *made, "--")
    return start, sorted(set(touched).intersection(git.differing(start, new)))


def changed_by_unpushed(git: Git, since: str) -> list[str]:
    """Return the paths that HEAD's commits after `since` change, less the pushed commits."""
    commits = ("HEAD", f"^{since}", "--not", "--remotes")
    return git.paths_if_any(*_LOG, "--format=", *_NAMES, *commits, "--")


def changed_on_branch(tree: WorkTree, base: str, branch: str) -> list[str]:
    """Return the paths that a local branch has changed since it left the base."""
    return tree.git.paths_if_any("diff", *_NAMES, f"{base}...refs/heads/{branch}", "--")
