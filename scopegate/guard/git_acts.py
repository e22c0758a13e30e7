"""What a line's git commands would discard, commit and push. No look afterwards can undo those."""

import os
from collections.abc import Iterator

from scopegate.core import layout
from scopegate.core.command_line import STASHING, CommandLine, GitAct
from scopegate.core.finding import Finding
from scopegate.git.process import Git, user_git
from scopegate.git.status import stashed_paths
from scopegate.guard.scope import Scope

_CLEANED = {
    "clean": ("--exclude-standard",),
    "clean_ignored": ("--exclude-standard", "--ignored"),
    "clean_all": (),
}
# These stop, or go wrong, if anything is staged.
_NEED_A_CLEAN_INDEX = ("merge", "rebase", "pull", "cherry-pick", "revert", "am")


def discarded(scope: Scope, line: CommandLine) -> tuple[list[str], list[str]]:
    """The files in which it would overwrite a person's work, and those that it would remove.

    Where git refuses a question about them, it would refuse the command too.
    """
    overwritten, removed, stashed = list[str](), list[str](), list[str]()
    for act in line.git_acts:
        if act.kind in STASHING:
            stashed.append(act.kind)
        elif act.kind == "apply_stash":
            stashed = stashed[:-1]
        directory = scope.absolute(act.directory or ".")
        if act.kind == "remove_work_tree" and act.operands:
            directory = scope.absolute(os.path.join(directory, act.operands[0]))
        tree_scope = scope.for_path(directory) if os.path.isdir(directory) else None
        if tree_scope is None:
            continue
        git, root = user_git(directory).but(GIT_OPTIONAL_LOCKS="0"), tree_scope.tree.root
        pathspecs = act.operands if act.directory else (":/",)
        if act.kind in _CLEANED:
            listing = ("ls-files", "-z", "--full-name", "--others", "--directory")
            paths = git.paths_if_any(*listing, *_CLEANED[act.kind], "--", *pathspecs)
            # Without a second `-f`, git spares nested repositories.
            files = (os.path.join(root, path.rstrip("/")) for path in paths)
            removed += (file for file in files if not os.path.lexists(f"{file}/.git"))
        elif act.kind == "drop_stash" and stashed:  # that stash can't be looked into yet
            ledger, takes_all = scope.state.look(tree_scope.tree), "stash_untracked" in stashed
            lost = {
                p for p in ledger.persons if takes_all or not ledger.uncommitted[p]["untracked"]
            }
            lost |= _persons_lost(tree_scope, act, git, pathspecs)
            overwritten += (os.path.join(root, path) for path in lost)
        else:
            overwritten += (
                os.path.join(root, p) for p in _persons_lost(tree_scope, act, git, pathspecs)
            )
    return overwritten, removed


def _persons_lost(scope: Scope, act: GitAct, git: Git, pathspecs: tuple[str, ...]) -> set[str]:
    if act.kind == "restore":
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        edited = {entry[3:] for entry in git.paths_if_any(*status, "--", *pathspecs)}
        return edited and edited & scope.state.look(scope.tree).persons
    if act.kind == "remove_work_tree":
        return scope.state.look(scope.tree).persons
    if act.kind == "rewind":
        return _persons_committed(scope, git, act.operands[0])
    if act.kind != "drop_stash":
        return set()
    ledger = scope.state.look(scope.tree)
    stashes = act.operands or git.attempt("stash", "list", "--format=%gd")[1].split()
    stashed = {path for stash in stashes for path in stashed_paths(git, stash)}
    lost = {path for path in stashed if path in ledger.set_aside or path not in ledger.authors}
    return lost - ledger.uncommitted.keys()  # those have been applied


def _persons_committed(scope: Scope, git: Git, rev: str) -> set[str]:
    """Their work that a commit took, which only the commits after `rev` hold."""
    ledger, names = scope.state.look(scope.tree), ("-z", "--name-only", "--no-renames")
    if not (theirs := ledger.set_aside.keys() - ledger.uncommitted.keys()):
        return set()
    dropped = ("log", "--no-show-signature", "--format=", *names, "HEAD", f"^{rev}")
    theirs.intersection_update(git.paths_if_any(*dropped, "--not", "--remotes", "--"))
    theirs.intersection_update(git.differing(rev, "HEAD"))
    return {path for path in theirs if ledger.stands_as_set_aside(scope.tree, path)}


