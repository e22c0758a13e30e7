"""scopegate's own paperwork in a change: outside scope and size, if it is what it claims."""

from typing import NamedTuple

from scopegate.app.gate.library import Library
from scopegate.app.gate.view import View
from scopegate.core import layout, limits
from scopegate.core.change import ABSENT, Change
from scopegate.core.contract import Contract
from scopegate.core.errors import Source, failure
from scopegate.core.text import decode


class Paperwork(NamedTuple):
    paths: set[str]
    brought: list[Contract]  # the tasks that the change adds
    logs: list[str]


def read_paperwork(library: Library) -> Paperwork:
    view, (old, new) = library.view, library.view.comparison[2:4]
    work = Paperwork(set(), [], [])
    _check_rule_files(library)
    removed = [path for path in view.removed() if layout.is_contract_in(layout.TASKS, path)]
    reopened = [path for path in _reopened(library) if layout.is_closed_contract(path)]
    for path in view.added():
        if layout.is_log(path):
            work.logs.append(path)
        elif layout.is_closed_record(path):
            _check_record(view, path)
        elif layout.is_contract_in(layout.TASKS, path) or layout.is_closed_contract(path):
            task = library.load(new, path)
            assert task
            if layout.is_closed_contract(path) and not _may_close(library, task):
                continue
            sources = removed if layout.is_closed_contract(path) else reopened
            moved = [
                p for p in sources if (was := library.load(old, p)) and was.digest == task.digest
            ]
            work.paths.update(moved)
            if not moved:
                work.brought.append(task)
        else:
            continue
        work.paths.add(path)
    return work


def cleared_away(library: Library, in_force: set[str]) -> set[str]:
    """Earlier changes' paperwork that this one removes. Its own task is not that."""
    removed = library.view.removed()
    tasks = {path for path in removed if layout.is_contract_in(layout.TASKS, path)}
    if tasks:
        tasks -= {task.path for task in map(library.travelling, in_force) if task}
    return {*tasks, *_reopened(library), *filter(layout.is_log, removed)}


def _reopened(library: Library) -> list[str]:
    """Removed files of closed tasks, less those that keep an approved task from running again."""
    return [
        path
        for path in library.view.removed()
        if (task := layout.closed_task(path)) and not library.approved(task)
    ]


def _may_close(library: Library, task: Contract) -> bool:
    """Closing ends a task for everyone: it must be this one, and not a standing one."""
    approved = library.approved(task.id)
    return task.id == layout.default_id(task.path) and not (approved and approved.branches)


def _check_rule_files(library: Library) -> None:
    """A broken policy or approved task would fail every later check, so it must not merge."""
    new = library.view.comparison.new
    for change in library.view.written():
        if change.path in layout.POLICIES:
            library.policy(new)
        elif layout.is_contract_in(layout.APPROVED, change.path):
            library.load(new, change.path)


def _check_record(view: View, path: str) -> None:
    from scopegate.contract.json_document import load_json

    data = view.read(view.comparison.new, path, limits.LOG_BYTES) or b""
    record = load_json(decode(data, path, "contract_invalid"), path, "contract_invalid")
    if not isinstance(record, dict):
        fix = "Keep only what `scopegate close` wrote there."
        raise failure("contract_invalid", "This is not a JSON object.", fix, Source(path, 1))


def without_paperwork(view: View, paperwork: set[str]) -> tuple[Change, ...]:
    if not paperwork:
        return tuple(view.comparison.changes)
    kept = []
    for change in view.comparison.changes:
        if paperwork.isdisjoint(change.paths):
            kept.append(change)
        elif not paperwork.issuperset(change.paths):
            kept.append(_other_half(view, change, keep_old=change.path in paperwork))
    return tuple(kept)


def _other_half(view: View, rename: Change, keep_old: bool) -> Change:
    """git paired a real file with paperwork; the real half is a whole deletion or addition."""
    object_id = rename.old_id if keep_old else rename.new_id
    content = b"".join(view.sandbox.objects.stream(object_id)[1])
    lines = content.count(b"\n") + (content[-1:] not in (b"", b"\n"))
    none = "0" * len(object_id)
    if keep_old:
        return Change(rename.paths[0], None, 0, lines, rename.old_mode, ABSENT, object_id, none)
    return Change(rename.path, None, lines, 0, ABSENT, rename.new_mode, none, object_id)
