"""Compile a work tree's contracts for the hooks: ask the gate, freeze a draft, total the log.

This is the slow path. It runs only when what `state/compiled.py` holds is out of date.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scopegate.core import layout
from scopegate.core.case import Case
from scopegate.core.contract import AppliedContract, Contract, in_order
from scopegate.core.errors import CheckError
from scopegate.core.rules import tasks
from scopegate.core.rules.commands import is_counted
from scopegate.core.rules.logs import wants_log
from scopegate.core.working_time import is_timed
from scopegate.gate.check import open_case
from scopegate.gate.contracts import ContractFiles, folder_candidates
from scopegate.gate.local import frozen_task, unmerged_runs
from scopegate.gate.request import Request, StoredState
from scopegate.gate.trees import Trees
from scopegate.git.history import merge_bases, merge_result, paths_between
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
from scopegate.git.work_tree import WorkTree
from scopegate.guard.seal import begin_run
from scopegate.inputs.log_format import parse_records
from scopegate.state.local_state import LocalState, mend_log
from scopegate.state.packing import pack
from scopegate.state.record import ANOTHER_SESSION, Record


class Compiler:
    """Fills the cache of compiled contracts. `request` and `freezes` are as for `Invocation`."""

    def __init__(self, state: LocalState, request: Request | None, freezes: bool) -> None:
        self._state, self._freezes = state, freezes
        self._request = (request or Request())._replace(contracts_only=True)

    def finds_a_contract(self, tree: WorkTree) -> bool:
        """Whether the gate finds any contract for this work tree."""
        with _ignoring_no_contract(tree), open_case(self._request._replace(directory=tree.root)):
            return True
        return False

    def compile(self, tree: WorkTree, record: Record | None) -> Record | None:
        """Bring the work tree's compiled contracts and its record's totals up to date.

        Returns that record, which may be new. None if there is no contract at all.
        """
        state, request = self._state, self._request._replace(directory=tree.root)
        with _ignoring_no_contract(tree):
            while True:
                before = record and record.edition
                with open_case(request._replace(stored=StoredState(state, tree, record))) as (
                    case,
                    trees,
                ):
                    record = _update_record(state, tree, record, case, trees, self._freezes)
                    if record.edition == before:
                        _store(state, tree, record, case, trees)
                        return record
        return None

    def compile_folders(self, tree: WorkTree, policy: Contract, folders: list[str]) -> None:
        """Compile these folders' policies.

        A repository may have hundreds, so each is read when a call first touches its folder.
        """
        compiled = self._state.compiled(tree)
        with ScratchGit(Repository(tree.root)) as scratch:
            files = ContractFiles(Trees.at(scratch, compiled.rules, Request()))
            for folder in folders:
                own = []
                for candidate in folder_candidates(files, policy, [f"{folder}/"]):
                    contract = candidate.contract
                    # The folder's own, and not one further up.
                    if contract and contract.folder.count("/") > folder.count("/"):
                        own.append(contract)
                with_text = not self._state.is_writable
                compiled.set_folder(folder, [pack(AppliedContract(one), with_text) for one in own])


@contextmanager
def _ignoring_no_contract(tree: WorkTree) -> Iterator[None]:
    """Leave the block quietly if there is no contract, or no commit yet."""
    try:
        yield
    except CheckError as error:
        if not (error.code == "contract_missing" or Repository(tree.root).is_empty()):
            raise


def _update_record(
    state: LocalState,
    tree: WorkTree,
    record: Record | None,
    case: Case,
    trees: Trees,
    freezes: bool,
) -> Record:
    """Freeze the task that the gate would find, and make sure that a run is open for it."""
    if record is None:  # only with a record does the gate know whose drafts to pass over
        return state.new_record_on(tree)
    draft = _finished_draft(record, case) if freezes else None
    if draft:
        record = _freeze_draft(state, tree, record, draft, case, trees)
    record.keep_unmerged(unmerged_runs(record, trees))
    is_where_drafted = record.is_draft and record.drafted_on == _branch_unless_base(tree, trees)
    if state.record_on(tree) is not record and not is_where_drafted:
        record.note_travel()
    task = frozen_task(record)
    is_open = record.runs and (os.path.exists(state.log_path(record)) or not state.is_writable)
    if not is_open or (task and task.id != record.run_task):
        begin_run(state, tree, record, task)
    return record


def _freeze_draft(
    state: LocalState, tree: WorkTree, current: Record, draft: Contract, case: Case, trees: Trees
) -> Record:
    """Freeze a draft, unless its record is frozen already, and return that record.

    The branch is pointed at the record if a person wrote the draft, if it is committed, or if its
    drafter came to this branch by itself.
    """
    record = record_for(state, tree, current, draft, case, trees)
    is_committed = trees.entry(trees.head, draft.path) is not None
    branch, drafts = _branch_unless_base(tree, trees), state.drafts(tree)
    may_point = tree.branch is None or branch is not None
    if record.is_frozen or record.state == "NEEDS_REPLAN":
        if may_point and not record.started and (is_committed or not record.is_frozen):
            state.join(tree, record)
        return record
    drafter = drafts.authors.get(draft.path)
    if drafter is None and is_committed:
        drafter = ANOTHER_SESSION
    record.freeze_draft(draft, drafter, branch)
    record.note_found(on_base=trees.entry(trees.comparison.base, draft.path) is not None)
    drafts.note_frozen(draft.path, record)
    entered = drafter is not None and state.session(drafter).has_entered(tree.root, tree.branch)
    if may_point and (drafter is None or is_committed or (entered and branch)):
        state.point(tree, record)
    elif record is current:
        state.unpoint_here(tree)
    return record


def _branch_unless_base(tree: WorkTree, trees: Trees) -> str | None:
    """Return the work tree's branch, or None if that is the base."""
    return None if tree.branch == trees.request.base_branch else tree.branch


