"""Save uncommitted work before a call that could write.

Everything is saved, whoever wrote it. Who is thought to have written a file only shapes a message.
"""

import os
from collections.abc import Iterable, Iterator

from scopegate.core.command_line import CommandLine
from scopegate.files import below, stamp
from scopegate.git.listing import ignored_among
from scopegate.git.status import stashed_versions, stashes, submodules
from scopegate.git.work_tree import WorkTree, work_trees_around
from scopegate.guard.scope import Scope
from scopegate.state.at_risk import AtRisk, Unsaved, remember
from scopegate.state.local_state import LocalState
from scopegate.state.store import Store

_DISCARDING_NOTHING = ("commit", "commit_paths", "push", "create_branch")


def save_work_tree(state: LocalState, tree: WorkTree) -> tuple[Store, Unsaved]:
    """Save all that is uncommitted there. Returns the store, and what could not be saved."""
    store = Store(state, tree)
    if tree.common_dir == state.tree.common_dir:
        ledger = state.look(tree)  # which has asked git already
        reasons = store.save(ledger.uncommitted, ledger.staged, is_all=True)
    else:
        reasons = store.save_all()
    return store, _with_stamps(tree, reasons)


def _with_stamps(tree: WorkTree, reasons: dict[str, str]) -> Unsaved:
    files = {os.path.join(tree.root, path): reason for path, reason in reasons.items()}
    return {file: (stamp(file), reason) for file, reason in files.items()}


def save_before_edit(state: LocalState, tree: WorkTree, paths: Iterable[str]) -> None:
    """Save the uncommitted files in the ledger, which must be up to date for the edit's `paths`."""
    ledger = state.ledger(tree)
    # What an edit has written since git was last asked is listed even if git ignores it.
    edited = [path for path, author in ledger.authors.items() if author["at"] > ledger.looked_at]
    ignored = ignored_among(tree.git, edited)
    reasons = Store(state, tree).save(ledger.uncommitted.keys() - ignored)
    unsaved = _with_stamps(tree, {path: reasons[path] for path in paths if path in reasons})
    for file in unsaved:
        remember(state, file, AtRisk({file: unsaved[file]}, {}, None))


def save_before_command(
    scope: Scope, call_id: str, line: CommandLine, trees: Iterable[WorkTree]
) -> None:
    """Save these work trees, and any other in which the line may discard work."""
    state = scope.state
    all_unsaved: Unsaved = {}
    persons = {}
    _save_dropped_stashes(scope, line)
    for tree in _each_once([*trees, *_also_reached(scope, line)]):
        store, unsaved = save_work_tree(state, tree)
        all_unsaved |= unsaved
        if tree.common_dir == state.tree.common_dir:
            theirs = state.ledger(tree).as_a_person_left_them
            saved = {path: one for path, one in store.saved.items() if path in theirs}
            if saved:
                persons[tree.root] = saved
    earlier_stashes = list(stashes(scope.tree)) if "stash" in line.text else None
    remember(state, call_id, AtRisk(all_unsaved, persons, earlier_stashes))


def _save_dropped_stashes(scope: Scope, line: CommandLine) -> None:
    """Save the files in each stash that the line may drop, as no hook may have seen them."""
    drops = [act for act in line.git_acts if act.kind == "drop_stash"]
    if not drops:
        return
    if len(drops) == 1 and drops[0].operands:
        dropped = list(drops[0].operands)
    else:  # each drop renumbers the rest
        dropped = list(stashes(scope.tree))
    for stash in reversed(dropped):
        Store(scope.state, scope.tree).save([], stashed_versions(scope.tree.git, stash))


def _also_reached(scope: Scope, line: CommandLine) -> Iterator[WorkTree]:
    """Yield the clone's work trees, and the repositories in them, that the line may write in."""
    acts = [act for act in line.git_acts if act.kind not in _DISCARDING_NOTHING]
    folders = {".", *line.directories, *(act.directory or "." for act in acts)}
    trees = [scope.tree]
    for folder in folders:
        tree = next(work_trees_around(scope.absolute(folder)), None)
        if tree and scope.tree.holding(tree.root):
            trees.append(tree)
    if any(act.kind == "remove_work_tree" or act.directory is None for act in acts):
        trees += scope.tree.others()
    # A setting can make git recurse, so the line's options don't show whether it will.
    recurses = bool(acts) or any(
        step.reads_as("git submodule") or step.reads_as("git rm") or step.reads_as("git pull")
        for step in line.steps
    )
    for tree in _each_once(trees):
        yield tree
        if recurses or line.writes:
            inner = submodules(tree)
            yield from (one for one in inner if recurses or _is_written(scope, line, one))


def _is_written(scope: Scope, line: CommandLine, tree: WorkTree) -> bool:
    files = (os.path.normpath(os.path.join(scope.tree.root, path)) for path in line.writes)
    return any(below(tree.root, file) or below(file, tree.root) is not None for file in files)


def _each_once(trees: list[WorkTree]) -> Iterable[WorkTree]:
    return {tree.root: tree for tree in trees}.values()
