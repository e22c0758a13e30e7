"""`close` and `replan`: move a task to `closed/`, with its final report and its evidence."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from scopegate.app.gate.check import opened
from scopegate.app.gate.local import is_modified
from scopegate.app.gate.request import Request
from scopegate.app.task.checkpoint import keep_evidence, own_task
from scopegate.app.task.drafting import refuse_if_taken
from scopegate.app.task.sealing import seal, stage
from scopegate.contract.write import contract_text
from scopegate.core import layout, lifecycle
from scopegate.core.contract import Contract
from scopegate.core.decide import decide
from scopegate.core.errors import RefusedError
from scopegate.core.report import Finding, Report
from scopegate.render.json import render_json
from scopegate.store.branch import BranchStore
from scopegate.store.counter import Counter
from scopegate.store.evidence import as_json, saved_evidence
from scopegate.store.files import read_if_there, write_in_tree, write_whole
from scopegate.store.task_state import TaskState, load_state, save_state


class Successor(NamedTuple):
    id: str
    owner: str
    acceptance_ids: Sequence[str]


class Closed(NamedTuple):
    task: Contract
    report: Report
    edits_kept_at: str | None  # where a frozen contract's edited file went


def close(store: BranchStore, successor: Successor | None = None) -> Closed:
    with opened(Request(store.root)) as (case, observed), Counter(store) as totals:
        view, task, state = observed.view, own_task(case), load_state(store)
        assert view
        task = _closable(task, successor is not None, case.selection)
        files = {}
        if successor:
            refuse_if_taken(store.root, view, successor.id, task.id)
            files[f"{layout.TASKS}{successor.id}.yml"] = _draft(task, successor).encode()
        report = decide(case)
        keep_evidence(store, "replan" if successor else "close", case, observed, report)
        trees = (view.comparison.old, view.comparison.new, view.rules)
        text = (
            state.text.encode()
            if state.text
            else next(filter(None, (view.read(t, task.path) for t in trees)))
        )
        outcome = lifecycle.NEEDS_REPLAN if successor else lifecycle.CLOSED
        evidence = {"version": 1, "task": task.id, "state": outcome}
        folder = f"{layout.CLOSED}{task.id}/"
        earlier = read_if_there(os.path.join(store.root, folder, "evidence.json"))
        if earlier is None:
            files[folder + "evidence.json"] = as_json(
                evidence | {"checkpoints": saved_evidence(store, task.id)}
            )
        files[folder + "report.json"] = render_json(report).encode()
        files[f"{folder}contract{layout.ending(task.path)}"] = text
        kept = _keep_edits(store, state, task)
        seal(store)
        for path, data in files.items():
            write_in_tree(store.root, path, data)
        stage(store.root, [*files, *_remove_from_tasks(store, task)])
        save_state(
            store, state._replace(task=task.id, state=outcome, file=None, text=None, starts=0)
        )
        totals.pop("edition", None)
        return Closed(task, report, kept)


def _closable(task: Contract | None, replanning: bool, problems: Sequence[Finding]) -> Contract:
    if task is None:
        raise RefusedError("This branch has no task. Run `scopegate start ID` to name one.")
    if any(finding.code == "task_ambiguous" for finding in problems):
        raise RefusedError(
            "This branch brings several tasks. Run `scopegate start ID` to name one."
        )
    if task.branches and task.path.startswith(layout.APPROVED):
        raise RefusedError(f"`{task.id}` is a standing task. Change it on the base branch instead.")
    if task.path.startswith(layout.CLOSED) and not replanning:
        raise RefusedError(f"`{task.id}` is already closed.")
    return task


def _draft(task: Contract, successor: Successor) -> str:
    keys = {key: value for key, value in task.stated.items() if key != "branches"}
    keys |= {"id": successor.id, "supersedes": task.id, "owner": successor.owner}
    if successor.acceptance_ids:
        keys["acceptance_ids"] = list(successor.acceptance_ids)
    return contract_text(keys)


def _keep_edits(store: BranchStore, state: TaskState, task: Contract) -> str | None:
    data = state.file and read_if_there(os.path.join(store.root, state.file))
    if not (data and is_modified(store, state, task)):
        return None
    path = store.path("edited", f"{task.id}-{os.urandom(3).hex()}{layout.ending(task.path)}")
    write_whole(path, data)
    return path


def _remove_from_tasks(store: BranchStore, task: Contract) -> list[str]:
    sealed = f"{layout.TASKS}{task.id}{layout.ending(task.path)}"
    path = task.path if task.path.startswith(layout.TASKS) else sealed
    if os.path.lexists(os.path.join(store.root, path)):
        os.remove(os.path.join(store.root, path))
    return [path]
