"""After an agent's call: record its result, and find out what it really changed.

Most calls change nothing, so the rules and the store are loaded only for one that did.
"""

import os
from collections.abc import Collection

from scopegate.core import layout
from scopegate.files import (
    remove_if_there,
    replace_in_tree,
)
from scopegate.git.status import unstage_new
from scopegate.git.work_tree import WorkTree
from scopegate.guard.invocation import Invocation
from scopegate.guard.scope import Scope
from scopegate.guard.writes import Writes, credit_call
from scopegate.state.at_risk import NOTHING, AtRisk, Saved, Unsaved, take
from scopegate.state.record import Record
from scopegate.state.session import AgentCall, BeforeCommand

_SWITCHING = ("create_branch", "move_head")


def finish_edit(invocation: Invocation, scope: Scope, edited: list[tuple[Scope, str]]) -> list[str]:
    """Credit an edit to its session, and return what to tell the agent.

    The files were judged before the edit, so there is seldom anything to say.
    """
    invocation.session.note_edit_reported()
    state = invocation.state
    unsaved: Unsaved = {}
    for tree_scope, path in edited:
        unsaved |= take(state, os.path.join(tree_scope.tree.root, path)).unsaved
    told = _losses(scope, invocation.name, AtRisk(unsaved, {}, None), acts=None)
    for tree_scope, path in edited:
        state.settle_edits(tree_scope.tree, reported=[path])
        edit = state.ledger(tree_scope.tree).drop_edit(path)
        if edit:
            writes = credit_call(state, tree_scope.tree, "", invocation.name, edit["began"])
            told += _after_writing(invocation, tree_scope, writes.written)
    return told


def finish_command(
    invocation: Invocation, scope: Scope, call: AgentCall, exit_code: int | None
) -> list[str]:
    """Log a command's result, credit what it wrote, and return what to tell the agent."""
    state, watch = invocation.state, call["watch"]
    record = state.record(call["record"]) or scope.record
    told: list[str] = []
    digests = None
    if watch:
        ledger = state.ledger(scope.tree)
        ledger.clear_calling_session()
        was_edited_meanwhile = ledger.written_at > watch["began"]
        if watch["made_way"]:
            _put_task_file_back(scope, record)
        told += _after_command(invocation, scope, record, call["id"], watch)
        if any(kind in _SWITCHING for kind in watch["acts"]):
            invocation.session.forget_switches()
        if watch["accepts"] and exit_code == 0:
            if was_edited_meanwhile:
                digests = ["edited while it ran"]
            else:
                digests = invocation.advisor.change_digests(scope)
            told += invocation.advisor.after_a_pass(scope)
    if record.runs:
        # A gap of over half an hour is a permission prompt: agents time commands out sooner.
        fields = {"id": call["id"], "exit_code": exit_code, "change_digests": digests}
        invocation.log(record, "result", may_have_waited=True, **fields)
    return told


def _put_task_file_back(scope: Scope, record: Record) -> None:
    """Write the task's file again, if it was removed for git and git brought no copy."""
    if record.file and record.text and not os.path.lexists(scope.absolute(record.file)):
        replace_in_tree(scope.tree.root, record.file, record.text.encode())


def _after_command(
    invocation: Invocation, scope: Scope, record: Record, call_id: str, watch: BeforeCommand
) -> list[str]:
    """Credit the session with what the command wrote in each tree. Returns what to tell it."""
    state, acts = invocation.state, watch["acts"]
    told: list[str] = []
    carried: list[str] = []
    for tree in scope.trees_holding([*watch["heads"], *watch["directories"]]):
        sealed = watch["sealed"].get(tree.root)
        if sealed:
            withdraw(tree, sealed)
        tree_scope = invocation.after_command_in(tree, record)
        if tree_scope is None:
            continue
        writes = credit_call(
            state, tree, call_id, invocation.name, watch["began"], acts, watch["tests"]
        )
        if writes.committed:
            state.note_work(tree, tree_scope.record, invocation.name)
        told += _after_writing(invocation, tree_scope, writes.written)
        committed = [path for path in writes.committed if not path.startswith(layout.HOME)]
        if "block" in _severities(tree_scope, committed):
            told += invocation.advisor.after_committing(tree_scope, committed, acts)
        if _commits_a_persons_slip(tree_scope, writes):
            from scopegate.render.briefing import swept_up

            told.append(swept_up(None if "push" in acts else writes.first_parent))
        drafts = state.drafts(tree).authors.keys() & writes.committed
        if drafts - {tree_scope.record.file}:
            told += invocation.advisor.after_committing_a_draft(tree_scope)
        carried += writes.carried
    return told + lost_by_command(scope, invocation.name, call_id, acts, carried)


def withdraw(tree: WorkTree, sealed: dict[str, bool]) -> None:
    """Undo a seal that no commit took. Left staged, it would stop the next merge or rebase."""
    for path in unstage_new(tree, sealed):
        was_written = sealed.get(path)
        if was_written:
            remove_if_there(os.path.join(tree.root, path))


def _commits_a_persons_slip(scope: Scope, writes: Writes) -> bool:
    """Whether the call committed a person's work that the gate blocks."""
    theirs = writes.persons_before.intersection(writes.committed)
    paths = [path for path in theirs if not path.startswith(layout.HOME)]
    return "block" in _severities(scope, paths)


def _after_writing(invocation: Invocation, scope: Scope, paths: list[str]) -> list[str]:
    """Note that the session wrote these paths, and return what the gate says of them."""
    if paths:
        invocation.state.note_work(scope.tree, scope.record, invocation.name)
    if not (scope.record.file in paths or _severities(scope, paths)):
        return []
    return invocation.advisor.after_call(scope, paths)


def _severities(scope: Scope, paths: list[str]) -> set[str]:
    """Return the severities of the gate's findings about these paths."""
    if not paths:
        return set()
    from scopegate.guard.files import severities_of

    return severities_of(scope, paths)


def lost_by_command(
    scope: Scope, session: str, call_id: str, acts: Collection[str], carried: Collection[str]
) -> list[str]:
    """Note the stashes that a command left, and return what to say of work that it destroyed.

    `carried` has the files, by full path, that git itself took across a move of HEAD.
    """
    at_risk = take(scope.state, call_id)
    touched: dict[str, dict[str, Saved]] = {}
    for root, saved in at_risk.persons.items():
        tree_scope = scope.for_root(root)
        if tree_scope is None:
            continue
        files = scope.state.look(tree_scope.tree).uncommitted
        for path, before in saved.items():
            # The ledger's stamp is the start of the store's, and saves looking at each file again.
            is_untouched = path in files and before[0].startswith(files[path]["stamp"] + " ")
            if not (is_untouched or os.path.join(root, path) in carried):
                touched.setdefault(root, {})[path] = before
    gone = tuple(folder for folder in at_risk.histories if not os.path.isdir(folder))
    return _losses(scope, session, at_risk._replace(persons=touched, histories=gone), acts)


def _losses(scope: Scope, session: str, at_risk: AtRisk, acts: Collection[str] | None) -> list[str]:
    """Return what to say of the work that a call destroyed. `acts` is None for an edit."""
    if at_risk == NOTHING:
        return []
    from scopegate.guard import losses

    if acts is None:
        return losses.lost_for_good(scope.tree, at_risk.unsaved)
    return losses.after_command(scope, session, at_risk, acts)
