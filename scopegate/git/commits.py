"""List the files that commits and the index bring, and copy commits without some files."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import closing

from scopegate.core import limits
from scopegate.git.objects import Objects
from scopegate.git.process import Git
from scopegate.git.repository import Repository
from scopegate.git.rewrites import commit_named
from scopegate.git.scratch import ScratchGit

_NOT_DELETED = ("-z", "--name-only", "--no-renames", "--diff-filter=d")
_DIFF = ("diff", "--no-relative", *_NOT_DELETED)
# With `-c`, a merge shows only what none of its parents has.
_LOG = ("log", "--format=", "--no-show-signature", "--no-relative", "--root", "-c", *_NOT_DELETED)
_SIGNATURE = rb"(?m)^gpgsig(-sha256)? .*\n( .*\n)*"


def files_in_commits(git: Git, revisions: Sequence[str]) -> set[str]:
    """Return the files that the commits in this range add or edit."""
    return set(git.paths_if_any(*_LOG, *revisions, "--"))


def files_in_own_commits(scratch: ScratchGit, base: str, head: str) -> set[str]:
    """Return the files that a change's commits add or edit."""
    command = (*_LOG, head, f"^{base}", "--")
    scratch.fetch_for(*command)
    return set(scratch.git.paths(*command))


def parents_of(objects: Objects, commit: str) -> list[str]:
    header = b"".join(objects.stream(commit)[1]).partition(b"\n\n")[0]
    return [parent.decode() for parent in re.findall(rb"(?m)^parent (\w+)$", header)]


def staged_files(git: Git, commit: str) -> set[str]:
    """Return the files that the index adds to this commit, or edits."""
    return set(git.paths_if_any(*_DIFF, "--cached", "--ita-invisible-in-index", commit, "--"))


def edited_files(git: Git, commit: str, pathspecs: Sequence[str]) -> set[str]:
    """Return the tracked files that are on disk, and differ from the commit's version."""
    comparing = git.but("diff.autoRefreshIndex=true")  # or a file that was only touched would count
    return set(comparing.paths_if_any(*_DIFF, commit, "--", *pathspecs))


def files_between(git: Git, old: str, new: str, pathspecs: Sequence[str]) -> set[str]:
    """Return the files that the second commit adds to the first, or edits."""
    return set(git.paths_if_any(*_DIFF, old, new, "--", *pathspecs))


def files_merged(git: Git, ours: str, theirs: str) -> set[str]:
    """Return the files that merging the second commit into the first would add or edit."""
    return set(git.paths_if_any(*_DIFF, f"{ours}...{theirs}", "--"))


def text_at(git: Git, commit: str, path: str) -> str | None:
    """Return a file's text in a commit, or None if the commit lacks it."""
    status, text, _ = git.attempt("cat-file", "blob", f"{commit}:{path}")
    return None if status else text


def untracked_files(git: Git, pathspecs: Sequence[str], with_ignored: bool) -> set[str]:
    options = ["--others"] if with_ignored else ["--others", "--exclude-standard"]
    return set(git.paths_if_any("ls-files", "-z", "--full-name", *options, "--", *pathspecs))


def files_named(git: Git, pathspecs: Sequence[str], with_ignored: bool = True) -> set[str]:
    """Return every file that the pathspecs match, in the index or on disk."""
    options = ["-z", "--full-name", "--cached", "--others"]
    if not with_ignored:
        options.append("--exclude-standard")
    return set(git.paths_if_any("ls-files", *options, "--", *pathspecs))


def files_at(git: Git, commit: str) -> set[str]:
    """Return every file in the commit. Empty if there is no such commit."""
    return set(git.paths_if_any("ls-tree", "-rz", "--full-tree", "--name-only", commit))


def regular_files(git: Git, tree: str) -> dict[str, str]:
    """Return the object id of each regular file in a tree, by its path."""
    files = {}
    for row in git.paths("ls-tree", "-rz", tree):
        about, path = row.split("\t", 1)
        mode, _, object_id = about.split()
        if mode.startswith("100"):
            files[path] = object_id
    return files


def alias_named(git: Git, name: str) -> str:
    """Return what an alias stands for. Empty if there is no such alias."""
    return git.attempt("config", "--get", f"alias.{name}")[1].strip()


def is_branch(git: Git, name: str) -> bool:
    return commit_named(git, f"refs/heads/{name}") is not None


