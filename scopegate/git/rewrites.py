"""Ask git which files a git command would rewrite. Every path is relative to the root.

Where git refuses a question, it would refuse the command too, so the answer is empty.
"""

from collections.abc import Sequence

from scopegate.git.process import Git

_NAMES = ("-z", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules")


def commit_named(git: Git, name: str) -> str | None:
    """Return the commit's id, or None if there is no such commit."""
    question = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return git.attempt(*question)[1].strip() or None


def remote_branch_named(git: Git, name: str) -> str | None:
    """Return the commit that a switch would start a missing local branch from."""
    question = ("for-each-ref", "--count=1", "--format=%(objectname)", f"refs/remotes/*/{name}")
    return git.attempt(*question)[1].strip() or None


def common_ancestor(git: Git, one: str, other: str) -> str | None:
    return git.attempt("merge-base", one, other)[1].strip() or None


def changed_between(git: Git, old: str, new: str) -> set[str]:
    return set(git.paths_if_any("diff", *_NAMES, old, new, "--"))


def changed_in_work_tree(git: Git, commit: str | None, pathspecs: Sequence[str] = ()) -> set[str]:
    """Return the tracked files that differ from the commit or, with none, from the index."""
    return set(git.paths_if_any("diff", *_NAMES, *filter(None, [commit]), "--", *pathspecs))


def staged(git: Git) -> set[str]:
    return set(git.paths_if_any("diff", *_NAMES, "--cached", "--"))


def changed_by_commits(git: Git, revisions: Sequence[str]) -> set[str]:
    """Return what these commits, or ranges of commits, change."""
    log = ("log", "--no-show-signature", "--no-walk", "--format=", *_NAMES)
    return set(git.paths_if_any(*log, "--end-of-options", *revisions, "--"))


def in_stash(git: Git, stash: Sequence[str]) -> set[str]:
    """Return the files of the stash that is named, or else of the latest."""
    return set(git.paths_if_any("stash", "show", *_NAMES, "--include-untracked", *stash))


def untracked(git: Git, pathspecs: Sequence[str], with_ignored: bool) -> set[str]:
    listing = ["ls-files", "-z", "--full-name", "--others"]
    if not with_ignored:
        listing.append("--exclude-standard")
    return set(git.paths_if_any(*listing, "--", *(pathspecs or [":/"])))


def tracked(git: Git) -> set[str]:
    return set(git.paths_if_any("ls-files", "-z", "--full-name", "--", ":/"))
