"""Find the task that one hook call or command runs under, and write to that task's log.

Every hook passes through here, so no git runs while the compiled contracts are fresh. Only
`Invocation.compiler` and `Invocation.advisor` load the gate.
"""

import os
import time
from typing import TYPE_CHECKING, Any

from scopegate.core import layout
from scopegate.core.working_time import IDLE_SECONDS, is_timed, worked
from scopegate.git.work_tree import WorkTree, work_trees_around
from scopegate.guard.scope import Scope
from scopegate.state.drafts import lies_uncommitted
from scopegate.state.local_state import LocalState, timestamp
from scopegate.state.record import Record
from scopegate.state.session import Session

if TYPE_CHECKING:
    from scopegate.core.contract import Contract
    from scopegate.gate.request import Request
    from scopegate.git.repository import Repository
    from scopegate.guard.advice import Advisor
    from scopegate.guard.compile import Compiler


def governing_state(*directories: str, from_user: bool = False) -> LocalState | None:
    """Return the state of the first repository around these directories that has a contract.

    There are several, as an agent may have left its project with `cd`. `from_user` is for a hook
    in a user's own settings, which also runs in repositories that don't use scopegate.
    """
    trees = {tree.root: tree for folder in directories for tree in work_trees_around(folder)}
    states = [LocalState(tree) for tree in trees.values()]
    for state in states:
        signs = [
            os.path.join(state.tree.root, name) for name in (layout.HOME, layout.ROOT_CONTRACT)
        ]
        if state.exists() or any(map(os.path.exists, signs)):
            return state
    # The policy may be on the base only.
    for state in states:
        if from_user:
            has_contract = state.tree.any_base_has_folder(layout.HOME)
        else:
            has_contract = Invocation(state).compiler.finds_a_contract(state.tree)
        if has_contract:
            return state
    return None


def state_of(repository: "Repository") -> LocalState:
    """Return the local state of the repository's work tree."""
    return LocalState(WorkTree(repository.work_tree(), os.path.realpath(repository.git_dir)))


