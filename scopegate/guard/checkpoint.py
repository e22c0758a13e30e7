"""A check whose verdict is recorded, and the evidence that a blocked one leaves.

Evidence is never overwritten. Each checkpoint lists only what the earlier ones don't, so that it
grows in line with the work.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.decide import decide, has_excess
from scopegate.core.errors import failure
from scopegate.core.layout import protected_paths
from scopegate.core.report import Report
from scopegate.core.rules.acceptance import outcomes
from scopegate.core.rules.paths import slips_among
from scopegate.files import read_if_there, replace_whole
from scopegate.gate.check import open_case
from scopegate.gate.local import spare_persons_work
from scopegate.gate.request import Request, StoredState
from scopegate.gate.trees import Trees
from scopegate.git.moves import changed_on_branch
from scopegate.git.work_tree import WorkTree
from scopegate.guard.saving import save_work_tree
from scopegate.state.local_state import LocalState, timestamp
from scopegate.state.record import Record

_IDS = ("context_id", "source_commit", "acceptance_ids", "goal", "owner", "rollback_plan", "digest")
_LOCAL_VERSION = 3  # up to 2, a checkpoint named a patch beside it, where it now has "saved"
Checkpoint = dict[str, Any]
_SETS = ("reasons", "warnings", "paths_changed")


def make_checkpoint(state: LocalState, stage: str) -> Report:
    """Check the work tree, record the verdict, and return the report. Callers hold the lock."""
    stored = StoredState(state, state.tree, state.record_for_command(state.tree))
    with open_case(Request(state.tree.root, stored=stored)) as (case, trees):
        record = stored.record or state.new_record_on(state.tree)
        report = record_verdict(state, state.tree, record, stage, case, trees)
        return spare_persons_work(report, stored)


def record_verdict(
    state: LocalState, tree: WorkTree, record: Record, stage: str, case: Case, trees: Trees
) -> Report:
    """Decide the case, update the record, and keep evidence if a limit was passed."""
    report = decide(case)
    if state.is_writable:
        keep_evidence(state, tree, record, stage, case, trees, report)
    else:
        state.defer(record, ".checkpoint")
    record.reach("BLOCKED_BUDGET" if has_excess(report) else "READY_VERIFY")
    note_slips(state, tree, record, case, trees, state.ledger(tree).persons_alone)
    return report


def note_slips(
    state: LocalState,
    tree: WorkTree,
    record: Record,
    case: Case,
    trees: Trees,
    persons: set[str],
) -> None:
    """Set the record's slips from the diff, which shows which stand and which were undone.

    A slip is a change that spends the violation budget. Files in `persons` don't count.
    """
    found = slips_among(case.contracts, case.changes, protected_paths(*case.protected_files))
    here = [list(change.paths) for change in found if not persons.issuperset(change.paths)]
    slipped = {path for slip in here for path in slip}
    gone = [slip for slip in record.slips if slipped.isdisjoint(slip)]
    elsewhere = _changed_elsewhere(state, tree, record, trees) if gone else set()
    record.set_slips([slip for slip in gone if elsewhere.intersection(slip)] + here)


def _changed_elsewhere(state: LocalState, tree: WorkTree, record: Record, trees: Trees) -> set[str]:
    """Return the paths changed on the task's other branches, which share its budgets."""
    branches = set(state.branches_of(record)) - {tree.branch}
    paths: set[str] = set()
    for branch in branches:
        paths.update(changed_on_branch(tree, trees.comparison.base, branch))
    for other in tree.others():
        if other.branch in branches:
            paths.update(state.look(other).uncommitted)
    return paths


def own_task(case: Case) -> Contract | None:
    """Return the task that this change is for, and not a standing one that also applies."""
    tasks = [applied for applied in case.applied_contracts if applied.contract.kind == "task"]
    first = min(tasks, key=lambda applied: (applied.is_standing, applied.is_callers), default=None)
    return first.contract if first else None


def keep_evidence(
    state: LocalState,
    tree: WorkTree,
    record: Record,
    stage: str,
    case: Case,
    trees: Trees,
    report: Report,
) -> None:
    """Save a checkpoint and the uncommitted files, if the report shows a limit passed."""
    if not has_excess(report):
        return
    task = own_task(case)
    name = task.id if task else None
    now = {"at": timestamp(time.time()), "stage": stage}
    criteria = tuple(line for contract in case.contracts for line in contract.acceptance_criteria)
    seen = {
        "task": name,
        **{key: getattr(task, key, None) for key in _IDS},
        **now,
        "first_excess": now,
        "base": trees.comparison.base,
        "head": trees.head,
        "reasons": report.reasons,
        "warnings": report.warnings,
        "counts": {
            usage.name: {"used": usage.used, "limit": usage.limit} for usage in report.usages
        },
        "paths_changed": report.observed.paths_changed,
        "commands": report.observed.commands,
        "acceptance": outcomes(criteria, case.runs),
    }
    store = save_work_tree(state, tree).store
    save_evidence(state, record, name, seen, store.ids)


