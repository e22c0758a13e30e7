"""Gather everything that the verdict rests on into a `Case`."""

import os
from collections.abc import Iterator

from scopegate.app.gate.bookkeeping import cleared_away, read_paperwork, without_paperwork
from scopegate.app.gate.library import Library
from scopegate.app.gate.observing import Observed
from scopegate.app.gate.request import Request
from scopegate.app.gate.selection import Selection
from scopegate.app.gate.view import View
from scopegate.core import layout, limits
from scopegate.core.audience import is_unlisted, mark_in_commit, mark_in_names
from scopegate.core.case import Case, Premise
from scopegate.core.change import REGULAR
from scopegate.core.command_line import Place
from scopegate.core.comments import CALLER, Approval, read_approvals
from scopegate.core.errors import failure
from scopegate.core.rules.acceptance import change_digest
from scopegate.core.run import Run
from scopegate.observe.files import read_file
from scopegate.observe.history import moved_since, own_commits


def gather(observed: Observed) -> Case:
    request, view, stored = observed
    assert view
    library, local = Library(view), None
    if stored and stored.record:
        from scopegate.app.gate.local import Local

        local = Local(stored.state, stored.tree, stored.record, view)
    selection = Selection(library)
    selection.add_requested(request, request.branch)
    work = read_paperwork(library)
    runs = _runs(request, view, work.logs, local.logs if local else {})
    logged = [start.task for run in runs for start in run.starts if start.task]
    selection.add_own(work.brought, logged, local.layer if local else None)
    case = _selected(request, selection, view)._replace(runs=tuple(runs))
    case = case._replace(notes=tuple(view.comparison.notes))
    if local:
        case = local.added_to(case)
        work.paths.update(local.paperwork())
    policy = selection.policy
    # A session that only looked doesn't make a person's branch an agent's.
    has_log = work.logs or request.logs or (local and local.record.worked)
    brings_nothing = not (case.tasks or case.selection or has_log)
    if brings_nothing and not request.contracts_only:
        case = _with_audience(case, request, view)
    if case.outside_audience:
        case = case._replace(gate_workflows=_gate_workflows(request, view))
    elif policy and policy.feature_list:
        from scopegate.app.gate.feature_facts import feature_facts

        statuses, layers = feature_facts(view, policy, selection)
        case = case._replace(features=statuses, layers=(*case.layers, *layers))
    in_force = {*logged, *(task.id for task in case.tasks)}
    paperwork = work.paths | selection.paperwork | cleared_away(library, in_force)
    case = case._replace(changes=without_paperwork(view, paperwork))
    if case.outside_audience or request.contracts_only:
        return case
    if case.runs and any(contract.acceptance_criteria for contract in case.contracts):
        case = case._replace(change_digests=_change_digests(observed, case))
    pinned = {contract.source_commit for contract in case.contracts if contract.source_commit}
    premises = {commit: _premise(view, commit) for commit in pinned}
    return with_dependencies(case._replace(premises=premises), view)


def gather_supplied(request: Request, view: View | None) -> Case:
    from scopegate.observe.supplied import read_observation

    selection = Selection(Library(view) if view else None)
    selection.add_requested(request, request.branch)
    selection.add_own([], [], None)
    case = _selected(request, selection, view)
    path = request.observation or ""
    data = read_file(path, limits.LOG_BYTES, "observation_invalid")
    supplied, changes, runs = read_observation(data, path, _place(request, view))
    if not (case.tasks or case.selection or runs):
        case = _with_audience(case, request, None)
    case = case._replace(
        supplied=supplied,
        changes=tuple(changes),
        runs=tuple(runs),
        # With no content to read, any workflow may be the gate's.
        gate_workflows=(layout.WORKFLOWS.rstrip("/"),),
    )
    return with_dependencies(case, None)


def _change_digests(observed: Observed, case: Case) -> frozenset[str]:
    """In a work tree, also without the untracked files that may never be committed."""
    request, view, stored = observed
    digests = {change_digest(case.changes)}
    if view and request.head is None and not request.staged:
        from scopegate.store.checkout import WorkTree
        from scopegate.store.state import LocalState

        repository = view.sandbox.repository
        tree = stored.tree if stored else WorkTree(repository.work_tree(), repository.git_dir)
        ledger = (stored.state if stored else LocalState(tree)).look(tree)
        digests.add(change_digest(case.changes, without=ledger.beside_the_change))
    return frozenset(digests)


