"""What a branch's local state adds to a check: a frozen task, live logs, and a base."""

import os
from collections.abc import Iterator

from scopegate.app.gate.view import View
from scopegate.contract.load import load_contract
from scopegate.core import layout, limits
from scopegate.core.case import Case
from scopegate.core.comments import Approval
from scopegate.core.contract import Contract, Layer
from scopegate.core.errors import CheckError
from scopegate.core.protected import protected_paths
from scopegate.core.report import Finding
from scopegate.core.rules.logs import keys_that_need_a_log
from scopegate.core.text import plural
from scopegate.store.branch import BranchStore
from scopegate.store.files import read_if_there
from scopegate.store.live_log import whole_records
from scopegate.store.task_state import TaskState

STARTED = "scopegate start"


def shown_path(file: str) -> str:
    """Reports get committed, so they name no folder outside the repository."""
    return os.path.basename(file) if os.path.isabs(file) else file


def frozen_task(state: TaskState) -> Contract | None:
    if state.text is None or state.file is None:
        return None
    return load_contract(state.text.encode(), shown_path(state.file), "task")


def unmerged_runs(state: TaskState, view: View) -> tuple[str, ...]:
    """A run that is on the base belongs to a change that has merged."""
    merged = view.names(view.comparison.old, layout.LOGS) if state.runs else []
    return tuple(run for run in state.runs if f"{run}.jsonl" not in merged)


class Local:
    def __init__(self, store: BranchStore, state: TaskState, view: View) -> None:
        self.store, self.state, self._view = store, state, view
        self.task = frozen_task(state)
        self.logs = {
            f"{layout.LOGS}{run}.jsonl": whole_records(store.log_path(run))
            for run in unmerged_runs(state, view)
        }

    @property
    def layer(self) -> Layer | None:
        starts = self.state.starts
        if self.task is None:
            return None
        return Layer(self.task, starts > 0, STARTED if starts else None, time_grants=max(starts, 1))

    def added_to(self, case: Case) -> Case:
        approvals = (Approval(digest, STARTED) for digest in self.state.approved)
        return case._replace(
            selection=(*case.selection, *self._findings()),
            approvals=(*case.approvals, *(a for a in approvals if _is_needed(a, case))),
            notes=(*case.notes, *self._notes(case)),
        )

    def paperwork(self) -> list[str]:
        """A started file that the change adds is the task's contract, wherever it lies."""
        file, view = self.state.file, self._view
        if not file or os.path.isabs(file) or protected_paths().match(file):
            return []
        return [] if view.entry(view.comparison.old, file) else [file]

    def _findings(self) -> Iterator[Finding]:
        if self.task and is_modified(self.store, self.state, self.task):
            message = "Its file has been edited or removed since it was frozen."
            yield Finding(
                "contract_modified", self.task.id, "block", message, self.task.source("id")
            )

    def unsealed(self) -> int:
        view, count = self._view, 0
        for path, live in self.logs.items():
            sealed = view.read(view.comparison.new, path, limits.LOG_BYTES) or b""
            count += max(live.count(b"\n") - sealed.count(b"\n"), 0)
        return count

    def _notes(self, case: Case) -> Iterator[str]:
        # A run that has only been opened holds nothing to lose, unless a rule needs a log.
        matters = any(run.commands or run.hosts for run in case.runs) or any(
            keys_that_need_a_log(c) or c.time_budget_minutes is not None for c in case.contracts
        )
        if matters and (count := self.unsealed()):
            yield (
                f"This verdict rests on {plural(count, 'unsealed record')}, which a pull request"
                " lacks until you run `scopegate seal` and commit."
            )


def _is_needed(approval: Approval, case: Case) -> bool:
    return any(
        not layer.vouched and layer.contract.digest == approval.digest for layer in case.layers
    )


def is_modified(store: BranchStore, state: TaskState, task: Contract) -> bool:
    data = read_if_there(os.path.join(store.root, state.file or ""))
    if data is None:
        # An older branch may lack a task that was approved on the base.
        return not task.path.startswith(layout.APPROVED)
    try:
        return load_contract(data, task.path, "task").digest != task.digest
    except CheckError:
        return True
