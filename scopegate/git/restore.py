"""Find the files that differ from a commit, and put them back as it has them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from scopegate.core.change import ABSENT, SUBMODULE
from scopegate.git.work_tree import WorkTree

_RAW = ("-z", "--raw", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty")
_ARGUMENT_CHARACTERS = 20_000  # Windows takes a command line of 32,767


class Difference(NamedTuple):
    in_commit: bool
    is_repository: bool  # a submodule or a nested repository is there now


def differences(tree: WorkTree, commit: str) -> dict[str, Difference]:
    """Return the paths that differ from the commit, in the index or the work tree.

    Untracked files count too, unless git ignores them.
    """
    git = tree.git.but(GIT_OPTIONAL_LOCKS="0")
    found = {}
    for path in git.paths("ls-files", "-z", "--others", "--exclude-standard"):
        found[path.rstrip("/")] = Difference(in_commit=False, is_repository=path.endswith("/"))
    # Unlike `diff-index`, `diff` leaves out a file of which only the time has changed.
    for where in (["--cached"], []):
        fields = git.but("diff.autoRefreshIndex=true").paths("diff", *where, *_RAW, commit, "--")
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode = header.removeprefix(":").split()[:2]
            earlier = found.get(path, Difference(in_commit=False, is_repository=False))
            found[path] = Difference(
                in_commit=earlier.in_commit or old_mode != ABSENT,
                is_repository=earlier.is_repository or new_mode == SUBMODULE,
            )
    return found


def is_known(tree: WorkTree, commit: str, path: str) -> bool:
    """Whether the commit has this file or folder."""
    return not tree.git.attempt("rev-parse", "--verify", "--quiet", f"{commit}:{path}")[0]


def is_on_disk(tree: WorkTree, path: str) -> bool:
    """Whether a file or link is at this very path, and not behind a link to a folder."""
    file = os.path.normpath(os.path.join(tree.root, path))
    folder = os.path.dirname(file)
    return os.path.realpath(folder) == folder and (os.path.islink(file) or os.path.isfile(file))


def in_the_way(tree: WorkTree, path: str) -> Iterator[str]:
    """Yield the other files that git would remove in order to write a file at this path."""
    names = path.split("/")
    for count in range(1, len(names)):
        if is_on_disk(tree, parent := "/".join(names[:count])):
            yield parent
            return
    if is_on_disk(tree, path):
        return
    for folder, folders, files in os.walk(os.path.join(tree.root, path)):
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        for name in files + links:
            yield os.path.relpath(os.path.join(folder, name), tree.root).replace(os.sep, "/")


def remove_files(tree: WorkTree, paths: Sequence[str]) -> None:
    """Remove the files from the index and the work tree, and the folders that this empties."""
    for some in _batches(paths):
        tree.git.patiently("update-index", "--force-remove", "--", *some)
    here = os.path.realpath(os.curdir)  # a shell is lost in a folder that has gone
    for path in paths:
        if is_on_disk(tree, path):
            file = os.path.normpath(os.path.join(tree.root, path))
            os.remove(file)
            folder = os.path.dirname(file)
            with suppress(OSError):  # it holds something else
                while folder not in (tree.root, here):
                    os.rmdir(folder)
                    folder = os.path.dirname(folder)


def restore_files(tree: WorkTree, commit: str, paths: Sequence[str]) -> None:
    """Write the commit's version of each path to the index and the work tree."""
    git = tree.git.but(GIT_LITERAL_PATHSPECS="1")
    flags = ("--staged", "--worktree", "--no-recurse-submodules", "--ignore-skip-worktree-bits")
    for some in _batches(paths):
        git.patiently("restore", f"--source={commit}", *flags, "--", *some)


def _batches(paths: Sequence[str]) -> Iterator[list[str]]:
    batch, length = list[str](), 0
    for path in paths:
        batch.append(path)
        length += len(path) + 3
        if length > _ARGUMENT_CHARACTERS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
