"""`scopegate start`: a person freezes a task for this branch."""

import os
from contextlib import ExitStack

from scopegate.commands.feature import FeatureFile
from scopegate.commands.terminal import parser_for, say
from scopegate.core import layout, limits
from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.errors import RefusedError
from scopegate.core.text import decode
from scopegate.files import below, read_file
from scopegate.gate.case import build_case
from scopegate.gate.contracts import ContractFiles
from scopegate.gate.local import frozen_task
from scopegate.gate.paperwork import read_paperwork
from scopegate.gate.request import Request, StoredState
from scopegate.gate.trees import Trees, find_trees
from scopegate.git.branches import has_several_branches, object_named
from scopegate.git.repository import Repository
from scopegate.git.work_tree import WorkTree
from scopegate.guard.compile import Compiler, has_landed, record_for
from scopegate.guard.invocation import state_of
from scopegate.state.local_state import LocalState
from scopegate.state.record import Record


def start(argv: list[str]) -> int:
    parser = parser_for(
        "start",
        "Freeze a task for this branch, and start its clock and log. For a person to run.\n"
        "Run again, it takes up edits to the task and grants one more time budget.",
        "start fix-timeout",
    )
    parser.add_argument("task", metavar="ID|FILE")
    parser.add_argument("--base", metavar="REF", help="the branch that the work will merge into")
    args = parser.parse_args(argv)
    state = state_of(Repository())
    task, record, others = start_task(state, args.task, args.base)
    base = (record.base or "").removeprefix("refs/heads/").removeprefix("refs/remotes/")
    say(f"Task {task.id} is RUNNING on {state.tree.branch or 'a detached HEAD'}, against {base}.")
    if task.time_budget_minutes is not None:
        say(f"Time granted: {task.time_budget_minutes * record.time_grants:g} minutes in all.")
    for path in others:
        say(
            f"This branch also brings {path}, and a pull request can have only one task. Remove it,"
            " name it in `supersedes`, or use another branch."
        )
    return 0


def start_task(
    state: LocalState, name: str, base: str | None
) -> tuple[Contract, Record, list[str]]:
    """Freeze the named task for this branch, and start its clock.

    Returns the task, its record, and other tasks' files that would make the change ambiguous.
    """
    state.may_defer = False
    with state, ExitStack() as stack:
        tree, old = state.tree, state.record_on(state.tree)
        request = Request(
            tree.root, base or _if_it_resolves(tree, old), contracts_only=True, local_state=False
        )
        trees = find_trees(request, stack)
        if not request.base and (local := _base_with_first_policy(trees)):
            trees = find_trees(request._replace(base=local), stack)
        file, data = _find(tree, trees, name)
        trial = Record.on_trial(file, decode(data, file, "contract_invalid"))
        task = frozen_task(trial)
        assert task
        base = _remembered_base(tree, trees, given=request.base is not None)
        trees.stored = StoredState(state, tree, trial)
        case = build_case(request, trees)
        if any(finding.reason == f"task_closed:{task.id}" for finding in case.selection):
            raise RefusedError(
                f"task_closed:{task.id}: it is closed on the base. Draft a new task."
            )
        replaced = {task.id, *case.superseded.get(task.id, ())}
        is_another = old and old.task not in replaced and _is_under_way(state, old)
        if old and is_another and not has_landed(state, old, trees):
            raise RefusedError(
                f"`{old.task}` is under way on this branch. Run `scopegate replan` to replace it,"
                f" or start `{task.id}` on a branch of its own."
            )
        _refuse_if_unfit(tree, case, task)
        record = record_for(state, tree, old, task, case, trees)
        if state.branches_of(record) and record is not old:
            state.join(tree, record)
        state.point(tree, record)
        if record.task != task.id:
            record.note_found(on_base=trees.entry(trees.comparison.base, file) is not None)
        record.start(task, file, base)
        Compiler(state, None, freezes=False).compile(tree, record)
        brought = read_paperwork(ContractFiles(trees)).brought
        return task, record, [other.path for other in brought if other.id not in replaced]


def _is_under_way(state: LocalState, record: Record) -> bool:
    """Say whether the record's task was started, has logged a command, and has no other branch.

    Starting another task here would then end that record.
    """
    has_run = any(b'"type":"command"' in state.log(record, run) for run in record.runs)
    return record.started and has_run and len(state.branches_of(record)) < 2


def _if_it_resolves(tree: WorkTree, old: Record | None) -> str | None:
    """Return the base that the record remembers, unless its task is closed or the ref is gone."""
    if old is None or old.base is None or old.state == "CLOSED":
        return None
    return old.base if object_named(tree.git, old.base) else None


def _base_with_first_policy(trees: Trees) -> str | None:
    """Return the local base branch if it has a policy and the base in use has none.

    That happens straight after `init`, when the policy is committed but not yet pushed.
    """
    request = trees.request
    if trees.has_policy(trees.rules) or request.base_branch is None:
        return None
    local = f"refs/heads/{request.base_branch}"
    commit = object_named(trees.repository.git, local)
    return local if commit and trees.has_policy(commit) else None


def _find(tree: WorkTree, trees: Trees, name: str) -> tuple[str, bytes]:
    """Find a task by id or path. Return its file and content.

    A file inside the work tree is given by its path from the root.
    """
    if not (name.lower().endswith(layout.ENDINGS) or "/" in name):
        drafts = (os.path.join(tree.root, layout.TASKS, name + end) for end in layout.ENDINGS)
        files = ContractFiles(trees)
        if draft := next(filter(os.path.isfile, drafts), None):
            name = draft
        elif task := files.approved(name):
            return task.path, task.text.encode()
        elif task := files.named(trees.comparison.new, layout.TASKS, name):
            name = os.path.join(tree.root, task.path)
        else:
            raise RefusedError(
                f"task_missing: there is no task `{name}` in {layout.TASKS} or, on the base, in"
                f' {layout.APPROVED}. Draft one with `scopegate new {name} --goal "..."`.'
            )
    file = os.path.realpath(name)
    return below(tree.root, file) or file, read_file(
        name, limits.CONTRACT_BYTES, "contract_missing"
    )


def _remembered_base(tree: WorkTree, trees: Trees, given: bool) -> str | None:
    """Return the base to store in the task's record, or refuse if one must be named.

    On the base branch itself, that is a fixed commit. Otherwise the base would move with each new
    commit, and hide it.
    """
    request = trees.request
    if request.base == trees.head and has_several_branches(tree.git) and not given:
        raise RefusedError("There is no `main` or `master` here. Name the base with `--base REF`.")
    on_base = request.base_branch is not None and request.base_branch == tree.branch
    return trees.comparison.merge_base if on_base else request.base


def _refuse_if_unfit(tree: WorkTree, case: Case, task: Contract) -> None:
    if not layout.is_safe_id(task.id):
        raise RefusedError(f"`{task.id}` is not a safe file name. Give the task an `id`.")
    path = case.policy.feature_list if case.policy else None
    if path and os.path.exists(os.path.join(tree.root, path)):
        active = [feature.id for feature in FeatureFile(tree.root, path).with_status("in_progress")]
        if len(active) > 1:
            raise RefusedError(
                f"feature_multiple_in_progress: {', '.join(active)}. Set all but one aside with"
                " `scopegate feature block ID`."
            )
