"""A check whose verdict is recorded, with evidence if it is blocked."""

import time
from typing import Any

from scopegate.app.gate.check import opened
from scopegate.app.gate.observing import Observed
from scopegate.app.gate.request import Request
from scopegate.core import lifecycle
from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.decide import decide
from scopegate.core.report import Report
from scopegate.core.rules.acceptance import outcomes
from scopegate.observe.diff import patch
from scopegate.store.branch import BranchStore
from scopegate.store.counter import Counter
from scopegate.store.evidence import save_evidence, saved_evidence
from scopegate.store.live_log import timestamp
from scopegate.store.task_state import load_state, save_state


def checkpoint(store: BranchStore, stage: str) -> Report:
    with opened(Request(store.root)) as (case, observed), Counter(store) as totals:
        report = decide(case)
        state = load_state(store)
        keep_evidence(store, stage, case, observed, report)
        if state.text is not None:
            verdict = (
                lifecycle.READY_VERIFY if report.state == "allowed" else lifecycle.BLOCKED_BUDGET
            )
            save_state(store, state._replace(state=verdict))
        # The diff knows better than the hooks which slips stand, and which were undone.
        totals["slips"] = [f.subject for f in report.findings if f.code == "path_out_of_scope"]
        return report


def own_task(case: Case) -> Contract | None:
    """The task that this change is for, as against a standing one that also applies."""
    tasks = [layer for layer in case.layers if layer.contract.kind == "task"]
    first = min(tasks, key=lambda layer: (layer.standing, layer.named_by_caller), default=None)
    return first.contract if first else None


def keep_evidence(
    store: BranchStore, stage: str, case: Case, observed: Observed, report: Report
) -> None:
    view, task = observed.view, own_task(case)
    if report.state == "allowed" or view is None:
        return
    name = task.id if task else None
    now = {"at": timestamp(time.time()), "stage": stage}
    earlier = saved_evidence(store, name, most=1)
    ids = (
        "context_id",
        "source_commit",
        "acceptance_ids",
        "goal",
        "owner",
        "rollback_plan",
        "digest",
    )
    criteria = tuple(line for contract in case.contracts for line in contract.acceptance_criteria)
    record: dict[str, Any] = {
        "version": 1,
        "task": name,
        **{key: getattr(task, key, None) for key in ids},
        **now,
        "first_excess": earlier[0]["first_excess"] if earlier else now,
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
    save_evidence(
        store, name, record, patch(view.sandbox, view.comparison.old, view.comparison.new)
    )
