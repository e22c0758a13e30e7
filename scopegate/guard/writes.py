"""Find out what a call wrote: gather the facts that `state/attribution.py` judges."""

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from scopegate.files import changed_at
from scopegate.git.moves import committed_since, incoming
from scopegate.git.work_tree import WorkTree
from scopegate.state.attribution import FinishedCall
from scopegate.state.ledger import content_of
from scopegate.state.local_state import LocalState


class Writes(NamedTuple):
    """What one call is thought to have done in one work tree."""

    written: list[str]
    committed: list[str]
    first_parent: str  # where HEAD stood before its first commit
    persons_before: set[str]  # the files that held a person's work when it began
    carried: list[str]  # those of them that git stashed and put back by itself, by full path


def credit_call(
    state: LocalState,
    tree: WorkTree,
    call_id: str,
    session: str,
    began: int,
    git_acts: Collection[str] = (),
    runs_tests: bool = False,
) -> Writes:
    """Look at the tree after a call, and credit its session with what the call wrote."""
    old_head, before = state.ledger(tree).end_call(call_id)
    ledger = state.look(tree)
    persons = {path for path, file in before.items() if file["persons"]}
    start, committed, carried = ledger.head, list[str](), set[str]()
    if old_head and old_head != ledger.head:
        start, committed = committed_since(tree, old_head, ledger.head)
        if persons and start != old_head:
            carried = persons.intersection(tree.git.differing(old_head, start))
    changed = [path for path, file in ledger.uncommitted.items() if file != before.get(path)]
    has_unstashed = "autostash" in git_acts and not tree.has_autostash()
    call = FinishedCall(
        session=session,
        began=began,
        ended=state.now(),
        committed={path: content_of(tree, path) for path in committed},
        untouched=_older_than(began, tree, [*changed, *committed]),
        incoming=incoming(tree),
        carried=carried,
        being_edited=ledger.edits_under_way(tree),
        unstashes="apply_stash" in git_acts or has_unstashed,
        runs_tests=runs_tests,
    )
    written = ledger.credit(before, call)
    carried_files = [os.path.join(tree.root, path) for path in carried]
    return Writes(written, committed, start, persons, carried_files)


def unaccounted_for(state: LocalState, tree: WorkTree, session: str) -> list[str]:
    """Give up on the session's calls that never reported back.

    Return what has changed since they began, and is credited to no session.
    """
    changed: set[str] = set()
    for call_id in state.ledger(tree).calls_of(session):
        ledger = state.look(tree)
        old_head, before = ledger.end_call(call_id)
        now = {path: file["content"] for path, file in ledger.uncommitted.items()}
        if old_head != ledger.head:
            _, committed = committed_since(tree, old_head, ledger.head)
            now |= {path: content_of(tree, path) for path in committed}
        changed.update(p for p in now if p not in before or before[p]["content"] != now[p])
    return sorted(changed - state.ledger(tree).sessions_files)


def _older_than(moment: int, tree: WorkTree, paths: Iterable[str]) -> set[str]:
    files = {path: os.path.join(tree.root, path) for path in paths}
    return {p for p, file in files.items() if os.path.lexists(file) and changed_at(file) < moment}
