"""`status`: where the branch's task stands. It writes nothing."""

from typing import NamedTuple

from scopegate.app.gate.check import opened
from scopegate.app.gate.local import Local
from scopegate.app.gate.request import Request, Stored
from scopegate.app.task.checkpoint import own_task
from scopegate.core import layout
from scopegate.core.decide import decide
from scopegate.core.report import Report
from scopegate.store.record import Record, Stage
from scopegate.store.state import LocalState


class Status(NamedTuple):
    task: str | None
    state: Stage | None
    pinned: bool  # by a hook, and no person has started it
    report: Report
    unsealed: int
    last_hook: tuple[str, float] | None  # the agent, and when


def status(state: LocalState) -> Status:
    tree = state.tree
    record = state.record_for_command(tree) or Record("")
    with opened(Request(tree.root, stored=Stored(state, tree, record))) as (case, observed):
        assert observed.view
        unsealed = Local(state, tree, record, observed.view).unsealed(case)
        report, task = decide(case), own_task(case)
    name, stands = record.task, record.state
    if not record.is_frozen and task and (task.id != name or task.path.startswith(layout.TASKS)):
        name, stands = task.id, "CLOSED" if task.path.startswith(layout.CLOSED) else "PLANNED"
    pinned = record.is_frozen and not record.started
    return Status(name, stands, pinned, report, unsealed, state.totals(record).last_hook)
