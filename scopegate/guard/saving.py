"""Save uncommitted work before a call that could write, and say afterwards what it destroyed.

Everything is saved, whoever wrote it. Who is thought to have written a file only shapes a message.
"""

import os
from collections.abc import Collection, Iterable, Iterator

from scopegate.core.change import Change
from scopegate.core.command_line import STASHING, CommandLine
from scopegate.files import below, stamp
from scopegate.git.listing import ignored_among
from scopegate.git.status import stashed_paths, stashed_versions, stashes, submodules
from scopegate.git.work_tree import WorkTree, work_trees_around
from scopegate.guard.files import by_the_gate
from scopegate.guard.scope import Scope
from scopegate.render import saved_work
from scopegate.state.at_risk import AtRisk, Unsaved, remember, take
from scopegate.state.local_state import LocalState
from scopegate.state.stashes import LeftStashes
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
    """Save what the ledger lists. It must be up to date for `paths`, which alone can be lost."""
    ledger = state.ledger(tree)
    # What an edit has written since git was last asked is listed even if git ignores it.
    edited = [path for path, author in ledger.authors.items() if author["at"] > ledger.looked_at]
    ignored = ignored_among(tree.git, edited)
    reasons = Store(state, tree).save(ledger.uncommitted.keys() - ignored)
    unsaved = _with_stamps(tree, {path: reasons[path] for path in paths if path in reasons})
    for file in unsaved:
        remember(state, file, AtRisk({file: unsaved[file]}, {}, None))


def lost_by_edit(scope: Scope, files: Iterable[str]) -> list[str]:
    """What to say if an edit replaced versions that could not be saved."""
    unsaved: Unsaved = {}
    for file in files:
        unsaved |= take(scope.state, file).unsaved
    return _lost_for_good(scope.tree, unsaved)


def save_before_command(
    scope: Scope, call_id: str, line: CommandLine, trees: Iterable[WorkTree]
) -> None:
    """Save these work trees, and any other in which the line may discard work."""
    state = scope.state
    all_unsaved: Unsaved = {}
    persons = {}
    _save_dropped_stashes(scope, line)
    for tree in {tree.root: tree for tree in (*trees, *_also_reached(scope, line))}.values():
        store, unsaved = save_work_tree(state, tree)
        all_unsaved |= unsaved
        if tree.common_dir == state.tree.common_dir:
            theirs = state.ledger(tree).as_a_person_left_them
            if saved := {path: one for path, one in store.saved.items() if path in theirs}:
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
    """The clone's other work trees, and repositories inside it, that the line may write in."""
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
    for tree in {tree.root: tree for tree in trees}.values():
        yield tree
        if recurses or line.writes:
            inner = submodules(tree)
            yield from (one for one in inner if recurses or _is_written(scope, line, one))


def _is_written(scope: Scope, line: CommandLine, tree: WorkTree) -> bool:
    files = (os.path.normpath(os.path.join(scope.tree.root, path)) for path in line.writes)
    return any(below(tree.root, file) or below(file, tree.root) is not None for file in files)


def lost_by_command(
    scope: Scope, session: str, call_id: str, acts: Collection[str], carried: Collection[str]
) -> list[str]:
    """Note the stashes that a command left, and return what to say of work that it destroyed.

    `carried` has the files, by full path, that git itself took across a move of HEAD.
    """
    at_risk = take(scope.state, call_id)
    if at_risk.stashes is not None:
        LeftStashes(scope.state).note(session, before=at_risk.stashes)
    is_set_aside = scope.tree.has_autostash() or {*STASHING, "autostash"}.intersection(acts)
    if is_set_aside and "drop_stash" not in acts:
        return _lost_for_good(scope.tree, _gone_and_not_stashed(scope.tree, at_risk.unsaved))
    told = _lost_for_good(scope.tree, at_risk.unsaved)
    for root, saved in at_risk.persons.items():
        holder = scope.holding(root)
        if holder is None or holder.tree.root != root:
            continue
        store = Store(scope.state, holder.tree)
        files = scope.state.look(holder.tree).uncommitted
        lost = []
        for path, before in saved.items():
            # The ledger's stamp is the start of the store's, and saves looking at each file again.
            is_untouched = path in files and before[0].startswith(files[path]["stamp"] + " ")
            if is_untouched or os.path.join(root, path) in carried:
                continue
            if not store.still_stands(path, before):
                lost.append(path)
        # To change a file that the contracts allow is the agent's job, and needs no word.
        if any(finding.severity == "block" for finding in by_the_gate(holder, map(Change, lost))):
            names = [_name(scope.tree, os.path.join(root, path)) for path in lost]
            told.append(saved_work.replaced(names))
    return told


def _gone_and_not_stashed(tree: WorkTree, unsaved: Unsaved) -> Unsaved:
    gone = [file for file in unsaved if not os.path.lexists(file)]
    stashed = stashed_paths(tree.git, "stash@{0}") if gone else []
    return {file: unsaved[file] for file in gone if _name(tree, file) not in stashed}


def _lost_for_good(tree: WorkTree, unsaved: Unsaved) -> list[str]:
    lost = {_name(tree, file): why for file, (was, why) in unsaved.items() if stamp(file) != was}
    return [saved_work.lost(lost)] if lost else []


def _name(tree: WorkTree, file: str) -> str:
    return below(tree.root, file) or file