def _finished_draft(record: Record, case: Case) -> Contract | None:
    """Return the one draft that is ready to be frozen, if there is one.

    A replanned draft is waiting for a person's edits, and an incomplete one for anybody's.
    """
    drafts = [task for task in case.tasks if task.path.startswith(layout.TASKS)]
    incomplete = any(
        finding.code == "contract_incomplete" and finding.severity == "block"
        for finding in tasks.judge_tasks(case)
    )
    if record.is_frozen or record.state == "NEEDS_REPLAN" or incomplete or len(drafts) != 1:
        return None
    if drafts[0].id == record.task:  # it was closed on another branch
        return None
    return drafts[0]


def record_for(
    state: LocalState,
    tree: WorkTree,
    current: Record | None,
    task: Contract,
    case: Case,
    trees: Trees,
) -> Record:
    """Find or make the task's one record. A replanned task inherits its forerunner's."""
    task_ids = (task.id, *case.superseded.get(task.id, ()))
    if current and current.task in task_ids:
        return current
    other = state.record_of_task(*task_ids)
    if (
        other
        and (other.task == task.id or not other.is_frozen)
        and not _is_namesake(state, tree, other, task)
        and not has_landed(state, other, trees)
    ):
        return other
    if current is None or current.task is not None:
        return state.new_record()
    # Earlier runs stay if the policy counts them, so that a new task cannot reset its budgets.
    policy_counts = case.policy and wants_log([case.policy._replace(require_log=True)])
    if not policy_counts or tree.branch == trees.request.base_branch:
        current.drop_runs(current.runs)
    return current


def _is_namesake(state: LocalState, tree: WorkTree, record: Record, task: Contract) -> bool:
    """Whether another session has drafted a task of its own under the id of this record's draft."""
    author = state.drafts(tree).authors.get(task.path)
    return record.is_draft and author not in (None, record.drafter) and task.text != record.text


