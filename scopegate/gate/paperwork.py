"""scopegate's own paperwork in a change: outside scope and size, if it is what it claims."""

from typing import NamedTuple

from scopegate.contract.features import FeatureList, load_features
from scopegate.contract.parse import load_json
from scopegate.core import layout, limits
from scopegate.core.case import Statuses
from scopegate.core.change import ABSENT, Change
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, Source, failure
from scopegate.core.text import decode
from scopegate.gate.contracts import ContractFiles
from scopegate.gate.trees import Trees


class Paperwork(NamedTuple):
    paths: set[str]
    brought: list[Contract]  # the tasks that the change adds
    logs: list[str]


def read_paperwork(files: ContractFiles) -> Paperwork:
    trees = files.trees
    old, new = trees.comparison.old, trees.comparison.new
    work = Paperwork(set(), [], [])
    _check_rule_files(files)
    removed = [path for path in trees.removed() if layout.is_contract_in(layout.TASKS, path)]
    reopened = [path for path in _reopened(files) if layout.is_closed_contract(path)]
    for path in trees.added():
        if layout.is_log(path):
            work.logs.append(path)
        elif layout.is_closed_record(path):
            _check_record(trees, path)
        elif layout.is_contract_in(layout.TASKS, path) or layout.is_closed_contract(path):
            task = files.load(new, path)
            assert task
            if layout.is_closed_contract(path) and not _may_close(files, task):
                continue
            sources = removed if layout.is_closed_contract(path) else reopened
            moved = [
                p for p in sources if (was := files.load(old, p)) and was.digest == task.digest
            ]
            work.paths.update(moved)
            if not moved:
                work.brought.append(task)
        else:
            continue
        work.paths.add(path)
    return work


def cleared_away(files: ContractFiles, in_force: set[str]) -> set[str]:
    """Earlier changes' paperwork that this one removes. Its own task is not that."""
    removed = files.trees.removed()
    tasks = {path for path in removed if layout.is_contract_in(layout.TASKS, path)}
    if tasks:
        tasks -= {task.path for task in map(files.travelling, in_force) if task}
    return {*tasks, *_reopened(files), *filter(layout.is_log, removed)}


def _reopened(files: ContractFiles) -> list[str]:
    """Removed files of closed tasks, less those that keep an approved task from running again."""
    return [
        path
        for path in files.trees.removed()
        if (task := layout.closed_task(path)) and not files.approved(task)
    ]


def _may_close(files: ContractFiles, task: Contract) -> bool:
    """Closing ends a task for everyone: it must be this one, and not a standing one."""
    approved = files.approved(task.id)
    return task.id == layout.default_id(task.path) and not (approved and approved.branches)


def _check_rule_files(files: ContractFiles) -> None:
    """A broken policy or approved task would fail every later check, so it must not merge."""
    new = files.trees.comparison.new
    for change in files.trees.written():
        if change.path in layout.POLICIES:
            files.policy(new)
        elif layout.is_contract_in(layout.APPROVED, change.path):
            files.load(new, change.path)


def _check_record(trees: Trees, path: str) -> None:
    data = trees.read(trees.comparison.new, path, limits.LOG_BYTES) or b""
    record = load_json(decode(data, path, "contract_invalid"), path, "contract_invalid")
    if not isinstance(record, dict):
        fix = "Keep only what `scopegate close` wrote there."
        raise failure("contract_invalid", "This is not a JSON object.", fix, Source(path, 1))


def without_paperwork(trees: Trees, paperwork: set[str]) -> tuple[Change, ...]:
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
    """git paired a real file with paperwork; the real half is a whole deletion or addition."""
    object_id = rename.old_id if keep_old else rename.new_id
    content = b"".join(trees.scratch.objects.stream(object_id)[1])
    lines = content.count(b"\n") + (content[-1:] not in (b"", b"\n"))
    none = "0" * len(object_id)
    if keep_old:
        return Change(rename.paths[0], None, 0, lines, rename.old_mode, ABSENT, object_id, none)
    return Change(rename.path, None, lines, 0, ABSENT, rename.new_mode, none, object_id)


def _list_in(trees: Trees, tree: str, path: str) -> FeatureList | None:
    data = trees.read(tree, path, limits.FEATURE_LIST_BYTES)
    try:
        return None if data is None else load_features(data, path)
    except CheckError:
        # The change that mends the base's list must be able to merge, as a protected one.
        if trees.touches(path) and trees.entry(tree, path) != trees.entry(
            trees.comparison.new, path
        ):
            return None
        raise


class Features(NamedTuple):
    ruling: FeatureList | None  # the list whose features are layers
    statuses: Statuses
    paperwork: set[str]  # the list's path, if the change only moves statuses


def read_features(trees: Trees, policy: Contract) -> Features:
    path, comparison = policy.feature_list or "", trees.comparison
    sides = (trees.rules, comparison.base, comparison.old, comparison.new)
    versions = {trees.entry(tree, path): tree for tree in sides}
    loaded = {entry: _list_in(trees, tree, path) for entry, tree in versions.items()}
    ruling, base, old, new = (loaded[trees.entry(tree, path)] for tree in sides)
    if not (base or new):
        cause = f"The feature list `{path}` is not in the repository."
        fix = "Commit it, or correct `feature_list`."
        raise failure("contract_invalid", cause, fix, policy.source("feature_list"))
    only_statuses = False
    if old and new and old is not new and old.plan() == new.plan():
        entries = (trees.entry(tree, path) for tree in (comparison.old, comparison.new))
        only_statuses = len({entry.mode for entry in entries if entry}) == 1
    elif new and old is not new:
        for feature in new.features:
            new.contract(feature)  # a broken layer must not merge
    return Features(ruling, _statuses(base, old, new), {path} if only_statuses else set())


def _statuses(
    base: FeatureList | None, old: FeatureList | None, new: FeatureList | None
) -> Statuses:
    """Only the change's own moves are laid over the base, which matters when the two conflict."""
    on_base, before, after = (
        found.statuses_named_as_in(base) if found else {} for found in (base, old, new)
    )
    head = {name: status for name, status in on_base.items() if name in after or name not in before}
    head |= {name: status for name, status in after.items() if before.get(name) != status}
    return Statuses(on_base, head)
