"""Say what work a call destroyed."""

import os
from collections.abc import Collection

from scopegate.core.command_line import STASHING
from scopegate.files import below, stamp
from scopegate.git.status import stashed_paths
from scopegate.git.work_tree import WorkTree
from scopegate.guard.files import severities_of
from scopegate.guard.scope import Scope
from scopegate.render import saved_work
from scopegate.state.at_risk import AtRisk, Unsaved
from scopegate.state.stashes import LeftStashes
from scopegate.state.store import ID_LENGTH, Store

_DISCARDING = frozenset({"restore", "rewind", "clean", "clean_all"})


def after_command(scope: Scope, session: str, at_risk: AtRisk, acts: Collection[str]) -> list[str]:
    """Note the stashes that it left, and return what to say of the files that it touched."""
    if at_risk.stashes is not None:
        LeftStashes(scope.state).note(session, before=at_risk.stashes)
    roots = [_name(scope.tree, os.path.dirname(folder)) for folder in at_risk.histories]
    told = [saved_work.lost_repositories(roots)] if roots else []
    is_set_aside = scope.tree.has_autostash() or {*STASHING, "autostash"}.intersection(acts)
    if is_set_aside and "drop_stash" not in acts:
        return told + lost_for_good(scope.tree, _gone_and_not_stashed(scope.tree, at_risk.unsaved))
    told += lost_for_good(scope.tree, at_risk.unsaved)
    for root, saved in at_risk.persons.items():
        tree_scope = scope.for_path(root)
        assert tree_scope
        store = Store(scope.state, tree_scope.tree)
        lost = [path for path, before in saved.items() if not store.still_stands(path, before)]
        # To change a file that the contracts allow is the agent's job. To discard work is not.
        is_discarded = bool(lost) and not _DISCARDING.isdisjoint(acts)
        if is_discarded or "block" in severities_of(tree_scope, lost):
            ids = {}
            for path in lost:
                _, content, _ = saved[path]
                ids[_name(scope.tree, os.path.join(root, path))] = content[:ID_LENGTH]
            told.append(saved_work.replaced(ids))
    return told


def _gone_and_not_stashed(tree: WorkTree, unsaved: Unsaved) -> Unsaved:
    gone = [file for file in unsaved if not os.path.lexists(file)]
    stashed = stashed_paths(tree.git, "stash@{0}") if gone else []
    return {file: unsaved[file] for file in gone if _name(tree, file) not in stashed}


def lost_for_good(tree: WorkTree, unsaved: Unsaved) -> list[str]:
    """Return a message about the files that could not be saved, and have since changed."""
    lost = {_name(tree, file): why for file, (was, why) in unsaved.items() if stamp(file) != was}
    return [saved_work.lost(lost)] if lost else []


def _name(tree: WorkTree, file: str) -> str:
    return below(tree.root, file) or file
