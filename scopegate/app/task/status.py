"""`status`: where the branch's task stands."""

from typing import NamedTuple

from scopegate.app.gate.check import opened
from scopegate.app.gate.local import Local
from scopegate.app.gate.request import Request
from scopegate.app.task.checkpoint import own_task
from scopegate.core import layout, lifecycle
from scopegate.core.decide import decide
from scopegate.core.report import Report
from scopegate.store.branch import BranchStore
from scopegate.store.counter import Counter
from scopegate.store.task_state import load_state


class Status(NamedTuple):
    task: str | None
    state: str | None
    pinned: bool  # by a hook, and no person has started it
    report: Report
    unsealed: int
    last_hook: tuple[str, float] | None  # the agent, and when


def status(store: BranchStore) -> Status:
    state = load_state(store)
    with opened(Request(store.root)) as (case, observed):
        assert observed.view
        unsealed = Local(store, state, observed.view).unsealed()
        report, task = decide(case), own_task(case)
    name, stands = state.task, state.state
    if state.text is None and task and (task.id != name or task.path.startswith(layout.TASKS)):
        name = task.id
        stands = lifecycle.CLOSED if task.path.startswith(layout.CLOSED) else lifecycle.PLANNED
    hook = None
    if store.exists():
        with Counter(store) as totals:
            hook = totals.get("hook")
    return Status(
        name, stands, bool(state.text) and not state.starts, report, unsealed, hook and tuple(hook)
    )
