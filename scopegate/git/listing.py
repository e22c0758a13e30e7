"""List or search the files at many places, with no git process for each."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from scopegate.git.process import Git, git_failure

_MOST_PATHSPECS = 50  # few enough for any system's command line
_MOST_SEARCHED = 100  # files in one call, for the same reason


def files_at(git: Git, places: Collection[str]) -> dict[str, list[str]]:
    """Return, for each place, the tracked and untracked files there. Ignored ones are left out."""
    return _listed(git, places, "ls-files", "-z", "--cached", "--others", "--exclude-standard")


def ignored_at(git: Git, places: Collection[str]) -> dict[str, list[str]]:
    """Return, for each place, the ignored files there."""
    return _listed(git, places, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")


def tracked_files(git: Git) -> list[str]:
    """Return the files in the index, each once."""
    return git.paths("ls-files", "-z", "--deduplicate")


def deleted_files(git: Git) -> list[str]:
    """Return the tracked files that have been removed from the work tree."""
    return git.paths("ls-files", "-z", "--deleted")


def committed_at(git: Git, commit: str, places: Collection[str]) -> set[str]:
    """Return the files that the commit has at these places."""
    found = _listed(git, places, "ls-tree", "-rz", "--name-only", commit)
    return {path for paths in found.values() for path in paths}


def entries_in(git: Git, commit: str, folders: Iterable[str]) -> list[str]:
    """Return what the commit has directly in these folders, whose names end in `/`."""
    return git.paths("ls-tree", "-z", "--name-only", commit, *folders)


def unchanged_in(git: Git, commit: str, folder: str, paths: list[str]) -> set[str]:
    """Return those of the paths that the commit has directly in the folder, as they are on disk."""
    shape = "--format=%(objectname) %(path)"
    committed = set(
        git.but("core.quotePath=false").run("ls-tree", shape, commit, folder).split("\n")
    )
    # git stops at a file that it cannot read, and the rest count as changed.
    ids = git.attempt("hash-object", "--", *paths)[1].split()
    return {path for path, blob in zip(paths, ids, strict=False) if f"{blob} {path}" in committed}


def ignored_among(git: Git, paths: Collection[str]) -> set[str]:
    """Return the paths that git ignores. They need not exist, and a tracked file never counts."""
    matched = matching_ignore_rules(git, paths)
    if not matched:
        return set()
    tracked = _listed(git, matched, "ls-files", "-z", "--cached")
    return {path for path in matched if not tracked[path]}


def has_ignore_file(paths: Iterable[str]) -> bool:
    """Say whether any of the paths is a `.gitignore`."""
    return ".gitignore" in map(os.path.basename, paths)


def matching_ignore_rules(git: Git, paths: Collection[str]) -> set[str]:
    """Return the paths that git would ignore if they were not tracked."""
    if not paths:
        return set()
    # With the index, git would search all of it once for each path.
    question = "".join(f"./{path}\0" for path in paths)
    answer = git.attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=question)[1]
    return {path.removeprefix("./") for path in answer.split("\0") if path}


def holding(git: Git, tree: str, text: str, paths: list[str]) -> Iterator[str]:
    """Yield those of the tree's files that hold the text. No other file is opened."""
    literal = git.but(GIT_LITERAL_PATHSPECS="1")
    for start in range(0, len(paths), _MOST_SEARCHED):
        some = paths[start : start + _MOST_SEARCHED]
        status, found, complaint = literal.attempt("grep", "-Falz", "-e", text, tree, "--", *some)
        if status > 1 or "error:" in complaint:  # git passes over a file that it cannot read
            raise git_failure("grep", complaint)
        yield from (name.removeprefix(f"{tree}:") for name in found.split("\0") if name)


@contextmanager
def listing_untracked(git: Git) -> Iterator[Callable[[], list[str]]]:
    """Start to list what is untracked, ignored or not, and give a function that awaits the list.

    A folder with no tracked file is one entry, which ends in `/`.
    """
    with _listing(git, "--others", "--directory") as wait:
        yield wait


@contextmanager
def listing_ignored(git: Git) -> Iterator[Callable[[], list[str]]]:
    """Do what `listing_untracked` does, but list only what is ignored."""
    with _listing(git, "--others", "--ignored", "--exclude-standard", "--directory") as wait:
        yield wait


@contextmanager
def _listing(git: Git, *options: str) -> Iterator[Callable[[], list[str]]]:
    with git.start("ls-files", "-z", *options) as process:
        yield lambda: [path for path in process.finish()[1].split("\0") if path]


def _listed(git: Git, places: Collection[str], *command: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {place: [] for place in places}
    if not found:
        return found
    literal = git.but(GIT_LITERAL_PATHSPECS="1")
    for path in literal.paths(*command, "--", *_few_that_cover(places)):
        place = path.rstrip("/")
        while place:
            if place in found:
                found[place].append(path)
            place = posixpath.dirname(place)
    return found


def _few_that_cover(places: Iterable[str]) -> list[str]:
    """Return the places themselves or, if they are many, folders above them."""
    covering = set(places)
    while len(covering) > _MOST_PATHSPECS:
        covering = {posixpath.dirname(place) or "." for place in covering}
    return sorted(covering)