def full_name_of(git: Git, name: str) -> str:
    """Return the ref that a name stands for, such as `refs/heads/main`. Empty for a commit id."""
    return git.attempt("rev-parse", "--symbolic-full-name", name)[1].strip()


def count_beyond(git: Git, tip: str, base: str) -> int | None:
    """Count the commits of `tip` that the base lacks. None if either is unknown."""
    status, count, _ = git.attempt("rev-list", "--count", tip, f"^{base}", "--")
    return int(count) if not status and count.strip().isdigit() else None


def count_beyond_all(git: Git, tip: str, others: Sequence[str]) -> int | None:
    """Count the commits of `tip` that all the others lack. Unknown names are passed over."""
    question = ("rev-list", "--count", "--ignore-missing", tip, "--not", *others, "--")
    status, count, _ = git.attempt(*question)
    return int(count) if not status and count.strip().isdigit() else None


def files_under(git: Git, commit: str, path: str) -> list[str]:
    """Return the commit's files at this path. Empty if there is no such commit."""
    return git.paths_if_any("ls-tree", "-rz", "--name-only", commit, "--", path)


def names_under(git: Git, prefix: str) -> list[str]:
    """Return the short names of the refs under a prefix, `refs/heads` or `refs/tags`."""
    return git.run("for-each-ref", "--format=%(refname:lstrip=2)", prefix).split()


def push_remote(git: Git, branch: str | None) -> str:
    """Return the remote that a plain `git push` of the branch goes to, by default `origin`."""
    asked = ("--format=%(push:remotename)", f"refs/heads/{branch or 'HEAD'}")
    return git.run("for-each-ref", *asked).strip() or "origin"


def unpushed(tip: str, base: str, remote: str) -> list[str]:
    """Return the git arguments that select the commits of `tip` that are not pushed yet.

    Those are the ones that the base lacks, and that the remote lacked when it was last fetched.
    """
    return [tip, "--not", base, f"--remotes={remote}"]


def staged_version(git: Git, path: str) -> str:
    """Return the id of the file's content in the index. Empty if it has none."""
    return git.attempt("rev-parse", "--verify", "--quiet", f":0:{path}")[1].strip()


def remove_from_index(git: Git, paths: Iterable[str]) -> None:
    """Remove the files from the index. They stay on disk."""
    for path in paths:
        git.patiently("update-index", "--force-remove", "--", path)


def move_ref(git: Git, ref: str, old: str, new: str, why: str) -> None:
    """Move a ref from `old` to `new`, or raise if it has moved meanwhile.

    Its reflog keeps the old commit, with `why` as the message.
    """
    git.run("update-ref", "--create-reflog", "-m", why, ref, new, old)


def copy_without(
    repository: Repository, revisions: Sequence[str], paths: Sequence[str], folder: str
) -> dict[str, str]:
    """Copy the commits in a range without these files. Returns each copy's id by its original's.

    Authors, dates, messages and merges stay. No ref moves. `folder` is for temporary files.
    """
    git = repository.git.but("core.sparseCheckout=false", "core.splitIndex=false")
    git = git.but(GIT_INDEX_FILE=os.path.join(folder, "index"))
    file = os.path.join(folder, "commit")
    copies: dict[str, str] = {}
    with closing(Objects(git, repository.object_format)) as objects:
        for commit in git.run("rev-list", "--reverse", "--topo-order", *revisions, "--").split():
            git.run("read-tree", commit)
            remove_from_index(git, [path for path in paths if objects.entry(commit, path)])
            original = objects.read(commit, "A commit", limits.LOG_BYTES)
            copy = _repointed(original, git.run("write-tree"), copies)
            if copy != original:
                with open(file, "wb") as out:
                    out.write(copy)
                copies[commit] = git.run("hash-object", "-t", "commit", "-w", file)
    return copies


def _repointed(commit: bytes, tree: str, copies: dict[str, str]) -> bytes:
    """Return a commit's text with `tree` as its tree, and its parents replaced by their copies.

    If that changes the commit, its signature is void and is dropped.
    """
    header, _, message = commit.partition(b"\n\n")
    lines = [f"tree {tree}".encode()]
    for line in header.split(b"\n")[1:]:
        if line.startswith(b"parent "):
            parent = line.split()[1].decode()
            lines.append(f"parent {copies.get(parent, parent)}".encode())
        else:
            lines.append(line)
    new_header = b"\n".join(lines)
    if new_header == header:
        return commit
    return re.sub(_SIGNATURE, b"", new_header + b"\n") + b"\n" + message