def sealed_for(scope: Scope, line: CommandLine) -> list[Scope]:
    """The work trees in which the line makes a commit that will take what a seal stages."""
    for step in line.steps:
        if step.reads_as("git commit"):
            break
        if any(step.reads_as(f"git {verb}") for verb in _NEED_A_CLEAN_INDEX):
            return []
    tree_scopes, kinds = list[Scope](), list[str]()
    for act in line.git_acts:
        tree_scope = _scope_of(scope, act)
        if tree_scope and act.kind == "commit" and not {"unstage", "move_head"}.intersection(kinds):
            # A visit to the base must not put the task there.
            record = tree_scope.record
            began_here = record.is_draft and not record.travelled
            belongs = began_here or tree_scope.state.record_on(tree_scope.tree) is record
            visits_base = tree_scope.tree.branch == tree_scope.compiled.base_branch and not belongs
            tree_scopes += [tree_scope] if "create_branch" in kinds or not visits_base else []
        kinds.append(act.kind)
    return list(dict.fromkeys(tree_scopes))


def judge_pushes(scope: Scope, line: CommandLine) -> Iterator[Finding]:
    """Commits that lack their task would be judged without it."""
    kinds = []
    for act in line.git_acts:
        kinds.append(act.kind)
        if act.kind != "push" or not act.operands:
            continue
        tree_scope = _scope_of(scope, act)
        is_new = (
            not os.path.isdir(scope.absolute(act.directory or ".")) and "create_branch" in kinds
        )
        task = tree_scope or scope
        if not (tree_scope or is_new) or not (
            task.compiled.task_path or task.compiled.task_needs_naming
        ):
            continue
        commits = {"commit", "commit_paths"}.intersection(kinds)
        if "commit" in kinds and tree_scope in sealed_for(scope, line):
            continue
        # What a line will have checked out by the time it pushes cannot be looked into.
        unseen = is_new or (commits and {"create_branch", "move_head"}.intersection(kinds))
        if unseen or any(_lacks_task(task, rev, bool(commits)) for rev in _pushed(task, act)):
            yield Finding(
                "task_missing",
                message="This would push commits that lack their task",
                details=(task.record.task or "",),
                advice="Commit, and push in a call of its own. If that is refused too, add the task"
                " with `scopegate seal && git commit -m 'Add the task'`.",
            )
            return


def _scope_of(scope: Scope, act: GitAct) -> Scope | None:
    directory = scope.absolute(act.directory or ".")
    return scope.for_path(directory) if os.path.isdir(directory) else None


def _pushed(scope: Scope, act: GitAct) -> Iterator[str]:
    """Those of the revisions that hold work on the task."""
    git, base = scope.tree.git, scope.compiled.base
    ours = ["HEAD", *(f"refs/heads/{name}" for name in scope.state.branches_of(scope.record))]
    for rev in ours if "--all" in act.operands else act.operands:
        status, beyond, _ = git.attempt("rev-list", "--count", rev, f"^{base}", "--")
        others = ("rev-list", "--count", "--ignore-missing", rev, "--not", base, *ours, "--")
        name = git.attempt("rev-parse", "--symbolic-full-name", rev)[1].strip()
        if status or name in ("HEAD", f"refs/heads/{scope.tree.branch}"):
            yield "HEAD"
        elif git.attempt(*others)[1] != beyond:
            yield rev


def _lacks_task(scope: Scope, rev: str, gains_commits: bool) -> bool:
    git, compiled = scope.tree.git, scope.compiled
    beyond = git.attempt("rev-list", "--max-count=1", rev, f"^{compiled.base}", "--")[1]
    if not (beyond or gains_commits):
        return False
    held = git.paths_if_any(
        "ls-tree", "-rz", "--name-only", rev, "--", compiled.task_path or layout.LOGS
    )
    if compiled.task_path:
        return not held
    return not any(layout.is_log_of(run, path) for run in scope.record.runs for path in held)
