"""A check whose verdict is recorded, with evidence if it is blocked."""

import time
from collections.abc import Container

from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.decide import decide
from scopegate.core.layout import protected_paths
from scopegate.core.report import Report
from scopegate.core.rules.acceptance import outcomes
from scopegate.core.rules.paths import judge_paths
from scopegate.gate.check import opened
from scopegate.gate.local import sparing_persons_work
from scopegate.gate.request import Request, Stored
from scopegate.gate.trees import Trees
from scopegate.git.diff import patch
from scopegate.git.work_tree import WorkTree
from scopegate.state.evidence import save_evidence
from scopegate.state.live_log import timestamp
from scopegate.state.local_state import LocalState
from scopegate.state.record import Record

_IDS = ("context_id", "source_commit", "acceptance_ids", "goal", "owner", "rollback_plan", "digest")


def make_checkpoint(state: LocalState, stage: str) -> Report:
    """Callers hold the lock."""
    stored = Stored(state, state.tree, state.record_for_command(state.tree))
    with opened(Request(state.tree.root, stored=stored)) as (case, trees):
        record = stored.record or state.new_record_on(state.tree)
        report = record_verdict(state, state.tree, record, stage, case, trees)
        return sparing_persons_work(report, stored)


def record_verdict(
    state: LocalState, tree: WorkTree, record: Record, stage: str, case: Case, trees: Trees
) -> Report:
    report = decide(case)
    if state.is_writable:
        keep_evidence(state, record, stage, case, trees, report)
    else:
        state.defer(record, ".checkpoint")
    record.reach("READY_VERIFY" if report.state == "allowed" else "BLOCKED_BUDGET")
    ledger = state.ledger(tree)
    note_slips(state, tree, record, case, trees, ledger.persons - ledger.authors.keys())
    return report


def note_slips(
    state: LocalState,
    tree: WorkTree,
    record: Record,
    case: Case,
    trees: Trees,
    persons: Container[str],
) -> None:
    """The diff knows better than the hooks which slips stand, and which were undone."""
    found = judge_paths(case.contracts, case.changes, protected_paths(*case.protected_files))
    slipped = {
        f.subject for f in found if f.code == "path_out_of_scope" and f.subject not in persons
    }
    here = [list(change.paths) for change in case.changes if slipped & set(change.paths)]
    gone = [slip for slip in record.slips if slipped.isdisjoint(slip)]
    elsewhere = _changed_elsewhere(state, tree, record, trees) if gone else set()
    record.slips = [slip for slip in gone if elsewhere.intersection(slip)] + here


def _changed_elsewhere(state: LocalState, tree: WorkTree, record: Record, trees: Trees) -> set[str]:
    """On the task's other branches and in their work trees, which share its budgets."""
    branches, paths = set(state.branches_of(record)) - {tree.branch}, set[str]()
    names = ("diff", "-z", "--name-only", "--no-renames")
    for branch in branches:
        since = f"{trees.comparison.base}...refs/heads/{branch}"
        paths.update(tree.git.attempt(*names, since, "--")[1].split("\0"))
    for other in tree.others():
        if other.branch in branches:
            paths.update(state.look(other).uncommitted)
    return paths


def own_task(case: Case) -> Contract | None:
    """The task that this change is for, as against a standing one that also applies."""
    tasks = [layer for layer in case.layers if layer.contract.kind == "task"]
    first = min(tasks, key=lambda layer: (layer.is_standing, layer.is_callers), default=None)
    return first.contract if first else None


def keep_evidence(
    state: LocalState, record: Record, stage: str, case: Case, trees: Trees, report: Report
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
        "base": trees.comparison.base,
        "head": trees.head,
        "reasons": report.reasons,
        "warnings": report.warnings,
        "counts": {
            usage.name: {"used": usage.used, "limit": usage.limit} for usage in report.usages
        },
        "paths_changed": report.observed.paths_changed,
        "commands": report.observed.commands,
        "acceptance": outcomes(criteria, case.runs),
    }
    changed = patch(trees.scratch, trees.comparison.old, trees.comparison.new)
    save_evidence(state, record, name, seen, changed)
