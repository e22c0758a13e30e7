"""Compile a branch's contracts for the hooks, pin its task, and total its log.

Callers hold the branch's lock.
"""

import json
import os
import time
from typing import Any

from scopegate import __version__
from scopegate.app.gate.check import opened
from scopegate.app.gate.local import frozen_task, unmerged_runs
from scopegate.app.gate.observing import Observed
from scopegate.app.gate.request import Request
from scopegate.app.guard.following import settle
from scopegate.app.guard.machine import scrub, temporary_directory
from scopegate.app.guard.session import COMPILED
from scopegate.core import layout, lifecycle
from scopegate.core.case import Case
from scopegate.core.contract import Contract, in_order
from scopegate.core.errors import CheckError
from scopegate.core.rules import tasks
from scopegate.core.rules.commands import is_counted
from scopegate.core.rules.logs import keys_that_need_a_log
from scopegate.observe.log_records import parse_records
from scopegate.observe.repository import Repository
from scopegate.store import live_log
from scopegate.store.branch import BranchStore
from scopegate.store.checkout import common_dir
from scopegate.store.compiled import pack
from scopegate.store.files import stamp, write_whole
from scopegate.store.task_state import TaskState, load_state, save_state


def contracts_for(store: BranchStore, pin: bool = False) -> tuple[Case, Observed] | None:
    """None if there is no contract at all."""
    try:
        with opened(Request(store.root, contracts_only=True)) as (case, observed):
            if pin:
                _advance(store, case, observed)
            return case, observed
    except CheckError as error:
        if error.code == "contract_missing" or Repository(store.root).is_empty():
            return None
        raise


def bind(store: BranchStore, totals: dict[str, Any]) -> dict[str, Any]:
    """Write the compiled file, bring `totals` into line with it, and return it."""
    before = load_state(store)
    found = contracts_for(store, pin=True)
    state = load_state(store)
    if found and state != before:
        found = contracts_for(store)
    case, request = (found[0], found[1].request) if found else (Case(()), Request())
    log = store.log_path(state.runs[-1]) if found and state.runs else None
    compiled = {
        "release": __version__,
        "edition": os.urandom(8).hex(),
        "watched": {path: stamp(path) for path in _watched(store, state, request, case)},
        "layers": [pack(layer) for layer in in_order(case.layers)],
        "problems": [finding.reason for finding in case.selection],
        "protected": case.protected_files,
        "frozen": state.text and [state.task, state.file],
        "base": request.base,
        "base_branch": request.base_branch,
        "log": log,
    }
    write_whole(store.path(COMPILED), json.dumps(compiled).encode(), durable=False)
    totals["edition"] = compiled["edition"]
    if log:
        totals.update(_totals(case, log))
    return compiled


def _advance(store: BranchStore, case: Case, observed: Observed) -> None:
    """Pin the task that the gate would find, and make sure that a run is open for it."""
    before = load_state(store)
    state = settle(store, before)
    view = observed.view
    assert view
    own = [task for task in case.tasks if task.path.startswith(layout.TASKS)]
    # A replanned draft is waiting for a person's edits, and an incomplete one for anybody's.
    unfinished = state.state == lifecycle.NEEDS_REPLAN or any(
        finding.code == "contract_incomplete" and finding.severity == "block"
        for finding in tasks.judge(case)
    )
    if state.text is None and len(own) == 1 and not unfinished:
        [task] = own
        state = state._replace(
            task=task.id, state=lifecycle.RUNNING, file=task.path, text=task.text, starts=0
        )
    state = state._replace(runs=unmerged_runs(state, view))
    frozen = frozen_task(state)
    is_open = state.runs and os.path.exists(store.log_path(state.runs[-1]))
    if not is_open or (frozen and frozen.id != state.run_task):
        state = with_new_run(store, state, frozen, case)
    if state != before:
        save_state(store, state)


def with_new_run(
    store: BranchStore, state: TaskState, task: Contract | None, case: Case
) -> TaskState:
    """Earlier runs go on counting if the task replans theirs, or if the policy needs them."""
    if state.run_task is None:
        keep = case.policy is not None and bool(keys_that_need_a_log(case.policy))
    else:
        keep = task is None or state.run_task in (task.id, *case.superseded.get(task.id, ()))
    run = time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(3).hex()
    start = {"type": "start", "version": 1, "at": live_log.timestamp(time.time()), "run": run}
    if task:
        named = {
            "task": task.id,
            "context_id": task.context_id,
            "source_commit": task.source_commit,
        }
        start |= {name: value for name, value in named.items() if value}
    start |= {"root": scrub(store.root), "tmp": scrub(temporary_directory())}
    write_whole(store.log_path(run), json.dumps(start, separators=(",", ":")).encode() + b"\n")
    return state._replace(runs=(*state.runs[: None if keep else 0], run), run_task=task and task.id)


def _watched(store: BranchStore, state: TaskState, request: Request, case: Case) -> list[str]:
    """Files whose change can mean other contracts."""
    refs = common_dir(store.git_dir)
    bases = [request.base] if request.base else ["refs/heads", "refs/remotes/origin"]
    watched = [os.path.join(refs, name) for name in ("packed-refs", *bases)]
    drafts = [] if state.text else [layout.TASKS, *(task.path for task in case.tasks)]
    return watched + [os.path.join(store.root, path) for path in (layout.ROOT_CONTRACT, *drafts)]


def _totals(case: Case, log: str) -> dict[str, Any]:
    records = live_log.mend(log)
    last = records.rstrip().rpartition(b"\n")[2]
    ran = [command.line for run in case.runs for command in run.commands if not command.denied]
    return {
        "log_size": len(records),
        "last_at": max((record["at"] for record in parse_records(last, log)), default=0),
        "seconds": 60 * sum(run.minutes or 0 for run in case.runs),
        "commands": {c.digest: sum(is_counted(c, line) for line in ran) for c in case.contracts},
    }
