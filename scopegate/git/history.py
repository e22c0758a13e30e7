"""Find merge bases, merge results, ancestry and past changes.

In a shallow clone, an answer is trusted only where the history that is there proves it.
"""

import re
from typing import NamedTuple

from scopegate.core.applies_to import Commit
from scopegate.core.errors import Problem, ShallowHistoryError, failure
from scopegate.git.process import Git, git_failure
from scopegate.git.scratch import ScratchGit


def merge_bases(scratch: ScratchGit, base: str, head: str) -> list[str]:
    """Return the merge bases. Raise if there is none, or if a shallow clone can't prove it."""
    found = sorted((_ask(scratch, "merge-base", "--all", base, head) or "").split())
    if scratch.shallow and not _is_proved(scratch, base, head, found):
        raise _too_shallow("where the change branched off")
    if not found:
        fix = "Pass the branch that the change will be merged into as `--base`."
        raise failure("git_error", "The base and the head have no history in common.", fix)
    return found


def _ask(scratch: ScratchGit, *args: str) -> str | None:
    """Run git and return its output, or None where it answers "no" with status 1."""
    status, out, err = scratch.git.attempt(*args)
    # `rev-parse` also explains a "no" when the id is that of a file or a folder.
    if status and (status != 1 or (err and args[0] != "rev-parse")):
        raise git_failure(args[0], err)
    return None if status else out.strip()


def _is_proved(scratch: ScratchGit, base: str, head: str, found: list[str]) -> bool:
    """Say whether a shallow clone has enough history to be sure of the merge base it found.

    A commit with cut-off parents, between the tips and the merge base, could hide a nearer one.
    """
    if len(found) != 1:
        return False
    if found[0] in (base, head):  # nothing is nearer than a tip
        return True
    between = scratch.git.run("rev-list", base, head, "--not", found[0]).split()
    return set(scratch.shallow).isdisjoint(between)


def merge_result(scratch: ScratchGit, base: str, head: str) -> str | None:
    """Return the tree that merging would give, or None if the two conflict."""
    command = ("merge-tree", "--write-tree", "--no-messages", base, head)
    scratch.fetch_for(*command)
    status, out, err = scratch.git.attempt(*command)
    if status == 1 and out:
        return None
    if status:
        raise git_failure("merge-tree", err)
    return out.strip()


def count_unpushed(git: Git, head: str, branch: str, remote: str) -> int:
    """Count the commits that the head shares with a branch, and that its remote lacks."""
    fork = git.attempt("merge-base", head, branch)[1].strip()
    return int(git.run("rev-list", "--count", fork, f"^{remote}", "--")) if fork else 0


def paths_between(git: Git, old: str, new: str) -> list[str]:
    """Return the paths that differ between two commits or trees."""
    return git.paths("diff-tree", "-r", "-z", "--name-only", old, new)


def moved_since(scratch: ScratchGit, typed: str, merge_base: str) -> tuple[str, ...] | None:
    """Return the paths that changed from the commit id `typed` to the merge base.

    Return None if `typed` is not the id of the merge base or of one of its ancestors.
    """
    if not re.fullmatch("[0-9a-fA-F]{4,64}", typed):
        return None
    if merge_base.startswith(typed.lower()):
        return ()
    commit = _ask(scratch, "rev-parse", "--verify", "-q", f"{typed}^{{commit}}")
    if not commit or _ask(scratch, "merge-base", "--is-ancestor", commit, merge_base) is None:
        if scratch.shallow:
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
    scratch.fetch_for(*command)
    return tuple(scratch.git.run(*command).split("\0")[:-1])


def own_commits(scratch: ScratchGit, base: str, head: str) -> list[Commit]:
    """Return the head's commits that the base lacks, newest first."""
    shape = ("--no-commit-header", "--format=%x00%H%n%an <%ae>%n%B")
    listed = scratch.git.run("rev-list", *shape, head, "--not", base).split("\0")[1:]
    commits = [Commit(*f"{text}\n".split("\n", 2)) for text in listed]
    if not set(scratch.shallow).isdisjoint(commit.id for commit in commits):
        raise _too_shallow("all of the change's commits, and so whether an agent made one")
    return commits


def own_subjects(scratch: ScratchGit, base: str, head: str) -> list[str]:
    """Return the subjects of the commits that the base lacks, less git's own for a merge."""
    listed = scratch.git.run("rev-list", "--no-commit-header", "--format=%s", head, "--not", base)
    stock = ("Merge branch ", "Merge remote-tracking branch ", "Merge pull request #")
    return [subject for subject in listed.split("\n") if subject and not subject.startswith(stock)]


def paths_of(scratch: ScratchGit, commit: str) -> list[str]:
    """Return every path that a commit has."""
    command = ("ls-tree", "-rz", "--name-only", commit)
    scratch.fetch_for(*command)
    return scratch.git.paths(*command)


def _too_shallow(what: str) -> ShallowHistoryError:
    fix = "Run `git fetch --unshallow` (in a workflow, check out with `fetch-depth: 0`)."
    return ShallowHistoryError("git_error", Problem(f"This shallow clone cannot show {what}.", fix))


_MOST_THAT_GIT_COUNTS = 2**31 - 1


class Landed(NamedTuple):
    """One past change: a commit on a branch's line of first parents."""

    commit: str
    parent: str  # the first
    subject: str


class Mainline(NamedTuple):
    landed: list[Landed]  # newest first
    end: str | None  # why there are fewer than were asked for: "root" or "shallow"


def mainline(scratch: ScratchGit, tip: str, last: int) -> Mainline:
    """Return up to `last` of the latest changes that landed on `tip`, by its first parents."""
    most = f"--max-count={min(last, _MOST_THAT_GIT_COUNTS)}"
    shape = ("--no-commit-header", "--format=%H%x00%P%x00%s")
    landed: list[Landed] = []
    for line in scratch.git.run("rev-list", "--first-parent", most, *shape, tip).split("\n"):
        commit, parents, subject = line.split("\0", 2)
        if not parents:  # its diff would be the whole tree, which nobody proposed as one change
            return Mainline(landed, "shallow" if commit in scratch.shallow else "root")
        landed.append(Landed(commit, parents.partition(" ")[0], subject))
    return Mainline(landed, None)


def commits_brought(scratch: ScratchGit, landed: list[Landed]) -> dict[str, list[Commit]]:
    """Return, by each landed change's commit id, that commit and then those that it merged."""
    if not landed:
        return {}
    shape = ("--no-commit-header", "--format=%x00%P%n%H%n%an <%ae>%n%B")
    listed = scratch.git.run("rev-list", *shape, landed[0].commit, "--not", landed[-1].parent)
    unclaimed: dict[str, tuple[Commit, list[str]]] = {}
    for text in listed.split("\0")[1:]:
        parents, *fields = f"{text}\n".split("\n", 3)
        unclaimed[fields[0]] = Commit(*fields), parents.split()
    brought: dict[str, list[Commit]] = {}
    for one in reversed(landed):
        brought[one.commit], waiting = [], [one.commit]
        while waiting:
            if found := unclaimed.pop(waiting.pop(), None):
                brought[one.commit].append(found[0])
                waiting += found[1]
    return brought