def _with_audience(case: Case, request: Request, view: View | None) -> Case:
    policy = case.policy
    if policy is None or not is_unlisted(policy, request.author, request.branch):
        return case
    if policy.applies_to_agents:
        mark = mark_in_names(request.author, request.branch)
        if view and not mark:
            commits = own_commits(view.sandbox, view.comparison.base, view.head)
            mark = next(filter(None, map(mark_in_commit, commits)), None)
        if mark:
            note = f"This change is judged in full, as an agent's: {mark}."
            return case._replace(notes=(*case.notes, note))
    return case._replace(outside_audience=True)


def _selected(request: Request, selection: Selection, view: View | None) -> Case:
    policy = selection.policy
    if not (selection.layers or selection.findings):
        cause = "No policy or task applies."
        fix = "Run `scopegate init` and commit on the base branch, or pass `--contract FILE`."
        if view and view.policy_paths(view.comparison.new):
            cause = "The policy is not on the base branch yet, and rules come only from there."
            fix = f"Merge and push it first, or try it out with `--policy {layout.POLICIES[0]}`."
        raise failure("contract_missing", cause, fix)
    approvals, ignored = read_approvals(request.comments, policy, request.author)
    feature_list = [policy.feature_list] if policy and policy.feature_list else []
    return Case(
        layers=tuple(selection.layers),
        context=request.context,
        selection=tuple(selection.findings),
        superseded=selection.superseded,
        chains=selection.chains(),
        protected_files=(*selection.protected, *feature_list),
        approvals=(*approvals, *(Approval(digest, CALLER) for digest in request.approved)),
        ignored_approvals=tuple(ignored),
    )


def _place(request: Request, view: View | None) -> Place:
    root = view.sandbox.repository.root if view else None
    return Place(root, branch=request.branch, base=request.base_branch)


def _runs(request: Request, view: View, committed: list[str], live: dict[str, bytes]) -> list[Run]:
    if not (committed or request.logs or live):
        return []
    from scopegate.observe.logs import read_runs

    def logs() -> Iterator[tuple[str, bytes]]:
        yield from live.items()
        for path in committed:
            yield path, view.read(view.comparison.new, path, limits.LOG_BYTES) or b""
        for path in {os.path.realpath(typed): typed for typed in request.logs}.values():
            yield path, read_file(path, limits.LOG_BYTES, "command_log_invalid")

    return read_runs(logs(), _place(request, view), request.logs)


def _premise(view: View, commit: str) -> Premise:
    merge_base = view.comparison.merge_base
    moved = moved_since(view.sandbox, commit, merge_base)
    return Premise(merge_base, moved is not None, moved or ())


def with_dependencies(case: Case, view: View | None) -> Case:
    if not any(t.name == "new_dependency" for c in case.contracts for t in c.approvals_required):
        return case
    from scopegate.observe.manifests import new_dependencies

    def read(object_id: str, path: str) -> bytes:
        assert view, "a supplied change has no regular file to read"
        return view.sandbox.objects.read(object_id, path, limits.LOG_BYTES)

    return case._replace(new_dependencies=new_dependencies(case.changes, read))


def _gate_workflows(request: Request, view: View) -> tuple[str, ...]:
    """The running workflow, and each changed one that runs the gate or could pose as it."""
    found = [request.own_workflow] if request.own_workflow else []
    for change in view.comparison.changes:
        if any(path.startswith(layout.WORKFLOWS) for path in change.paths):
            sides = ((change.old_mode, change.old_id), (change.new_mode, change.new_id))
            read = view.sandbox.objects.read
            texts = [
                read(id_, change.path, limits.LOG_BYTES) for mode, id_ in sides if mode in REGULAR
            ]
            if "scopegate" in change.path or any(b"scopegate" in text.lower() for text in texts):
                found += change.paths
    return tuple(found)
