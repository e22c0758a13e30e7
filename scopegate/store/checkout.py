"""Find a work tree, its git directory and its branch by reading files, without running git."""

import os
from collections.abc import Iterator

from scopegate.store.files import read_if_there

_HEADS = "refs/heads/"


def enclosing_checkouts(directory: str) -> Iterator[tuple[str, str]]:
    """The root and git directory of each work tree that holds the directory, innermost first."""
    root = os.path.realpath(directory)
    while True:
        marker = os.path.join(root, ".git")
        if os.path.isfile(marker):
            marker = os.path.join(root, _line(marker).removeprefix("gitdir: "))
        if os.path.isfile(os.path.join(marker, "HEAD")):
            yield root, os.path.realpath(marker)
        root, name = os.path.split(root)
        if not name:
            return


def common_dir(git_dir: str) -> str:
    """Where a linked work tree's refs and settings live."""
    return os.path.normpath(os.path.join(git_dir, _line(os.path.join(git_dir, "commondir"))))


def current_branch(git_dir: str) -> str | None:
    """During a rebase, the branch being rebased."""
    head = _line(os.path.join(git_dir, "HEAD")).removeprefix("ref: ")
    if head == _HEADS + ".invalid":  # a reftable repository keeps HEAD where only git can read it
        from scopegate.observe.process import user_git

        head = user_git(git_dir).attempt("--git-dir=.", "symbolic-ref", "HEAD")[1].strip()
    for folder in ("rebase-merge", "rebase-apply"):
        if not head.startswith(_HEADS):
            head = _line(os.path.join(git_dir, folder, "head-name"))
    return head.removeprefix(_HEADS) if head.startswith(_HEADS) else None


def birth_of(git_dir: str, branch: str | None) -> str | None:
    """When and where the branch was made, which tells it from an earlier one of its name."""
    if branch is None:
        return None
    fields = _line(os.path.join(common_dir(git_dir), "logs", _HEADS, branch)).split("\t")[0].split()
    return f"{fields[1]} {fields[-2]}" if len(fields) > 3 and not fields[0].strip("0") else None


def _line(path: str) -> str:
    return os.fsdecode((read_if_there(path) or b"").partition(b"\n")[0].rstrip(b"\r"))
