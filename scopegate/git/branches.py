"""Ask about a work tree's branch and its HEAD, and start a branch."""

from scopegate.git.process import Git


def current_branch(git: Git) -> str:
    """Return the name of the branch that is checked out. It is empty for a detached HEAD."""
    return git.run("branch", "--show-current")


def head_commit(git: Git) -> str:
    return git.run("rev-parse", "HEAD")


def object_named(git: Git, name: str) -> str | None:
    """Return the id that a ref or other name stands for, if git knows it."""
    status, object_id, _ = git.attempt("rev-parse", "--verify", "--quiet", name)
    return None if status else object_id.strip()


def has_several_branches(git: Git) -> bool:
    return len(git.run("for-each-ref", "--count=2", "refs/heads").splitlines()) > 1


def switch_to_new_branch(git: Git, name: str) -> str | None:
    """Create the branch and check it out. Return git's complaint if that fails."""
    status, _, complaint = git.attempt("switch", "--quiet", "--create", name)
    return complaint.strip() if status else None
