"""What is uncommitted in a work tree, and how to stage and unstage it."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from scopegate.git.process import Git, as_environment, output_of
from scopegate.git.work_tree import WorkTree

if TYPE_CHECKING:
    from scopegate.git.running import Process

_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "--no-renames")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_WITHOUT_CONTENT = ("000000", "160000")  # a staged removal, and a submodule


class Status(NamedTuple):
    head: str
    listed: dict[str, bool]  # each uncommitted path, with whether it is untracked
    staged: dict[str, str]  # `MODE OBJECT`, where the index differs from both HEAD and the file
    nested: list[str]  # the untracked folders that are repositories or work trees


def read_status(tree: WorkTree) -> Status:
    return finish_status(start_status(tree))


def read_nested_status(tree: WorkTree) -> Status:
    """Read a nested repository's status, without running any of its filters.

    A confined command may have made that repository, and this runs outside its sandbox.
    """
    filters = r"^filter\..*\.(clean|process|required)$"
    keys = tree.git.paths_if_any("config", "-z", "--name-only", "--get-regexp", filters)
    blanks = as_environment([(key, "") for key in keys]) if keys else {}
    return finish_status(start_status(tree, **blanks))


def start_status(tree: WorkTree, **env: str) -> "Process":
    """Start `git status`. The caller passes the process to `finish_status`, or ends it."""
    git = tree.git.but(GIT_OPTIONAL_LOCKS="0", **env)
    process = git.start(*_STATUS, "--untracked-files=all", "--ignore-submodules=dirty")
    process.send("", last=True)
    return process


def finish_status(process: "Process") -> Status:
    with process:
        output = output_of(process, "status")
    head, listed, staged = "", dict[str, bool](), dict[str, str]()
    nested = []
    for line in filter(None, output.split("\0")):
        if line.startswith("# branch.oid "):
            head = line.split()[2]
        elif line[0] == "?" and line.endswith("/"):
            nested.append(line[2:-1])
        elif line[0] in _FIELDS_BEFORE_PATH:
            *fields, path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])
            listed.setdefault(path, line[0] == "?")
            if line[0] == "1" and "." not in fields[1] and fields[4] not in _WITHOUT_CONTENT:
                staged[path] = f"{fields[4]} {fields[7]}"
    return Status(head, listed, staged, nested)


def staged_blob(tree: WorkTree, object_id: str, limit: int) -> bytes | None:
    """Return the content of an object that `Status.staged` names.

    Return None if it is over `limit` bytes, or if git can't read it.
    """
    data = bytearray()
    with tree.git.start("cat-file", "blob", object_id) as process:
        while piece := process.read():
            data += piece
            if len(data) > limit:
                return None
        failed = process.finish()[0]
    return None if failed else bytes(data)


def stashes(tree: WorkTree) -> dict[str, str]:
    """Return each stash's name, such as `stash@{0}`, by its commit. The newest is first."""
    listed = tree.git.attempt("stash", "list", "--no-show-signature", "--format=%H")[1].split()
    return {commit: f"stash@{{{number}}}" for number, commit in enumerate(listed)}


def stashed_paths(git: Git, stash: str) -> list[str]:
    """Return the files that a stash holds, untracked ones too. Empty if there is no such stash."""
    listing = ("stash", "show", "-z", "--name-only", "--no-renames", "--include-untracked")
    return git.paths_if_any(*listing, stash)


def stashed_versions(git: Git, stash: str) -> dict[str, str]:
    """Return `MODE OBJECT` by path, for each file that a stash holds, untracked ones too."""
    listing = ("stash", "show", "-z", "--raw", "--no-abbrev", "--no-renames", "--include-untracked")
    fields = git.paths_if_any(*listing, stash)
    versions = {}
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, object_id, _ = about.split()
        if mode not in _WITHOUT_CONTENT:
            versions[path] = f"{mode} {object_id}"
    return versions


def submodules(tree: WorkTree) -> list[str]:
    """Return the folders that `.gitmodules` names."""
    if not os.path.isfile(os.path.join(tree.root, ".gitmodules")):
        return []
    settings = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return [setting.partition("\n")[2] for setting in tree.git.paths_if_any(*settings)]


def edited_at(git: Git, pathspecs: Sequence[str]) -> set[str]:
    """Return the tracked files with uncommitted changes that the pathspecs match."""
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    entries = git.but(GIT_OPTIONAL_LOCKS="0").paths_if_any(*status, "--", *pathspecs)
    return {entry[3:] for entry in entries}


def cleanable(git: Git, pathspecs: Sequence[str], plain: bool, ignored: bool) -> list[str]:
    """Return the untracked files and folders that `git clean` finds: plain, ignored, or both."""
    listing = ["ls-files", "-z", "--full-name", "--others", "--directory"]
    if not ignored:
        listing.append("--exclude-standard")
    elif not plain:
        listing += ["--exclude-standard", "--ignored"]
    return git.paths_if_any(*listing, "--", *pathspecs)


def stage(git: Git, paths: list[str]) -> None:
    """Stage these files as they are on disk, even ignored ones. A missing one is unstaged."""
    if not paths:
        return
    indexes = [git]
    folder, name = os.path.split(git.env.get("GIT_INDEX_FILE", ""))
    if name.startswith("next-index-"):
        # `git commit FILE` gives its hook a stand-in, and keeps the real index to come beside it.
        indexes.append(git.but(GIT_INDEX_FILE=os.path.join(folder, "index.lock")))
    for index in indexes:
        index.patiently("update-index", "--add", "--remove", "--", *paths)


def unstage_new(tree: WorkTree, paths: Iterable[str]) -> list[str]:
    """Unstage those of the files that HEAD lacks, and return them. They stay on disk."""
    git = tree.git.but(GIT_LITERAL_PATHSPECS="1")
    question = ("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD")
    added = git.paths(*question, "--", *paths)
    if added:
        git.patiently("update-index", "--force-remove", "--", *added)
    return added
