"""What local state adds to a check: a frozen task, live logs, and whose work is whose."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scopegate.contract.load import load_contract
from scopegate.core import layout, limits
from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.change import paths_in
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
from scopegate.gate.request import StoredState
from scopegate.gate.trees import Trees, state_of
from scopegate.git.work_tree import WorkTree

if TYPE_CHECKING:
    from scopegate.state.local_state import LocalState
    from scopegate.state.record import Record

_HOSTS_SHOWN = 30
_PERSONS_WORK_ADVICE = (
    "This is a person's work, not yours to undo. Keep it out of your commits, or tell them."
)
_SHARED_WORK_ADVICE = (
    "This counts a person's uncommitted work too. Leave that, and shrink only yours."
)


def _sealed_logs(trees: Trees, tree: str, run: str) -> list[str]:
    """Return the paths of a run's sealed logs in a tree."""
    paths = (layout.LOGS + name for name in trees.names(tree, layout.LOGS))
    return [path for path in paths if layout.is_log_of(run, path)]


def unmerged_runs(record: "Record", trees: Trees) -> list[str]:
    """Return the record's runs, less those whose logs are on the base and so have merged."""
    return [run for run in record.runs if not _sealed_logs(trees, trees.comparison.old, run)]


def stray_untracked(trees: Trees) -> set[str]:
    """Return the untracked files in a check of the work tree that no session meant to add."""
    if trees.request.head is not None or trees.request.staged:
        return set()
    if trees.stored:
        tree = trees.stored.tree
        state = trees.stored.state
    else:
        tree = WorkTree(trees.repository.work_tree(), trees.repository.git_dir)
        state = state_of(tree)
    return state.look(tree).stray_untracked


def spare_persons_work(
    report: Report, stored: StoredState | None, to_agent: bool = False
) -> Report:
    """Reword a report that an agent will read, so that it never advises undoing a person's work."""
    if not (stored and (to_agent or stored.state.ledger(stored.tree).calling_session)):
        return report
    ledger = stored.state.look(stored.tree)
    sessions_files = ledger.sessions_files | ledger.written_by_running_call
    has_persons_work = not ledger.persons.isdisjoint(report.observed.paths_changed)
    findings = []
    spared: list[str] = []
    for finding in report.findings:
        reason = CATALOGUE[finding.code]
        can_be_undone = reason.undoable or finding.is_about_content
        if reason.about == "size" and has_persons_work:
            finding = finding._replace(advice=_SHARED_WORK_ADVICE)
        elif can_be_undone and finding.subject not in sessions_files:
            finding = finding._replace(advice=_PERSONS_WORK_ADVICE)
            spared += finding.files
        findings.append(finding)
    undo = report.undo
    if undo:
        spared += [old for old, _ in undo.renames if old in ledger.persons_alone]
        if stored.record and stored.record.file:  # the hook lets no agent undo its task
            spared.append(stored.record.file)
        undo = undo._replace(spared=tuple(spared))
    return report._replace(findings=tuple(findings), undo=undo)


def frozen_task(record: "Record") -> Contract | None:
    """Return the task as it was when it was frozen, or None if the record has none."""
    if record.text is None or record.file is None:
        return None
    # A report may be committed, so it names no folder outside the repository.
    path = os.path.basename(record.file) if os.path.isabs(record.file) else record.file
    return load_contract(record.text.encode(), path, "task")


