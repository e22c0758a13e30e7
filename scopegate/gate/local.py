"""What local state adds to a check: a frozen task, live logs, and whose work is whose."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scopegate.contract.load import load_contract
from scopegate.core import layout, limits
from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.comments import STARTED, Approval
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError
from scopegate.core.finding import Finding
from scopegate.core.layout import protected_paths
from scopegate.core.report import Report
from scopegate.core.rules.logs import wants_log
from scopegate.core.run import Run
from scopegate.core.select import Candidate
from scopegate.core.text import plural
from scopegate.files import read_if_there
from scopegate.gate.contracts import ContractFiles, task_candidate
from scopegate.gate.frozen import frozen_task
from scopegate.gate.request import Stored
from scopegate.gate.trees import Trees, state_of
from scopegate.git.work_tree import WorkTree

if TYPE_CHECKING:
    from scopegate.state.local_state import LocalState
    from scopegate.state.record import Record

_HOSTS_SHOWN = 30
_A_PERSONS = (
    "This is a person's work, not yours to undo. Keep it out of your commits, or tell them."
)
_PARTLY_A_PERSONS = (
    "This counts a person's uncommitted work too. Leave that, and shrink only yours."
)


def _pieces(trees: Trees, tree: str, run: str) -> list[str]:
    paths = (layout.LOGS + name for name in trees.names(tree, layout.LOGS))
    return [path for path in paths if layout.is_log_of(run, path)]


def unmerged_runs(record: "Record", trees: Trees) -> list[str]:
    """A run that is on the base belongs to a change that has merged."""
    return [run for run in record.runs if not _pieces(trees, trees.comparison.old, run)]


def beside_the_change(trees: Trees) -> set[str]:
    """The untracked files in a check of the work tree that no session meant to add."""
    if trees.request.head is not None or trees.request.staged:
        return set()
    repository, stored = trees.repository, trees.stored
    tree = stored.tree if stored else WorkTree(repository.work_tree(), repository.git_dir)
    return (stored.state if stored else state_of(tree)).look(tree).beside_the_change


def sparing_persons_work(report: Report, stored: Stored | None, to_agent: bool = False) -> Report:
    """In a report that an agent reads, no advice has it undo what only a person did."""
    if not (stored and (to_agent or stored.state.ledger(stored.tree).calling_session)):
        return report
    ledger = stored.state.look(stored.tree)
    sessions_files = ledger.sessions_files
    has_a_share = not ledger.persons.isdisjoint(report.observed.paths_changed)
    findings, spared = [], list[str]()
    for finding in report.findings:
        reason = CATALOGUE[finding.code]
        if reason.about == "size" and has_a_share:
            finding = finding._replace(advice=_PARTLY_A_PERSONS)
        elif (
            reason.undoable or finding.is_about_content
        ) and finding.subject not in sessions_files:
            finding = finding._replace(advice=_A_PERSONS)
            spared += finding.files
        findings.append(finding)
    undo = report.undo
    if undo:
        spared += [old for old, _ in undo.renames if old in ledger.persons_alone]
        if stored.record and stored.record.file:  # the hook lets no agent undo its task
            spared.append(stored.record.file)
        undo = undo._replace(spared=tuple(spared))
    return report._replace(findings=tuple(findings), undo=undo)


class Local:
    def __init__(self, state: "LocalState", tree: WorkTree, record: "Record", trees: Trees) -> None:
        self.record, self._tree, self._trees = record, tree, trees
        self.task = frozen_task(record)
        self._others_drafts = state.drafts_passed_over(tree)
        self._runs = {run: state.log(record, run) for run in unmerged_runs(record, trees)}
        self._witnessed = sorted(
            {
                (host, outcome)
                for run, lines in state.witnessed(record).items()
                if not _pieces(trees, trees.comparison.old, run)
                for outcome, host in map(str.split, lines)
            }
        )
        self.logs = {f"{layout.LOGS}{run}.jsonl": data for run, data in self._runs.items()}

    @classmethod
    def of(cls, trees: Trees) -> "Local | None":
        stored = trees.stored
        return (
            cls(stored.state, stored.tree, stored.record, trees)
            if stored and stored.record
            else None
        )

    def candidate(self, files: ContractFiles) -> Candidate | None:
        if self.task is None:
            return None
        found = task_candidate(
            files, "started", self.task, "person" if self.record.started else "change"
        )
        return found._replace(time_grants=max(self.record.time_grants, 1))

    def passes_over(self, task: Contract | None) -> bool:
        """Another session's draft holds only where it is committed, and never on the base."""
        if task is None or task.path not in self._others_drafts or task.id == self.record.task:
            return False
        on_base = self._tree.branch == self._trees.request.base_branch
        return on_base or self._trees.entry(self._trees.head, task.path) is None

    def added_to(self, case: Case) -> Case:
        approvals = (Approval(digest, STARTED) for digest in self.record.approved)
        hosts = tuple((host, how == "refused") for host, how in self._witnessed if how != "model")
        return case._replace(
            runs=(*case.runs, Run(hosts=hosts, lists_commands=False)) if hosts else case.runs,
            selection=(*case.selection, *self._findings()),
            approvals=(*case.approvals, *(a for a in approvals if _is_needed(a, case))),
            notes=(*case.notes, *self._notes(case)),
        )

    def paperwork(self) -> list[str]:
        """A started file that the change adds is the task's contract, wherever it lies."""
        file, trees = self.record.file, self._trees
        if not file or os.path.isabs(file) or protected_paths().match(file):
            return []
        return [] if trees.entry(trees.comparison.old, file) else [file]

    def _findings(self) -> Iterator[Finding]:
        if self.task and self.is_modified():
            trees, path = self._trees, self.task.path
            is_gone = not (trees.entry(trees.comparison.new, path) or trees.entry(trees.head, path))
            yield Finding(
                "contract_modified",
                advice="Run `scopegate seal`, which puts it back." if is_gone else None,
                subject=self.task.id,
                message="Its file has been edited or removed since it was frozen.",
                source=self.task.source("id"),
            )

    def is_modified(self) -> bool:
        task, trees = self.task, self._trees
        assert task
        # A sparse checkout keeps it off the disk, and a `close` that was cut short has moved it.
        places = (self.record.file or "", *layout.closed_contracts(task.id))
        on_disk = (read_if_there(os.path.join(self._tree.root, path)) for path in places)
        data = next((data for data in on_disk if data is not None), None)
        data = trees.read(trees.comparison.new, task.path) if data is None else data
        if data is None:
            may_lack_it = self.record.travelled or task.path.startswith(layout.APPROVED)
            return not may_lack_it or trees.entry(trees.head, task.path) is not None
        try:
            return load_contract(data, task.path, "task").digest != task.digest
        except CheckError:
            return True

    def unsealed(self, case: Case) -> int:
        from scopegate.inputs.logs import published_positions  # brings the shell analyser

        trees, count = self._trees, 0
        for run, live in self._runs.items() if wants_log(case.contracts) else ():
            missing = published_positions(live, f"{run}.jsonl", run)
            for path in _pieces(trees, trees.comparison.new, run):
                piece = trees.read(trees.comparison.new, path, limits.LOG_BYTES) or b""
                missing -= published_positions(piece, path, run)
            count += len(missing)
        return count

    def _notes(self, case: Case) -> Iterator[str]:
        if self._witnessed:
            # A note is not escaped, and the engine lets nothing else through as a host.
            hosts = (
                f"`{re.sub(r'[^a-z0-9.:_-]', '?', host)}` ({outcome})"
                for host, outcome in self._witnessed[:_HOSTS_SHOWN]
            )
            yield (
                f"The supervisor recorded {plural(len(self._witnessed), 'host')}:"
                f" {', '.join(hosts)}. All other records are self-reported."
            )
        if (self.task or self.record.worked) and (count := self.unsealed(case)):
            yield (
                f"This verdict rests on {plural(count, 'unsealed record')}, which a pull request"
                " lacks until you run `scopegate seal` and commit."
            )


def _is_needed(approval: Approval, case: Case) -> bool:
    return any(
        not layer.vouched and layer.contract.digest == approval.digest for layer in case.layers
    )
