"""What is uncommitted in a work tree."""

import os
from typing import TYPE_CHECKING, NamedTuple

from scopegate.files import below
from scopegate.git.process import Git, output_of
from scopegate.git.work_tree import WorkTree, work_trees_around

if TYPE_CHECKING:
    from scopegate.git.running import Process

_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "--no-renames")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_WITHOUT_CONTENT = ("000000", "160000")  # a staged removal, and a submodule


class Status(NamedTuple):
    head: str
    listed: dict[str, bool]  # each uncommitted path, with whether it is untracked
    staged: dict[str, str]  # `MODE OBJECT`, where the index differs from both HEAD and the file


def read_status(tree: WorkTree) -> Status:
    return finish_status(start_status(tree))


def start_status(tree: WorkTree) -> "Process":
    """Set git to work. The caller passes the process to `finish_status`, or ends it."""
    git = tree.git.but(GIT_OPTIONAL_LOCKS="0")
    process = git.start(*_STATUS, "--untracked-files=all", "--ignore-submodules=dirty")
    process.send("", last=True)
    return process


def finish_status(process: "Process") -> Status:
    with process:
        output = output_of(process, "status")
    head, listed, staged = "", dict[str, bool](), dict[str, str]()
    for line in filter(None, output.split("\0")):
        if line.startswith("# branch.oid "):
            head = line.split()[2]
        # A name that ends in a slash is another work tree or repository.
        elif line[0] in _FIELDS_BEFORE_PATH and not line.endswith("/"):
            *fields, path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])
            listed.setdefault(path, line[0] == "?")
            if line[0] == "1" and "." not in fields[1] and fields[4] not in _WITHOUT_CONTENT:
                staged[path] = f"{fields[4]} {fields[7]}"
    return Status(head, listed, staged)


def staged_blob(tree: WorkTree, object_id: str, limit: int) -> bytes | None:
    """The content of an object that `Status.staged` names. None if it is over `limit` bytes."""
    data = bytearray()
    with tree.git.start("cat-file", "blob", object_id) as process:
        while piece := process.read():
            data += piece
            if len(data) > limit:
                return None
        failed = process.finish()[0]
    return None if failed else bytes(data)


def stashes(tree: WorkTree) -> dict[str, str]:
    """Each stash's name, such as `stash@{0}`, by its commit. The newest is first."""
    listed = tree.git.attempt("stash", "list", "--no-show-signature", "--format=%H")[1].split()
    return {commit: f"stash@{{{number}}}" for number, commit in enumerate(listed)}


def stashed_paths(git: Git, stash: str) -> list[str]:
    """The files that a stash holds, untracked ones too. Empty if there is no such stash."""
    listing = ("stash", "show", "-z", "--name-only", "--no-renames", "--include-untracked")
    return git.paths_if_any(*listing, stash)


def stashed_versions(git: Git, stash: str) -> dict[str, str]:
    """By path, `MODE OBJECT` for each file that a stash holds, untracked ones too."""
    listing = ("stash", "show", "-z", "--raw", "--no-abbrev", "--no-renames", "--include-untracked")
    fields = git.paths_if_any(*listing, stash)
    versions = {}
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, object_id, _ = about.split()
        if mode not in _WITHOUT_CONTENT:
            versions[path] = f"{mode} {object_id}"
    return versions


def submodules(tree: WorkTree) -> list[WorkTree]:
    """Those that are checked out, at any depth."""
    if not os.path.isfile(os.path.join(tree.root, ".gitmodules")):
        return []
    found = []
    settings = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for setting in tree.git.paths_if_any(*settings):
        folder = os.path.join(tree.root, setting.partition("\n")[2])
        inner = next(work_trees_around(folder), None)
        if inner and below(tree.root, inner.root):
            found += [inner, *submodules(inner)]
    return found
