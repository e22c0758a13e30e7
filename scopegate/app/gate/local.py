"""What local state adds to a check: a frozen task, live logs, and whose work is whose."""

import os
from collections.abc import Iterator

from scopegate.app.gate.request import Stored
from scopegate.app.gate.view import View
from scopegate.contract.load import load_contract
from scopegate.core import layout, limits
from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.comments import Approval
from scopegate.core.contract import Contract, Layer
from scopegate.core.errors import CheckError
from scopegate.core.protected import protected_paths
from scopegate.core.report import Finding, Report
from scopegate.core.rules.logs import wants_log
from scopegate.core.text import plural
from scopegate.observe.logs import published_positions
from scopegate.store.checkout import WorkTree
from scopegate.store.files import read_if_there
from scopegate.store.record import Record
from scopegate.store.state import LocalState

STARTED = "scopegate start"
_A_PERSONS = (
    "This is a person's work, not yours to undo. Keep it out of your commits, or tell them."
)
_PARTLY_A_PERSONS = (
    "This counts a person's uncommitted work too. Leave that, and shrink only yours."
)


def shown_path(file: str) -> str:
    """Reports get committed, so they name no folder outside the repository."""
    return os.path.basename(file) if os.path.isabs(file) else file


def frozen_task(record: Record) -> Contract | None:
    if record.text is None or record.file is None:
        return None
    return load_contract(record.text.encode(), shown_path(record.file), "task")


def _pieces(view: View, tree: str, run: str) -> list[str]:
    paths = (layout.LOGS + name for name in view.names(tree, layout.LOGS))
    return [path for path in paths if layout.is_log_of(run, path)]


def unmerged_runs(record: Record, view: View) -> list[str]:
    """A run that is on the base belongs to a change that has merged."""
    return [run for run in record.runs if not _pieces(view, view.comparison.old, run)]


def sparing_persons_work(report: Report, stored: Stored | None, to_agent: bool = False) -> Report:
    """In a report that an agent reads, no advice has it undo what a person did."""
    if not (stored and (to_agent or stored.state.ledger(stored.tree).lent)):
        return report
    ledger = stored.state.look(stored.tree)
    sessions = {path for path, author in ledger.authors.items() if author["undo_to"]}
    persons, sessions = ledger.persons, sessions - ledger.persons
    has_a_share = not persons.isdisjoint(report.observed.paths_changed)

    def spared(finding: Finding) -> Finding:
        if CATALOGUE[finding.code].group == "Size" and has_a_share:
            return finding._replace(advice=_PARTLY_A_PERSONS)
        is_persons = finding.code.startswith("path_") and finding.subject not in sessions
        return finding._replace(advice=_A_PERSONS) if is_persons else finding

    return report._replace(findings=tuple(map(spared, report.findings)))


class Local:
    def __init__(self, state: LocalState, tree: WorkTree, record: Record, view: View) -> None:
        self.record, self._tree, self._view = record, tree, view
        self.task = frozen_task(record)
        self._runs = {run: state.log(record, run) for run in unmerged_runs(record, view)}
        self.logs = {f"{layout.LOGS}{run}.jsonl": data for run, data in self._runs.items()}

    @property
    def layer(self) -> Layer | None:
        started, grants = self.record.started, max(self.record.time_grants, 1)
        return self.task and Layer(
            self.task, started, STARTED if started else None, time_grants=grants
        )

    def added_to(self, case: Case) -> Case:
        approvals = (Approval(digest, STARTED) for digest in self.record.approved)
        return case._replace(
            selection=(*case.selection, *self._findings()),
            approvals=(*case.approvals, *(a for a in approvals if _is_needed(a, case))),
            notes=(*case.notes, *self._notes(case)),
        )

    def paperwork(self) -> list[str]:
        """A started file that the change adds is the task's contract, wherever it lies."""
        file, view = self.record.file, self._view
        if not file or os.path.isabs(file) or protected_paths().match(file):
            return []
        return [] if view.entry(view.comparison.old, file) else [file]

    def _findings(self) -> Iterator[Finding]:
        if self.task and self.is_modified():
            yield Finding(
                code="contract_modified",
                subject=self.task.id,
                severity="block",
                message="Its file has been edited or removed since it was frozen.",
                source=self.task.source("id"),
            )

    def is_modified(self) -> bool:
        task, view = self.task, self._view
        assert task
        # A sparse checkout keeps it off the disk, and a `close` that was cut short has moved it.
        places = (self.record.file or "", *layout.closed_contracts(task.id))
        on_disk = (read_if_there(os.path.join(self._tree.root, path)) for path in places)
        data = next((data for data in on_disk if data is not None), None)
        data = view.read(view.comparison.new, task.path) if data is None else data
        if data is None:
            may_lack_it = self.record.travelled or task.path.startswith(layout.APPROVED)
            return not may_lack_it or view.entry(view.head, task.path) is not None
        try:
            return load_contract(data, task.path, "task").digest != task.digest
        except CheckError:
            return True

    def unsealed(self, case: Case) -> int:
        view, count = self._view, 0
        for run, live in self._runs.items() if wants_log(case.contracts) else ():
            missing = published_positions(live, f"{run}.jsonl", run)
            for path in _pieces(view, view.comparison.new, run):
                piece = view.read(view.comparison.new, path, limits.LOG_BYTES) or b""
                missing -= published_positions(piece, path, run)
            count += len(missing)
        return count

    def _notes(self, case: Case) -> Iterator[str]:
        if (self.task or self.record.worked) and (count := self.unsealed(case)):
            yield (
                f"This verdict rests on {plural(count, 'unsealed record')}, which a pull request"
                " lacks until you run `scopegate seal` and commit."
            )


def _is_needed(approval: Approval, case: Case) -> bool:
    return any(
        not layer.vouched and layer.contract.digest == approval.digest for layer in case.layers
    )