class LocalFacts:
    """What this clone's record of a task adds to a check, beyond what is committed."""

    def __init__(self, state: "LocalState", tree: WorkTree, record: "Record", trees: Trees) -> None:
        self.record = record
        self._tree = tree
        self._trees = trees
        self.task = frozen_task(record)
        self._others_drafts = state.drafts_passed_over(tree)
        self._state = state
        self._runs = {run: state.log(record, run) for run in unmerged_runs(record, trees)}
        witnessed = set()  # each host that the supervisor saw, and what came of the attempt
        for run, lines in state.hosts_seen(record).items():
            if not _sealed_logs(trees, trees.comparison.old, run):
                for line in lines:
                    outcome, host = line.split()
                    witnessed.add((host, outcome))
        self._witnessed = sorted(witnessed)
        self.logs = {f"{layout.LOGS}{run}.jsonl": data for run, data in self._runs.items()}

    @classmethod
    def of(cls, trees: Trees) -> "LocalFacts | None":
        """Return the local facts for a check, or None if its head has no record."""
        stored = trees.stored
        if stored is None or stored.record is None:
            return None
        return cls(stored.state, stored.tree, stored.record, trees)

    def candidate(self, files: ContractFiles) -> Candidate | None:
        """Return the frozen task as a candidate, if there is one."""
        if self.task is None:
            return None
        found = task_candidate(
            files, "started", self.task, "person" if self.record.started else "change"
        )
        return found._replace(time_grants=max(self.record.time_grants, 1))

    def shows_an_agent(self) -> bool:
        """Return whether a session's work makes the change an agent's.

        On its own branch that lasts. The base is everyone's, so there it takes the session's files,
        and a commit counts as the agent's only while its command runs.
        """
        request = self._trees.request
        if not self.record.worked or self._tree.branch != request.base_branch:
            return self.record.worked
        ledger = self._state.ledger(self._tree)
        if self._state.caller is not None or ledger.calling_session:
            return True
        changed = paths_in(self._trees.comparison.changes)
        return not (request.staged or ledger.sessions_files.isdisjoint(changed))

    def passes_over(self, task: Contract | None) -> bool:
        """Return whether to ignore a task because it belongs to another job.

        Another session's draft applies only where it is committed, and never on the base branch.
        Nor does a task that was merged into the base here, while that waits to be pushed.
        """
        if task is None or task.id == self.record.task:
            return False
        on_base = self._tree.branch == self._trees.request.base_branch
        is_committed = self._trees.entry(self._trees.head, task.path) is not None
        if task.path in self._others_drafts:
            return on_base or not is_committed
        return on_base and is_committed and self._state.has_frozen(task.path)

    def added_to(self, case: Case) -> Case:
        """Return the case with the local approvals, findings, notes and witnessed hosts."""
        approvals = (Approval(digest, STARTED) for digest in self.record.approved)
        hosts = tuple((host, how == "refused") for host, how in self._witnessed if how != "model")
        runs = case.runs
        if hosts:
            runs = (*runs, Run(hosts=hosts, lists_commands=False))
        return case._replace(
            runs=runs,
            selection=(*case.selection, *self._findings(), *self._second_task(case)),
            approvals=(*case.approvals, *(a for a in approvals if _is_needed(a, case))),
            notes=(*case.notes, *self._notes(case)),
        )

    def paperwork(self) -> list[str]:
        """Return the started task's file if the change adds it, wherever it lies."""
        file = self.record.file
        trees = self._trees
        if not file or os.path.isabs(file) or protected_paths().match(file):
            return []
        if trees.entry(trees.comparison.old, file):
            return []
        return [file]

    def _findings(self) -> Iterator[Finding]:
        if self.task and self.is_modified():
            trees = self._trees
            path = self.task.path
            is_gone = not (trees.entry(trees.comparison.new, path) or trees.entry(trees.head, path))
            yield Finding(
                "contract_modified",
                advice="Run `scopegate seal`, which puts it back." if is_gone else None,
                subject=self.task.id,
                message="Its file has been edited or removed since it was frozen.",
                source=self.task.source("id"),
            )

    def _second_task(self, case: Case) -> Iterator[Finding]:
        """Yield the gate's finding about tasks that are committed beside the frozen task.

        Here the frozen task outranks them, but a pull request can't tell which is meant.
        """
        trees, task = self._trees, self.task
        if task is None or self._tree.branch == trees.request.base_branch:
            return
        committed = trees.comparison.new if trees.request.staged else trees.head
        own = (task.id, *case.superseded.get(task.id, ()))
        others = [
            path
            for path in trees.contracts_in(committed, layout.TASKS)
            if path != self.record.file
            and layout.default_id(path) not in own
            and not trees.entry(trees.comparison.old, path)
        ]
        if not others:
            return
        local_base = f"refs/heads/{trees.request.base_branch}"
        drafts = [path for path in others if not self._tree.has_committed(local_base, path)]
        advice = "The base branch has that task here, but not on its remote. A person can push it."
        if drafts:
            line = shlex.join(["git", "rm", "--cached", *drafts])
            advice = (
                f"At the repository's root, run `{line}`, which keeps the draft on disk."
                " Then commit, and name only your own files to `git add`."
            )
        yield Finding(
            "task_ambiguous",
            message="The change brings another job's draft beside its own task",
            details=tuple(others),
            advice=advice,
        )

    def is_modified(self) -> bool:
        """Return whether the task's file has been edited or removed since it was frozen."""
        task = self.task
        trees = self._trees
        assert task
        # A sparse checkout keeps it off the disk, and a `close` that was cut short has moved it.
        places = (self.record.file or "", *layout.closed_contracts(task.id))
        on_disk = (read_if_there(os.path.join(self._tree.root, path)) for path in places)
        data = next((data for data in on_disk if data is not None), None)
        if data is None:
            data = trees.read(trees.comparison.new, task.path)
        if data is None:
            may_lack_it = self.record.travelled or task.path.startswith(layout.APPROVED)
            return not may_lack_it or trees.entry(trees.head, task.path) is not None
        try:
            return load_contract(data, task.path, "task").digest != task.digest
        except CheckError:
            return True

    def unsealed(self, case: Case) -> int:
        """Count the live logs' records that a contract needs and no sealed log holds yet."""
        from scopegate.inputs.logs import published_positions  # brings the shell analyser

        if not wants_log(case.contracts):
            return 0
        trees = self._trees
        count = 0
        for run, live in self._runs.items():
            missing = published_positions(live, f"{run}.jsonl", run)
            for path in _sealed_logs(trees, trees.comparison.new, run):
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
        if not (self.task or self.record.worked):
            return
        count = self.unsealed(case)
        if count:
            yield (
                f"This verdict rests on {plural(count, 'unsealed record')}, which a pull request"
                " lacks until you run `scopegate seal` and commit."
            )


def _is_needed(approval: Approval, case: Case) -> bool:
    """Return whether the approval is for a contract that nobody has vouched for yet."""
    return any(
        not applied.vouched and applied.contract.digest == approval.digest
        for applied in case.applied_contracts
    )
