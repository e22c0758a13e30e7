"""Merge bases, merge results and ancestry, trusted only where the history proves them."""

import re

from scopegate.core.audience import Commit
from scopegate.core.errors import Problem, ShallowHistoryError, failure
from scopegate.observe.process import git_failure
from scopegate.observe.sandbox import Sandbox


def merge_bases(sandbox: Sandbox, base: str, head: str) -> list[str]:
    found = sorted((_ask(sandbox, "merge-base", "--all", base, head) or "").split())
    if sandbox.shallow and not _is_proved(sandbox, base, head, found):
        raise _too_shallow("where the change branched off")
    if not found:
        fix = "Pass the branch that the change will be merged into as `--base`."
        raise failure("git_error", "The base and the head have no history in common.", fix)
    return found


def _ask(sandbox: Sandbox, *args: str) -> str | None:
    """The output, or None where git answers "no" with status 1."""
    status, out, err = sandbox.git.attempt(*args)
    # `rev-parse` also explains a "no" when the id is that of a file or a folder.
    if status and (status != 1 or (err and args[0] != "rev-parse")):
        raise git_failure(args[0], err)
    return None if status else out.strip()


def _is_proved(sandbox: Sandbox, base: str, head: str, found: list[str]) -> bool:
    """A cut-off commit between the tips and the merge base could hide a nearer one."""
    if len(found) != 1:
        return False
    if found[0] in (base, head):  # nothing is nearer than a tip
        return True
    between = sandbox.git.run("rev-list", base, head, "--not", found[0]).split()
    return set(sandbox.shallow).isdisjoint(between)


def merge_result(sandbox: Sandbox, base: str, head: str) -> str | None:
    """The tree that merging would give; None if the two conflict."""
    command = ("merge-tree", "--write-tree", "--no-messages", base, head)
    sandbox.fetch_for(*command)
    status, out, err = sandbox.git.attempt(*command)
    if status == 1 and out:
        return None
    if status:
        raise git_failure("merge-tree", err)
    return out.strip()


def moved_since(sandbox: Sandbox, typed: str, merge_base: str) -> tuple[str, ...] | None:
    """The paths changed from the typed commit id to the merge base; None if not its ancestor."""
    if not re.fullmatch("[0-9a-fA-F]{4,64}", typed):
        return None
    if merge_base.startswith(typed.lower()):
        return ()
    commit = _ask(sandbox, "rev-parse", "--verify", "-q", f"{typed}^{{commit}}")
    if not commit or _ask(sandbox, "merge-base", "--is-ancestor", commit, merge_base) is None:
        if sandbox.shallow:
            raise _too_shallow(f"whether `source_commit` {typed} is an ancestor")
        return None
    command = (
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "--ignore-submodules=none",
        commit,
        merge_base,
    )
    sandbox.fetch_for(*command)
    return tuple(sandbox.git.run(*command).split("\0")[:-1])


def own_commits(sandbox: Sandbox, base: str, head: str) -> list[Commit]:
    """Those that the base lacks, newest first."""
    shape = ("--no-commit-header", "--format=%x00%H%n%an <%ae>%n%B")
    listed = sandbox.git.run("rev-list", *shape, head, "--not", base).split("\0")[1:]
    commits = [Commit(*f"{text}\n".split("\n", 2)) for text in listed]
    if not set(sandbox.shallow).isdisjoint(commit.id for commit in commits):
        raise _too_shallow("all of the change's commits, and so whether an agent made one")
    return commits


def _too_shallow(what: str) -> ShallowHistoryError:
    fix = "Run `git fetch --unshallow` (in a workflow, check out with `fetch-depth: 0`)."
    return ShallowHistoryError("git_error", Problem(f"This shallow clone cannot show {what}.", fix))
