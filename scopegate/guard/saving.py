"""Save uncommitted work before a call that could write.

Everything is saved, whoever wrote it. Who is thought to have written a file only shapes a message.
"""

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from typing import NamedTuple

from scopegate.core.command_line import CommandLine, GitAct
from scopegate.core.errors import CheckError
from scopegate.files import stamp
from scopegate.git.listing import ignored_among
from scopegate.git.status import read_nested_status, stashed_versions, stashes, submodules
from scopegate.git.work_tree import WorkTree, work_trees_around
from scopegate.guard.scope import Scope
from scopegate.state.at_risk import AtRisk, Unsaved, remember
from scopegate.state.local_state import LocalState
from scopegate.state.store import Store

_DISCARDING_NOTHING = ("commit", "commit_paths", "push", "create_branch")
_REMOVING_WORK_TREES = ("remove_work_tree", "clean", "clean_ignored", "clean_all")
_REDIRECTING_GIT = ("git_dir", "git_work_tree", "core.worktree")


class SavedTree(NamedTuple):
    store: Store
    unsaved: Unsaved
    nested: list[str]  # as `Status` has it; their files are not saved with this tree's


def save_work_tree(state: LocalState, tree: WorkTree) -> SavedTree:
    """Save all that is uncommitted there."""
    store = Store(state, tree)
    if tree.common_dir == state.tree.common_dir:
        ledger = state.look(tree)  # which has asked git already
        paths, staged, nested = list(ledger.uncommitted), ledger.staged, ledger.nested
    else:
        status = read_nested_status(tree)
        paths, staged, nested = list(status.listed), status.staged, status.nested
    return SavedTree(store, _with_stamps(tree, store.save(paths, staged, is_all=True)), nested)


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
    reach = _Reach(scope, line)
    all_unsaved: Unsaved = {}
    persons = {}
    histories: list[str] = []
    _save_dropped_stashes(scope, line)
    waiting, done = [*trees, *reach.work_trees()], set()
    while waiting:
        tree = waiting.pop(0)
        if tree.root in done:
            continue
        done.add(tree.root)
        try:
            store, unsaved, nested = save_work_tree(state, tree)
        except CheckError:
            if tree.root == scope.tree.root:
                raise
            all_unsaved[tree.root] = stamp(tree.root), "git can't read that repository"
            continue
        waiting += reach.inside(tree, nested)
        all_unsaved |= unsaved
        histories += filter(os.path.isdir, (os.path.join(tree.root, n, ".git") for n in nested))
        if tree.common_dir == state.tree.common_dir:
            theirs = state.ledger(tree).as_a_person_left_them
            saved = {path: one for path, one in store.saved.items() if path in theirs}
            if saved:
                persons[tree.root] = saved
    earlier_stashes = list(stashes(scope.tree)) if "stash" in line.text else None
    remember(state, call_id, AtRisk(all_unsaved, persons, earlier_stashes, tuple(histories)))


def _save_dropped_stashes(scope: Scope, line: CommandLine) -> None:
    """Save the files in each stash that the line may drop, as no hook may have seen them."""
    drops = [act for act in line.git_acts if act.kind == "drop_stash"]
    if not drops:
        return
    stash_calls = [call for call in line.git_calls if call.command == "stash"]
    if len(stash_calls) == 1 and drops[0].operands:
        dropped = list(drops[0].operands)
    else:  # a push, a pop or a drop renumbers the rest
        dropped = list(stashes(scope.tree))
    for stash in reversed(dropped):
        Store(scope.state, scope.tree).save([], stashed_versions(scope.tree.git, stash))


class _Reach:
    """Finds the work trees, and the repositories in them, where a line may destroy work.

    Those are the ones that it runs in or writes to. If git may discard work in a place that the
    line doesn't spell out, they are all of them.
    """

    def __init__(self, scope: Scope, line: CommandLine) -> None:
        self._scope = scope
        acts = [act for act in line.git_acts if act.kind not in _DISCARDING_NOTHING]
        self._folders = [scope.absolute(folder) for folder in (".", *line.directories)]
        self._written = [scope.absolute(path) for path in line.writes]
        self._is_anywhere = not all(_stays_in_its_folder(scope, line, act) for act in acts)
        # A setting can make git recurse, so the line's options don't show whether it will.
        self._recurses = bool(acts) or any(
            step.reads_as("git submodule") or step.reads_as("git rm") or step.reads_as("git pull")
            for step in line.steps
        )

    def work_trees(self) -> Iterator[WorkTree]:
        """Yield those that can be found without asking git."""
        others = self._scope.tree.other_roots() if self._is_anywhere or self._written else []
        return self._holding([*self._folders, *self._written, *filter(self._reaches, others)])

    def inside(self, tree: WorkTree, nested: list[str]) -> Iterator[WorkTree]:
        """Yield those among a work tree's submodules and nested repositories."""
        modules = submodules(tree) if self._recurses or self._written else []
        roots = []
        for path in (*modules, *nested):
            root = os.path.normpath(os.path.join(tree.root, path))
            if self._reaches(root) or (self._recurses and path in modules):
                roots.append(root)
        return self._holding(roots)

    def _reaches(self, root: str) -> bool:
        return self._is_anywhere or any(_overlaps(path, root) for path in self._written)

    def _holding(self, places: list[str]) -> Iterator[WorkTree]:
        """Yield the innermost repository around each place that lies in the clone."""
        for place in dict.fromkeys(places):
            tree = next(work_trees_around(place), None)
            if tree and self._scope.tree.holding(tree.root):
                yield tree


def _stays_in_its_folder(scope: Scope, line: CommandLine, act: GitAct) -> bool:
    """Whether the act plainly concerns only the work tree around one existing folder."""
    if act.directory is None or act.kind in _REMOVING_WORK_TREES:
        return False
    is_redirected = any(word in line.text.lower() for word in _REDIRECTING_GIT)
    return os.path.isdir(scope.absolute(act.directory)) and not is_redirected


def _overlaps(pattern: str, folder: str) -> bool:
    """Whether a path, which may hold wildcards, names the folder, or one above or inside it."""
    pairs = zip(folder.split(os.sep), pattern.split(os.sep), strict=False)
    return all(name == wanted or fnmatch(name, wanted) for name, wanted in pairs)