def has_landed(state: LocalState, record: Record, trees: Trees) -> bool:
    """Whether the base has the task's work, squashed or not, and no branch has any more."""
    base, scratch = trees.comparison.base, trees.scratch
    files = list(layout.closed_contracts(record.task or ""))
    if not record.found_on_base:
        files.insert(0, _path_in_pull_request(record))
    base_shows_task = record.merged or any(trees.entry(base, path) for path in files)
    has_merged_work = False

    def differ(old: str, new: str) -> bool:
        paths = paths_between(scratch.git, old, new)
        return not all(path.startswith(layout.HOME) for path in paths)

    for branch in state.branches_of(record):
        with suppress(CheckError):  # a branch with no commit, or none in common, has no such work
            tip = scratch.repository.resolve(f"refs/heads/{branch}").commit
            fork = merge_bases(scratch, base, tip)[0]
            merged = merge_result(scratch, base, tip)
            if merged and differ(base, merged):
                return False
            if merged and differ(fork, tip):
                has_merged_work = True
    return base_shows_task or has_merged_work


def _path_in_pull_request(record: Record) -> str:
    """Return the path at which a pull request carries this task.

    A task that was started from elsewhere gets a path in the tasks folder, where the gate looks.
    """
    file = record.file or ""
    if file.startswith((layout.TASKS, layout.APPROVED)) or file == layout.ROOT_CONTRACT:
        return file
    return f"{layout.TASKS}{record.task}{layout.ending(file)}"


def _store(state: LocalState, tree: WorkTree, record: Record, case: Case, trees: Trees) -> None:
    """Store what the gate found in the cache of compiled contracts, and total the record's log."""
    request = trees.request
    assert request.base
    compiled = state.compiled(tree)
    compiled.renew(state.edition(tree, record), _watched_files(tree, record, request.base, case))
    applied_contracts = [
        pack(applied, with_text=not state.is_writable)
        for applied in in_order(case.applied_contracts)
    ]
    compiled.set_contracts(case, trees.rules, applied_contracts)
    compiled.set_place(tree.branch, request.base, request.base_branch)
    _store_task(state, tree, record, case, trees)
    _total_log(state, record, case)


def _store_task(
    state: LocalState, tree: WorkTree, record: Record, case: Case, trees: Trees
) -> None:
    """Store how a pull request would bring the task, and whether it has merged already."""
    path, on_base = None, False
    if record.is_frozen:
        path = _path_in_pull_request(record)
        on_base = path.startswith(layout.APPROVED) or bool(trees.entry(trees.comparison.base, path))
    found_anyway = path == layout.ROOT_CONTRACT or any(
        applied.is_standing and applied.contract.id == record.task
        for applied in case.applied_contracts
    )
    came_with_session = record.is_frozen and state.record_on(tree) is not record
    # A session that commits its draft straight onto the base has not got it merged by that.
    works_on_base = trees.request.base == f"refs/heads/{tree.branch}" and not record.travelled
    state.compiled(tree).set_task(
        path=None if on_base else path,
        needs_naming=on_base and not found_anyway,
        landed=came_with_session and not works_on_base and has_landed(state, record, trees),
    )


def _total_log(state: LocalState, record: Record, case: Case) -> None:
    """Count the time and the commands in the record's logs again."""
    if state.is_writable:
        mend_log(state.log_path(record))
    newest_first = reversed(state.log(record, record.runs[-1]).split(b"\n"))
    entries = (entry for line in newest_first for entry in parse_records(line, "log"))
    ran = [command.line for run in case.runs for command in run.commands if not command.denied]
    state.totals(record).recount(
        log_size=state.log_size(record),
        last_at=next((entry["at"] for entry in entries if is_timed(entry)), time.time()),
        seconds=60.0 * sum(run.minutes or 0 for run in case.runs),
        commands={c.digest: sum(is_counted(c, line) for line in ran) for c in case.contracts},
    )


def _watched_files(tree: WorkTree, record: Record, base: str, case: Case) -> list[str]:
    """Return the files whose change can mean that other contracts apply."""
    refs = ["packed-refs", "reftable/tables.list", "refs/remotes/origin"]
    refs.append(base if base.startswith("refs/") else "refs/heads")
    drafts = [] if record.is_frozen else [layout.TASKS, *(task.path for task in case.tasks)]
    return [
        *(os.path.join(tree.common_dir, name) for name in (*refs, layout.SHARED_COPIES)),
        *(os.path.join(tree.root, path) for path in (layout.ROOT_CONTRACT, *drafts)),
    ]
