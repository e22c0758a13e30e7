"""A check whose verdict is recorded, with evidence if it is blocked."""

import time
from collections.abc import Container

from scopegate.app.gate.check import opened
from scopegate.app.gate.local import sparing_persons_work
from scopegate.app.gate.request import Request, Stored
from scopegate.app.gate.view import View
from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.decide import decide
from scopegate.core.protected import protected_paths
from scopegate.core.report import Report
from scopegate.core.rules.acceptance import outcomes
from scopegate.core.rules.paths import judge_paths
from scopegate.observe.diff import patch
from scopegate.store.checkout import WorkTree
from scopegate.store.evidence import save_evidence
from scopegate.store.live_log import timestamp
from scopegate.store.record import Record
from scopegate.store.state import LocalState

_IDS = ("context_id", "source_commit", "acceptance_ids", "goal", "owner", "rollback_plan", "digest")


def checkpoint(state: LocalState, stage: str) -> Report:
    """Callers hold the lock."""
    stored = Stored(state, state.tree, state.record_for_command(state.tree))
    with opened(Request(state.tree.root, stored=stored)) as (case, observed):
        assert observed.view
        record = stored.record or state.new_record_on(state.tree)
        report = record_verdict(state, state.tree, record, stage, case, observed.view)
        return sparing_persons_work(report, stored)


def record_verdict(
    state: LocalState, tree: WorkTree, record: Record, stage: str, case: Case, view: View
) -> Report:
    report = decide(case)
    if state.is_writable:
        keep_evidence(state, record, stage, case, view, report)
    else:
        state.defer(record, ".checkpoint")
    record.reach("READY_VERIFY" if report.state == "allowed" else "BLOCKED_BUDGET")
    ledger = state.ledger(tree)
    note_slips(state, tree, record, case, view, ledger.persons - ledger.authors.keys())
    return report


def note_slips(
    state: LocalState,
    tree: WorkTree,
    record: Record,
    case: Case,
    view: View,
    persons: Container[str],
) -> None:
    """The diff knows better than the hooks which slips stand, and which were undone."""
    found = judge_paths(case.contracts, case.changes, protected_paths(*case.protected_files))
    slipped = {
        f.subject for f in found if f.code == "path_out_of_scope" and f.subject not in persons
    }
    here = [list(change.paths) for change in case.changes if slipped & set(change.paths)]
    gone = [slip for slip in record.slips if slipped.isdisjoint(slip)]
    elsewhere = _changed_elsewhere(state, tree, record, view) if gone else set()
    record.slips = [slip for slip in gone if elsewhere.intersection(slip)] + here


def _changed_elsewhere(state: LocalState, tree: WorkTree, record: Record, view: View) -> set[str]:
    """On the task's other branches and in their work trees, which share its budgets."""
    branches, paths = set(state.branches_of(record)) - {tree.branch}, set[str]()
    names = ("diff", "-z", "--name-only", "--no-renames")
    for branch in branches:
        since = f"{view.comparison.base}...refs/heads/{branch}"
        paths.update(tree.git.attempt(*names, since, "--")[1].split("\0"))
    for other in tree.others():
        if other.branch in branches:
            paths.update(state.look(other).uncommitted)
    return paths


def own_task(case: Case) -> Contract | None:
    """The task that this change is for, as against a standing one that also applies."""
    tasks = [layer for layer in case.layers if layer.contract.kind == "task"]
    first = min(tasks, key=lambda layer: (layer.standing, layer.named_by_caller), default=None)
    return first.contract if first else None


def keep_evidence(
    state: LocalState, record: Record, stage: str, case: Case, view: View, report: Report
) -> None:
    if report.state == "allowed":
        return
    task = own_task(case)
    name = task.id if task else None
    now = {"at": timestamp(time.time()), "stage": stage}
    criteria = tuple(line for contract in case.contracts for line in contract.acceptance_criteria)
    seen = {
        "task": name,
        **{key: getattr(task, key, None) for key in _IDS},
        **now,
        "first_excess": now,
        "base": view.comparison.base,
        "head": view.head,
        "reasons": report.reasons,
        "warnings": report.warnings,
        "counts": {
            usage.name: {"used": usage.used, "limit": usage.limit} for usage in report.usages
        },
        "paths_changed": report.observed.paths_changed,
        "commands": report.observed.commands,
        "acceptance": outcomes(criteria, case.runs),
    }
    changed = patch(view.sandbox, view.comparison.old, view.comparison.new)
    save_evidence(state, record, name, seen, changed)
