"""git's pre-commit hook: seal the log, and refuse a commit that would have to be undone.

It can't tell who commits, so a task that no person has vouched for refuses nothing here.
"""

import sys

from scopegate.core.case import Case
from scopegate.core.decide import before_committing, decide
from scopegate.core.errors import CheckError
from scopegate.gate.check import open_case
from scopegate.gate.local import spare_persons_work
from scopegate.gate.request import Request, StoredState
from scopegate.git.repository import Repository
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.seal import seal_scope
from scopegate.render.text import render_text
from scopegate.state.local_state import LocalState
from scopegate.state.record import Record


def pre_commit() -> int:
    repository = Repository()
    if repository.is_empty():
        return 0
    state, stored = state_of(repository), None
    if state.exists():
        with state:
            stored = StoredState(state, state.tree, _seal(state))
    try:
        with open_case(Request(staged=True, stored=stored, with_content=False)) as (case, _):
            whole, vouched = decide(case), decide(_without_drafts(case))
    except CheckError as error:
        if error.code == "contract_missing":
            return 0
        raise
    blocks = {finding.code for finding in before_committing(whole)}
    if any(finding.code in blocks for finding in before_committing(vouched)):
        print(render_text(spare_persons_work(whole, stored)), end="", file=sys.stderr)
        return 1
    if blocks:
        print(
            f"scopegate: this branch goes beyond its draft task ({', '.join(sorted(blocks))}),"
            " which would block a pull request. `scopegate check` says where.",
            file=sys.stderr,
        )
    return 0


def _seal(state: LocalState) -> Record | None:
    """Stage the task and the log that belong in this commit. Returns the record that judges it."""
    tree = state.tree
    state.settle_edits(tree)
    draft = state.record_at(tree)
    # A commit that takes a draft makes it the branch's. Any other has no part in it.
    if draft and draft is not state.record_on(tree) and tree.has_staged(draft.file or ""):
        Invocation(state, freezes=False).find_scope()
        state.follow(tree, draft)
    record = state.record_on(tree)
    # A log makes a change an agent's, and one that only looked has had no part in it.
    if record and (record.task or record.worked):
        scope = Invocation(state, freezes=False).find_scope()
        if scope and scope.record is record:
            seal_scope(scope)
    return record


def _without_drafts(case: Case) -> Case:
    """Less each task that waits for an approval, and the feature that only such a task chose."""
    applied_contracts = [applied for applied in case.applied_contracts if applied.vouched]
    if not any(applied.is_task and not applied.is_standing for applied in applied_contracts):
        applied_contracts = [
            applied for applied in applied_contracts if "feature" not in applied.origins
        ]
    return case._replace(applied_contracts=tuple(applied_contracts))
