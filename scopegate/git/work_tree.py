"""Find a work tree, its git directory and its branch by reading files, without running git."""

import os
from collections.abc import Iterator

from scopegate.files import native_path, read_if_there
from scopegate.git.process import Git, user_git

_HEADS = "refs/heads/"

DEFAULT_BASES = (
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/master",
    "refs/heads/trunk",
    "refs/heads/develop",
)


class WorkTree:
    def __init__(self, root: str, git_dir: str, branch: str | None = None) -> None:
        self.root = root
        self.git_dir = os.path.realpath(git_dir)
        # Where the refs and settings live that all of a clone's work trees share.
        self.common_dir = os.path.realpath(os.path.join(git_dir, _line(git_dir, "commondir")))
        self.branch = branch or _current_branch(git_dir)

    @property
    def git(self) -> Git:
        return user_git(self.root)

    def has_autostash(self) -> bool:
        """Whether a merge or a rebase has stopped with uncommitted work set aside."""
        signs = ("MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash")
        return any(os.path.exists(os.path.join(self.git_dir, sign)) for sign in signs)

    def has_committed(self, commit: str, path: str) -> bool:
        return not self.git.attempt("cat-file", "-e", f"{commit}:{path}")[0]

    def has_staged(self, path: str) -> bool:
        """Whether the index holds the file, so that the next commit will."""
        return self.has_committed("", path)

    def any_base_has_folder(self, path: str) -> bool:
        """Whether any of the usual base branches has this folder."""
        question = "".join(f"{base}:{path}\n" for base in DEFAULT_BASES)
        return " tree " in self.git.attempt("cat-file", "--batch-check", stdin=question)[1]

    def branch_settings(self, name: str) -> dict[str, str]:
        """Return the last word of each `branch.BRANCH.NAME` setting, by branch."""
        listed = self.git.attempt("config", "--local", "--get-regexp", rf"^branch\..*\.{name}$")[1]
        values = {}
        for line in listed.splitlines():
            words = line.removeprefix("branch.").split(" ")
            values[words[0].rpartition(".")[0]] = words[-1]
        return values

    def set_branch_setting(self, branch: str, name: str, value: str | None) -> None:
        """Write the setting `branch.BRANCH.NAME`. With no value, remove it."""
        setting = f"branch.{branch}.{name}"
        if value:
            self.git.patiently("config", "--local", setting, value)
        else:
            self.git.patiently("config", "--local", "--unset-all", setting)

    def main_checkout(self) -> "WorkTree":
        root, name = os.path.split(self.common_dir)
        linked = name == ".git" and self.git_dir != self.common_dir
        return WorkTree(root, self.common_dir) if linked else self

    def holding(self, path: str) -> "WorkTree | None":
        """Return the innermost work tree of this clone that holds the path, or None."""
        for root, git_dir in _checkouts_around(path):
            tree = self if root == self.root else WorkTree(root, git_dir)
            if tree.common_dir == self.common_dir:
                return tree
        return None

    def other_roots(self) -> list[str]:
        """Return the folders that git has noted for the clone's other work trees."""
        folder, name = os.path.split(self.common_dir)
        roots = [folder] if name == ".git" else []
        linked = os.path.join(self.common_dir, "worktrees")
        for name in sorted(os.listdir(linked)) if os.path.isdir(linked) else ():
            if marker := _line(linked, f"{name}/gitdir"):
                roots.append(os.path.realpath(os.path.dirname(os.path.join(linked, name, marker))))
        return [root for root in roots if root != self.root]

    def others(self) -> list["WorkTree"]:
        """Return the clone's other work trees."""
        trees = map(self.holding, self.other_roots())
        return [tree for tree in trees if tree and tree.root != self.root]

    def birth(self) -> str | None:
        """Return the commit and time at which the branch was made, if its reflog has them.

        They tell the branch from an earlier one of the same name.
        """
        first = _line(self.common_dir, f"logs/{_HEADS}{self.branch}") if self.branch else ""
        fields = first.split("\t")[0].split()
        return f"{fields[1]} {fields[-2]}" if len(fields) > 3 and not fields[0].strip("0") else None


def work_trees_around(directory: str) -> Iterator[WorkTree]:
    """Yield each work tree that holds the directory, innermost first."""
    real = os.path.realpath(native_path(directory))
    return (WorkTree(*found) for found in _checkouts_around(real))


def _checkouts_around(root: str) -> Iterator[tuple[str, str]]:
    while True:
        marker = os.path.join(root, ".git")
        if os.path.isfile(marker):
            marker = os.path.join(root, _line(root, ".git").removeprefix("gitdir: "))
        if os.path.isfile(os.path.join(marker, "HEAD")):
            yield root, marker
        root, name = os.path.split(root)
        if not name:
            return


def _current_branch(git_dir: str) -> str | None:
    """Return the branch that is checked out or being rebased. None for any other detached HEAD."""
    head = _line(git_dir, "HEAD").removeprefix("ref: ")
    if head == _HEADS + ".invalid":  # a reftable repository keeps HEAD where only git can read it
        head = user_git(git_dir).attempt("--git-dir=.", "symbolic-ref", "HEAD")[1].strip()
    for folder in ("rebase-merge", "rebase-apply"):
        if not head.startswith(_HEADS):
            head = _line(git_dir, f"{folder}/head-name")
    return head.removeprefix(_HEADS) if head.startswith(_HEADS) else None


def _line(folder: str, name: str) -> str:
    data = read_if_there(os.path.join(folder, name)) or b""
    return os.fsdecode(data.partition(b"\n")[0].rstrip(b"\r"))


def unignored_files(folder: str) -> list[str]:
    """Return the files below a folder that git does not ignore; none outside a repository."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return user_git(folder).paths_if_any(*listing)


def has_tracked_files(repository: str, folder: str) -> bool:
    """Say whether the repository around the directory `repository` tracks any file in `folder`."""
    git = user_git(repository).but(GIT_LITERAL_PATHSPECS="1")
    return bool(git.attempt("ls-files", "--", folder)[1])