class Invocation:
    """One run of a hook or a command, with the session that it acts for, if any.

    Make it inside `with state:`, or outside to ask without writing. `request` names other contracts
    than the usual ones. With `freezes`, a finished draft becomes the frozen task.
    """

    def __init__(
        self,
        state: LocalState,
        session: str | None = None,
        request: "Request | None" = None,
        freezes: bool = True,
    ) -> None:
        self.state = state
        self.name = session or ""
        self.cwd: str | None = None  # where a hook's call was made
        self.agent: str | None = None  # whose hook it is
        self.session = Session() if session is None else state.session(session)
        self._is_command = session is None
        state.act_for(session)
        self._request = request
        self._freezes = freezes
        self._scopes: dict[str, Scope | None] = {}
        self._on_new_branch: set[str] = set()  # the roots whose branch its own line has just made

    @property
    def compiler(self) -> "Compiler":
        from scopegate.guard.compile import Compiler

        return Compiler(self.state, self._request, self._freezes)

    @property
    def advisor(self) -> "Advisor":
        from scopegate.guard.advice import Advisor

        return Advisor(self.state, self.name, self.cwd)

    def find_scope(self, after_command: bool = False) -> Scope | None:
        """Take in what happened since the last call, and return this work tree's scope.

        Returns None if there is no contract.
        """
        tree, session = self.state.tree, self.session
        self.state.settle_edits(tree)
        self.state.drafts(tree).settle(tree, self.state.caller, call_is_over=after_command)
        self.state.record_on(tree)  # which frees the base of an earlier release's draft
        self._leave_other_sessions_draft()
        self._see_branch(tree, during_call=after_command)
        scope = self._scope(tree)
        if scope and scope.record.follows_session(self.name):
            session.set_record(scope.record.key)
        elif not (scope and scope.record.is_frozen):
            session.set_record(None)
        if scope and tree.root in self._on_new_branch:
            self.state.follow(tree, scope.record)
        return scope

    def _leave_other_sessions_draft(self) -> None:
        """Take the session out from under a draft that another session wrote.

        An earlier release put a session under any draft that it came across, and noted no drafter.
        If the draft lies uncommitted here, this session counts as its drafter.
        """
        record = self.state.record(self.session.record)
        if not (record and record.is_draft) or record.follows_session(self.name):
            return
        if lies_uncommitted(self.state.tree, record):
            record.adopt(self.name)
            self.state.drafts(self.state.tree).note_frozen(record.file or "", record)
        else:
            self.session.set_record(None)

    def _see_branch(self, tree: WorkTree, during_call: bool) -> None:
        if self.session.see_branch(tree.root, tree.branch, during_call):
            self._on_new_branch.add(tree.root)

    def after_command_in(self, tree: WorkTree, record: Record) -> Scope | None:
        """Return a work tree's scope after a command. A branch that it made joins the task."""
        self._see_branch(tree, during_call=True)
        is_new = tree.root in self._on_new_branch
        if is_new and not (record.is_frozen or self.state.branches_of(record)):
            self.state.point(tree, record)
            self._scopes.pop(tree.root, None)
        scope = self._scope(tree)
        if is_new and scope:
            self.state.follow(tree, scope.record)
        return scope

    def _scope(self, tree: WorkTree) -> Scope | None:
        """Return a work tree's scope, which is worked out only once.

        The task is the one that the branch points at or, if it has none, the session's own.
        """
        if tree.root not in self._scopes:
            state = self.state
            scope = None
            record = self._choose_record(tree)
            if record:
                callbacks = self._scope, self._compile_folders, self._recount_slips
                scope = Scope(state, tree, record, *callbacks)
            self._scopes[tree.root] = scope
        return self._scopes[tree.root]

    def _choose_record(self, tree: WorkTree) -> Record | None:
        """Return the record that applies in the work tree, with its contracts compiled."""
        state = self.state
        of_session = state.record(self.session.record)
        of_branch = state.record_for_command(tree) if self._is_command else state.record_on(tree)
        branch_has_task = of_branch and of_branch.is_frozen
        if of_session and of_session.is_frozen and not branch_has_task:
            record = self._compiled(tree, of_session)
            if not state.compiled(tree).task_landed:
                return record
        return self._compiled(tree, of_branch)

    def _compiled(self, tree: WorkTree, record: Record | None) -> Record | None:
        """Compile the record's contracts unless they are fresh. Return the record, or a new one."""
        state, compiled = self.state, self.state.compiled(tree)
        if record:
            state.take_deferred(record)
            totals = state.totals(record)
            if (
                self._request is None
                and compiled.is_fresh(state.edition(tree, record))
                and totals.log_size == state.log_size(record)
                and totals.commands.keys() >= set(compiled.digests)
            ):
                return record
        return self.compiler.compile(tree, record)

    def _compile_folders(self, tree: WorkTree, policy: "Contract", folders: list[str]) -> None:
        self.compiler.compile_folders(tree, policy, folders)

    def _recount_slips(self, scope: Scope) -> None:
        self.advisor.recount_slips(scope)

    def log(self, record: Record, kind: str, may_have_waited: bool = False, **fields: Any) -> None:
        """Add an entry to the record's log, and its working time to the totals.

        Fields that are None or False are left out. With `may_have_waited`, a long gap before the
        entry is marked as idle time.
        """
        now, totals = round(time.time(), 3), self.state.totals(record)
        gap = now - totals.last_at
        entry: dict[str, Any] = {"type": kind, "at": timestamp(now)}
        for name, value in fields.items():
            if value is not None and value is not False:
                entry[name] = value
        if entry.get("denied") and self.agent:
            entry["agent"] = self.agent
        if may_have_waited and gap > IDLE_SECONDS:
            entry["idle"] = True
        self.state.append(record, entry)
        if is_timed(entry):
            totals.add_time(worked(gap, entry), now)
