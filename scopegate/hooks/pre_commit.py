"""git's pre-commit hook: seal the log, and refuse a commit that would have to be undone.

It can't tell who commits, so a task that no person has vouched for refuses nothing here.
"""

import sys

from scopegate.core.case import Case
from scopegate.core.decide import before_committing, decide
from scopegate.core.errors import CheckError
from scopegate.core.finding import Finding
from scopegate.gate.check import open_case
from scopegate.gate.local import spare_persons_work
from scopegate.gate.request import Request, StoredState
from scopegate.git.commits import staged_files
from scopegate.git.repository import Repository
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.scope import Scope
from scopegate.guard.seal import seal_scope
from scopegate.render.text import render_text
from scopegate.state.local_state import LocalState
from scopegate.state.record import Record

_FOR_A_PERSON = (
    "A person can make this commit anyway, with `git commit --no-verify`. The pull request is"
    " still checked."
)


def pre_commit() -> int:
    repository = Repository()
    if repository.is_empty():
        return 0
    state, stored = state_of(repository), None
    if state.exists():
        with state:
            stored = StoredState(state, state.tree, _seal(state))
    request = Request(staged=True, stored=stored, with_content=False)
    try:
        with open_case(request) as (case, _):
            whole, vouched = decide(case), decide(_without_drafts(case))
    except CheckError as error:
        if error.code == "contract_missing":
            return 0
        raise
    blocks = before_committing(whole)
    codes = {finding.code for finding in blocks}
    binding = [finding for finding in before_committing(vouched) if finding.code in codes]
    if binding and _brings_any(repository, request, binding):
        report = spare_persons_work(whole._replace(approvals_needed=()), stored)
        print(render_text(report), end="", file=sys.stderr)
        if not (stored and state.ledger(state.tree).calling_session):
            print(f"\n{_FOR_A_PERSON}", file=sys.stderr)
        return 1
    if blocks:
        cause = "an earlier commit goes beyond" if binding else "this branch goes beyond"
        limit = "its contracts" if binding else "its draft task"
        print(
            f"scopegate: {cause} {limit} ({', '.join(sorted(codes))}),"
            " which would block a pull request. `scopegate check` says where.",
            file=sys.stderr,
        )
    return 0


def _brings_any(repository: Repository, request: Request, blocks: list[Finding]) -> bool:
    """Whether the commit causes one of these blocks, or adds to a file that one names.

    To refuse it for what earlier commits hold would mend nothing.
    """
    try:
        with open_case(request._replace(staged=False, head="HEAD")) as (case, _):
            earlier = {finding.reason for finding in before_committing(decide(case))}
    except CheckError:
        return True
    staged = staged_files(repository.git, "HEAD")
    return any(block.reason not in earlier or staged.intersection(block.files) for block in blocks)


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
        if scope and scope.record is record and (record.task or not _is_persons_commit(scope)):
            seal_scope(scope)
    return record


def _is_persons_commit(scope: Scope) -> bool:
    """Whether this is a commit on the base that no agent's command is making."""
    on_base = scope.tree.branch == scope.compiled.base_branch
    return on_base and not scope.state.ledger(scope.tree).calling_session


def _without_drafts(case: Case) -> Case:
    """Return the case without its unapproved tasks, or a feature that only such a task chose."""
    applied_contracts = [applied for applied in case.applied_contracts if applied.vouched]
    if not any(applied.is_task and not applied.is_standing for applied in applied_contracts):
        applied_contracts = [
            applied for applied in applied_contracts if "feature" not in applied.origins
        ]
    return case._replace(applied_contracts=tuple(applied_contracts))
