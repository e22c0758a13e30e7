"""Work out what a line's git commands would discard and commit, before they run."""

import os
from collections.abc import Iterable, Iterator

from scopegate.core.command_line import STASHING, CommandLine, GitAct
from scopegate.files import expanded
from scopegate.git.listing import has_ignore_file
from scopegate.git.process import Git, user_git
from scopegate.git.status import cleanable, edited_at, stashed_paths, stashes
from scopegate.guard.scope import Scope

_CLEANING = ("clean", "clean_ignored", "clean_all")
# These stop, or go wrong, if anything is staged.
_NEED_A_CLEAN_INDEX = ("merge", "rebase", "pull", "cherry-pick", "revert", "am")


def discarded(scope: Scope, line: CommandLine) -> tuple[list[str], list[str]]:
    """Return the files in which a line would overwrite a person's work, and those it would remove.

    Where git refuses a question about them, it would refuse the command too.
    """
    overwritten: list[str] = []
    removed: list[str] = []
    own_stashes: list[str] = []  # the kinds of those that the line has made, and not yet applied
    cleans = any(act.kind == "clean" for act in line.git_acts)
    has_reset_ignore_rules = False
    for act in _in_each_folder(scope, line.git_acts):
        if act.kind in STASHING:
            own_stashes.append(act.kind)
        elif act.kind == "apply_stash":
            own_stashes = own_stashes[:-1]
        directory = scope.absolute(act.directory or ".")
        if act.kind == "remove_work_tree" and act.operands:
            directory = scope.absolute(os.path.join(directory, act.operands[0]))
        tree_scope = scope.for_directory(directory)
        if tree_scope is None:
            continue
        git, root = user_git(directory), tree_scope.tree.root
        pathspecs = act.operands if act.directory else (":/",)
        if act.kind in _CLEANING:
            removed += _cleaned(tree_scope, git, act.kind, pathspecs, has_reset_ignore_rules)
            continue
        if cleans and (act.kind == "restore" or act.kind in STASHING):
            has_reset_ignore_rules |= has_ignore_file(edited_at(git, pathspecs or (":/",)))
        lost = _persons_work_lost(tree_scope, act, git, pathspecs)
        if act.kind == "drop_stash" and own_stashes:  # that stash can't be looked into yet
            lost |= _persons_work_to_stash(tree_scope, "stash_untracked" in own_stashes)
        overwritten += [os.path.join(root, path) for path in lost]
    return overwritten, removed


def _in_each_folder(scope: Scope, acts: Iterable[GitAct]) -> Iterator[GitAct]:
    """Yield the acts. One whose folder is a wildcard, as in a loop, comes once for each match."""
    for act in acts:
        if act.directory is None:
            yield act
        else:
            for folder in expanded(act.directory, scope.tree.root):
                yield act._replace(directory=folder)


def _cleaned(
    scope: Scope, git: Git, kind: str, pathspecs: tuple[str, ...], has_reset_ignore_rules: bool
) -> list[str]:
    """Return the full paths that this kind of `git clean` would remove."""
    from scopegate.guard import ignored  # few lines clean

    paths = cleanable(git, pathspecs, plain=kind != "clean_ignored", ignored=kind != "clean")
    if kind != "clean":
        paths += ignored.ignored_forbidden(scope, git, pathspecs).difference(paths)
    elif has_reset_ignore_rules:
        paths += ignored.no_longer_ignored(scope, git, pathspecs, "HEAD", keeps_edits=False)
    files = [os.path.join(scope.tree.root, path.rstrip("/")) for path in paths]
    # Without a second `-f`, git spares nested repositories.
    return [file for file in files if not os.path.lexists(f"{file}/.git")]


def _persons_work_to_stash(scope: Scope, with_untracked: bool) -> set[str]:
    """Return the files with a person's work that a stash made now would take."""
    ledger = scope.state.look(scope.tree)
    if with_untracked:
        return ledger.persons
    return {path for path in ledger.persons if not ledger.uncommitted[path]["untracked"]}


def _persons_work_lost(scope: Scope, act: GitAct, git: Git, pathspecs: tuple[str, ...]) -> set[str]:
    """Return the paths at which one git command would destroy a person's work."""
    if act.kind == "restore":
        edited = edited_at(git, pathspecs)
        if not edited:
            return set()
        return edited & scope.state.look(scope.tree).persons
    if act.kind == "remove_work_tree":
        return scope.state.look(scope.tree).persons
    if act.kind == "rewind":
        return _persons_work_in_commits(scope, git, act.operands[0])
    if act.kind != "drop_stash":
        return set()
    ledger = scope.state.look(scope.tree)
    dropped = act.operands or stashes(scope.tree).values()
    stashed = {path for stash in dropped for path in stashed_paths(git, stash)}
    lost = {path for path in stashed if path in ledger.set_aside or path not in ledger.authors}
    return lost - ledger.uncommitted.keys()  # those have been applied


def _persons_work_in_commits(scope: Scope, git: Git, rev: str) -> set[str]:
    """Return the paths with a person's work that only the unpushed commits after `rev` hold."""
    ledger = scope.state.look(scope.tree)
    paths = ledger.set_aside.keys() - ledger.uncommitted.keys()
    if not paths:
        return set()
    from scopegate.git.moves import changed_by_unpushed  # few lines rewind a branch

    paths.intersection_update(changed_by_unpushed(git, rev))
    paths.intersection_update(git.differing(rev, "HEAD"))
    return {path for path in paths if ledger.stands_as_set_aside(scope.tree, path)}


def sealed_for(scope: Scope, line: CommandLine) -> list[Scope]:
    """Return the work trees in which the line makes a commit that takes what a seal stages."""
    for step in line.steps:
        if step.reads_as("git commit"):
            break
        if any(step.reads_as(f"git {verb}") for verb in _NEED_A_CLEAN_INDEX):
            return []
    found: list[Scope] = []
    earlier_kinds: set[str] = set()
    for act in line.git_acts:
        tree_scope = scope.for_directory(act.directory)
        keeps_index = earlier_kinds.isdisjoint({"unstage", "move_head"})
        if tree_scope and act.kind == "commit" and keeps_index:
            # A stray commit on the base must not put the task there.
            is_stray = _is_only_passing_through_base(tree_scope)
            if "create_branch" in earlier_kinds or not is_stray:
                found.append(tree_scope)
        earlier_kinds.add(act.kind)
    return list(dict.fromkeys(found))


def _is_only_passing_through_base(scope: Scope) -> bool:
    """Whether the work tree is on the base branch, under a task that belongs to another."""
    record = scope.record
    began_here = record.is_draft and not record.travelled
    belongs_here = began_here or scope.state.record_on(scope.tree) is record
    return scope.tree.branch == scope.compiled.base_branch and not belongs_here
