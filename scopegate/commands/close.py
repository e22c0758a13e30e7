"""`scopegate close` and `replan`: move a task to `closed/`, with its report and its evidence."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from scopegate.commands.new import refuse_if_taken
from scopegate.commands.terminal import parser_for, say
from scopegate.contract.write import contract_text
from scopegate.core import layout
from scopegate.core.case import Case
from scopegate.core.change import ABSENT
from scopegate.core.contract import Contract
from scopegate.core.decide import decide, has_excess
from scopegate.core.errors import RefusedError
from scopegate.core.finding import Finding
from scopegate.core.report import Report
from scopegate.files import read_if_there, replace_whole, write_in_tree
from scopegate.gate.check import open_case
from scopegate.gate.local import LocalFacts
from scopegate.gate.request import Request, StoredState
from scopegate.gate.trees import Trees
from scopegate.git.listing import tracked_files
from scopegate.git.repository import Repository
from scopegate.git.status import stage
from scopegate.guard.checkpoint import (
    as_json,
    keep_evidence,
    own_task,
    saved_evidence,
    saved_widenings,
)
from scopegate.guard.damage import set_aside_unreadable
from scopegate.guard.invocation import Invocation, state_of
from scopegate.guard.publish import masked_evidence, masked_report
from scopegate.guard.seal import mask_for, seal_scope
from scopegate.render.json import render_json
from scopegate.render.wording import sentence
from scopegate.state.local_state import LocalState
from scopegate.state.record import Record


def replan(argv: list[str]) -> int:
    parser = parser_for(
        "replan",
        "Close this branch's task with its evidence, and draft one that supersedes it.",
        "replan fix-timeout-2 --owner platform-team",
    )
    add = parser.add_argument
    add("id", metavar="NEW", help="the new task's id")
    add("--owner", metavar="NAME", required=True, help="who answers for the new task")
    add("--acceptance", metavar="ID", action="append", default=[], help="replaces acceptance_ids")
    args = parser.parse_args(argv)
    if not all(text.strip() for text in (args.owner, *args.acceptance)):
        parser.error("--owner or --acceptance is empty")
    successor = Successor(args.id, args.owner, args.acceptance)
    _tell(close_task(state_of(Repository()), successor), "NEEDS_REPLAN")
    say(
        f"Task {args.id} is PLANNED, in {layout.TASKS}{args.id}.yml, limits unchanged.",
        f"Widen what the work needs, then run: scopegate start {shlex.quote(args.id)}",
    )
    return 0


def close(argv: list[str]) -> int:
    description = "Move this branch's task to .scopegate/closed/, with its final report."
    parser_for("close", description, "close").parse_args(argv)
    _tell(close_task(state_of(Repository())), "CLOSED")
    say("The move and the log are staged: commit them.")
    return 0


class Successor(NamedTuple):
    id: str
    owner: str
    acceptance_ids: Sequence[str]


class Closed(NamedTuple):
    task: str
    report: Report
    edits_kept_at: str | None  # where a frozen contract's edited file went


def close_task(state: LocalState, successor: Successor | None = None) -> Closed:
    """Move the branch's task to `closed/` and stage that. With a successor, draft that too.

    The task's record is ended last. If the process is killed, every earlier step can be repeated.
    """
    state.may_defer = False
    with state:
        say(*set_aside_unreadable(state))
        tree, record = state.tree, state.record_at(state.tree)
        with open_case(Request(tree.root, stored=StoredState(state, tree, record))) as (
            case,
            trees,
        ):
            report = decide(case)
            task = _closable(own_task(case), successor is not None, case.selection)
            record = record or state.new_record_on(tree)
            if successor and (record.task, successor.id) == (task.supersedes, task.id):
                return Closed(record.task or "", report, None)
            files = _draft(tree.root, trees, task, successor) if successor else {}
            kept = _keep_edits(state, record, trees)
            if not record.is_frozen:
                record.freeze(task, task.path)
                state.save()
            keep_evidence(
                state, state.tree, record, "replan" if successor else "close", case, trees, report
            )
            files |= _published(state, record, task, case, trees, successor is not None)
            if successor or tree.branch != trees.request.base_branch:
                state.point(tree, record)
        if scope := Invocation(state, freezes=False).find_scope():
            seal_scope(scope)
        for path, data in files.items():
            write_in_tree(tree.root, path, data)
        stage(tree.git, [*files, *_remove_from_tasks(tree.root, task)])
        record.end("NEEDS_REPLAN" if successor else "CLOSED")
        return Closed(task.id, report, kept)


def _published(
    state: LocalState, record: Record, task: Contract, case: Case, trees: Trees, replans: bool
) -> dict[str, bytes]:
    tree, folder = state.tree, f"{layout.CLOSED}{task.id}/"
    gone = (change.paths[0] for change in case.changes if change.old_mode != ABSENT)
    mask = mask_for(case.contracts, [*tracked_files(tree.git), *gone])
    report = masked_report(case, mask)
    files = {f"{folder}report.json": render_json(report).encode()}
    if earlier := read_if_there(os.path.join(tree.root, folder, "evidence.json")):
        files[f"{folder}evidence.json"] = earlier
    else:
        checkpoints = masked_evidence(saved_evidence(state, record, task.id), case, mask)
        if has_excess(report):  # then the last is this very one, and is given whole
            checkpoints[-1] |= {"reasons": report.reasons, "warnings": report.warnings}
            checkpoints[-1] |= {"paths_changed": report.observed.paths_changed}
            checkpoints[-1] |= {"commands": report.observed.commands, "earlier_commands": 0}
        outcome = "NEEDS_REPLAN" if replans else "CLOSED"
        evidence = {"version": 2, "task": task.id, "state": outcome, "checkpoints": checkpoints}
        evidence["widenings"] = saved_widenings(state, record, task.id)
        files[f"{folder}evidence.json"] = as_json(evidence)
    return files | {f"{folder}contract{layout.ending(task.path)}": task.text.encode()}


def _closable(task: Contract | None, replanning: bool, problems: Sequence[Finding]) -> Contract:
    if task is None:
        raise RefusedError("This branch has no task. Run `scopegate start ID` to name one.")
    for finding in problems:
        if finding.code == "task_ambiguous":
            fix = finding.advice or "Run `scopegate start ID` to name one."
            raise RefusedError(f"This branch brings several tasks. {fix}")
    if task.branches and task.path.startswith(layout.APPROVED):
        raise RefusedError(f"`{task.id}` is a standing task. Change it on the base branch instead.")
    if task.path.startswith(layout.CLOSED) and not replanning:
        raise RefusedError(f"`{task.id}` is already closed.")
    return task


def _draft(root: str, trees: Trees, task: Contract, successor: Successor) -> dict[str, bytes]:
    keys = {key: value for key, value in task.stated.items() if key != "branches"}
    keys |= {"id": successor.id, "supersedes": task.id, "owner": successor.owner}
    if successor.acceptance_ids:
        keys["acceptance_ids"] = list(successor.acceptance_ids)
    path, text = f"{layout.TASKS}{successor.id}.yml", contract_text(keys).encode()
    if read_if_there(os.path.join(root, path)) != text:
        refuse_if_taken(root, trees, successor.id, task.id)
    return {path: text}


def _keep_edits(state: LocalState, record: Record, trees: Trees) -> str | None:
    data = record.file and read_if_there(os.path.join(state.tree.root, record.file))
    if not (data and LocalFacts(state, state.tree, record, trees).is_modified()):
        return None
    name = f"{record.task}-{os.urandom(3).hex()}{layout.ending(record.file or '')}"
    replace_whole(path := state.path(record, "edited", name), data)
    return path


def _remove_from_tasks(root: str, task: Contract) -> list[str]:
    sealed = f"{layout.TASKS}{task.id}{layout.ending(task.path)}"
    path = task.path if task.path.startswith(layout.TASKS) else sealed
    if os.path.lexists(os.path.join(root, path)):
        os.remove(os.path.join(root, path))
    return [path]


def _tell(closed: Closed, state: str) -> None:
    name = closed.task
    say(f"Task {name} is {state}, in {layout.CLOSED}{name}/. It was {closed.report.state}.")
    blocks = [finding for finding in closed.report.findings if finding.severity == "block"]
    for finding in blocks[:20]:
        say(f"  - {finding.reason} ({finding.source or 'built in'}): {sentence(finding)}")
    if len(blocks) > 20:
        say(f"  - and {len(blocks) - 20:,} more, in report.json")
    if closed.edits_kept_at:
        say(f"The frozen text was closed. The edited file is kept as {closed.edits_kept_at}")
