"""Find scopegate's own files in a change: tasks, logs and closed records.

This paperwork counts toward neither scope nor size, provided that it is what it claims to be.
"""

from typing import NamedTuple

from scopegate.contract.parse import load_json
from scopegate.core import layout, limits
from scopegate.core.change import ABSENT, Change
from scopegate.core.contract import Contract
from scopegate.core.errors import Source, failure
from scopegate.core.text import decode
from scopegate.gate.contracts import ContractFiles
from scopegate.gate.trees import Trees


class Paperwork(NamedTuple):
    """The paperwork that a change adds or moves."""

    paths: set[str]
    brought: list[Contract]  # the tasks that the change adds
    logs: list[str]


def read_paperwork(files: ContractFiles) -> Paperwork:
    """Find the paperwork that the change adds. Raise if a contract or record in it is broken."""
    trees = files.trees
    paperwork = Paperwork(set(), [], [])
    _check_rule_files(files)
    removed = [path for path in trees.removed() if layout.is_contract_in(layout.TASKS, path)]
    reopened = [path for path in _reopened(files) if layout.is_closed_contract(path)]
    for path in trees.added():
        if layout.is_log(path):
            paperwork.logs.append(path)
        elif layout.is_closed_record(path):
            _check_record(trees, path)
        elif layout.is_contract_in(layout.TASKS, path) or layout.is_closed_contract(path):
            task = files.load(trees.comparison.new, path)
            assert task
            is_closed = layout.is_closed_contract(path)
            if is_closed and not _may_close(files, task):
                continue
            moved_from = _that_held(files, removed if is_closed else reopened, task)
            paperwork.paths.update(moved_from)
            if not moved_from:
                paperwork.brought.append(task)
        else:
            continue
        paperwork.paths.add(path)
    return paperwork


def _that_held(files: ContractFiles, paths: list[str], task: Contract) -> list[str]:
    """Return those of the paths that held this same task before the change."""
    found = []
    for path in paths:
        earlier = files.load(files.trees.comparison.old, path)
        if earlier and earlier.digest == task.digest:
            found.append(path)
    return found


def removed_paperwork(files: ContractFiles, in_force: set[str]) -> set[str]:
    """Return the earlier changes' paperwork that this one removes. Its own task is not included."""
    removed = files.trees.removed()
    tasks = {path for path in removed if layout.is_contract_in(layout.TASKS, path)}
    if tasks:
        tasks -= {task.path for task in map(files.travelling, in_force) if task}
    return {*tasks, *_reopened(files), *filter(layout.is_log, removed)}


def _reopened(files: ContractFiles) -> list[str]:
    """Return the removed files of closed tasks, less any that keep an approved task closed."""
    paths = []
    for path in files.trees.removed():
        task = layout.closed_task(path)
        if task and not files.approved(task):
            paths.append(path)
    return paths


def _may_close(files: ContractFiles, task: Contract) -> bool:
    """Return whether a closed contract is under its own id, and is not a standing task.

    Closing ends a task for everyone, so a change must not close any other.
    """
    approved = files.approved(task.id)
    return task.id == layout.default_id(task.path) and not (approved and approved.branches)


def _check_rule_files(files: ContractFiles) -> None:
    """Raise if the change breaks a policy or approved task, which would fail every later check."""
    new = files.trees.comparison.new
    for change in files.trees.written():
        if change.path in layout.POLICIES:
            files.policy(new)
        elif layout.is_contract_in(layout.APPROVED, change.path):
            files.load(new, change.path)


def _check_record(trees: Trees, path: str) -> None:
    """Raise unless a closed task's record is a JSON object."""
    data = trees.read(trees.comparison.new, path, limits.LOG_BYTES) or b""
    record = load_json(decode(data, path, "contract_invalid"), path, "contract_invalid")
    if not isinstance(record, dict):
        fix = "Keep only what `scopegate close` wrote there."
        raise failure("contract_invalid", "This is not a JSON object.", fix, Source(path, 1))


def without_paperwork(trees: Trees, paperwork: set[str]) -> tuple[Change, ...]:
    """Return the change's files, less these paths."""
    if not paperwork:
        return tuple(trees.comparison.changes)
    kept = []
    for change in trees.comparison.changes:
        if paperwork.isdisjoint(change.paths):
            kept.append(change)
        elif not paperwork.issuperset(change.paths):
            kept.append(_other_half(trees, change, keep_old=change.path in paperwork))
    return tuple(kept)


def _other_half(trees: Trees, rename: Change, keep_old: bool) -> Change:
    """Return the real half of a rename to or from paperwork, as a whole deletion or addition."""
    object_id = rename.old_id if keep_old else rename.new_id
    content = b"".join(trees.scratch.objects.stream(object_id)[1])
    lines = content.count(b"\n")
    if content and not content.endswith(b"\n"):
        lines += 1
    no_id = "0" * len(object_id)
    if keep_old:
        return Change(rename.paths[0], None, 0, lines, rename.old_mode, ABSENT, object_id, no_id)
    return Change(rename.path, None, lines, 0, ABSENT, rename.new_mode, no_id, object_id)