def _evidence_folder(state: LocalState, record: Record, task: str | None) -> str:
    return state.path(record, "evidence", task or ".no-task")


def saved_evidence(state: LocalState, record: Record, task: str | None) -> list[Checkpoint]:
    """Return the task's checkpoints, oldest first, each with only what was new in it."""
    return _without_repeats(list(map(read_checkpoint, _checkpoint_files(state, record, task))))


def _checkpoint_files(state: LocalState, record: Record, task: str | None) -> list[str]:
    folder = _evidence_folder(state, record, task)
    if not os.path.isdir(folder):
        return []
    names = sorted(os.listdir(folder))
    return [os.path.join(folder, name) for name in names if re.fullmatch(r"[0-9]+\.json", name)]


def read_checkpoint(file: str) -> Checkpoint:
    """Read one checkpoint. A damaged file, or a later release's, is a CheckError."""
    with _reading(file):
        checkpoint = dict(json.loads(read_if_there(file) or b""))
        if checkpoint["version"] > _LOCAL_VERSION:
            raise ValueError("a later scopegate wrote it")
        lists = [checkpoint[key] for key in (*_SETS, "commands")]
        if not (checkpoint["first_excess"] and all(isinstance(one, list) for one in lists)):
            raise ValueError("it is malformed")
        return checkpoint


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError) as error:
        cause = f"The evidence in {file} cannot be read: {error}."
        raise failure("internal_error", cause, "Remove it, or run `scopegate close`.") from None


def save_evidence(
    state: LocalState, record: Record, task: str | None, whole: Checkpoint, saved: dict[str, str]
) -> None:
    """Write the next checkpoint, with only what the earlier ones lack.

    `saved` has the id in the store of each uncommitted file, by path.
    """
    folder, earlier = _evidence_folder(state, record, task), saved_evidence(state, record, task)
    if earlier:
        whole = whole | {"first_excess": earlier[0]["first_excess"]}
    known: dict[str, str] = {}
    for checkpoint in earlier:
        known |= checkpoint.get("saved", {})
    changed = {path: version for path, version in saved.items() if known.get(path) != version}
    news = _without_repeats([*earlier, whole])[-1] | {"version": _LOCAL_VERSION, "saved": changed}
    files = _checkpoint_files(state, record, task)
    number = 1
    if files:
        number += int(os.path.basename(files[-1]).removesuffix(".json"))
    replace_whole(os.path.join(folder, f"{number:06}.json"), as_json(news))


def saved_widenings(state: LocalState, record: Record, task: str) -> list[dict[str, Any]]:
    """Return each time that the task was widened, oldest first."""
    return read_widenings(_widenings_file(state, record, task))


def read_widenings(file: str) -> list[dict[str, Any]]:
    """Read a file of widenings. A damaged one, or a later release's, is a CheckError."""
    with _reading(file):
        saved = json.loads(read_if_there(file) or b"[]")
        if isinstance(saved, list):  # as it was before it had a version
            return saved
        if saved["version"] != 1:
            raise ValueError("a later scopegate wrote it")
        return list(saved["widenings"])


def save_widening(
    state: LocalState, record: Record, old: Contract, new: Contract, why: str
) -> None:
    """Record that a task was widened, and why. A repeat of the same widening is kept once."""
    earlier = [w for w in saved_widenings(state, record, old.id) if w["digest"] != new.digest]
    widening = {"at": timestamp(time.time()), "why": why, "digest": new.digest}
    widening |= {"earlier_digest": old.digest, "earlier_text": old.text}
    saved = {"version": 1, "widenings": [*earlier, widening]}
    replace_whole(_widenings_file(state, record, old.id), as_json(saved))


def _widenings_file(state: LocalState, record: Record, task: str) -> str:
    """Return its path. It has its own folder, as JSON beside the checkpoints is read as one."""
    return os.path.join(_evidence_folder(state, record, task), "widenings", "all.json")


def _without_repeats(checkpoints: list[Checkpoint]) -> list[Checkpoint]:
    """Drop from each checkpoint what an earlier one lists, as version 1 repeated it all."""
    seen: dict[str, set[str]] = {key: set() for key in _SETS}
    commands, news = 0, []
    for checkpoint in checkpoints:
        lists = {key: [x for x in checkpoint[key] if x not in seen[key]] for key in _SETS}
        known = commands - checkpoint.get("earlier_commands", 0)
        lists["commands"] = list(checkpoint["commands"][known:])
        news.append(checkpoint | lists | {"version": 2, "earlier_commands": commands})
        commands += len(lists["commands"])
        for key in _SETS:
            seen[key].update(lists[key])
    return news


def as_json(value: Any) -> bytes:
    """Return the value as the bytes of an indented JSON file."""
    # A file name's undecodable bytes come out as JSON's own escapes.
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(
        errors="backslashreplace"
    )
