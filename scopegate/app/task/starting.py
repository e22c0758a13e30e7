"""`start`: a person freezes a task for this branch."""

import os
from contextlib import ExitStack

from scopegate.app.gate.bookkeeping import read_paperwork
from scopegate.app.gate.gather import gather
from scopegate.app.gate.library import Library
from scopegate.app.gate.local import frozen_task
from scopegate.app.gate.observing import Observed, observe
from scopegate.app.gate.request import Request
from scopegate.app.guard.binding import bind, with_new_run
from scopegate.app.task.feature_list import FeatureFile
from scopegate.core import layout, lifecycle, limits
from scopegate.core.case import Case
from scopegate.core.contract import Contract
from scopegate.core.errors import RefusedError
from scopegate.core.text import decode
from scopegate.observe.files import read_file
from scopegate.observe.process import user_git
from scopegate.store.branch import BranchStore
from scopegate.store.counter import Counter
from scopegate.store.files import below
from scopegate.store.task_state import TaskState, load_state, save_state


def start(store: BranchStore, name: str, base: str | None) -> tuple[Contract, TaskState, list[str]]:
    """The task, the new state, and other tasks' files that would make the change ambiguous."""
    with ExitStack() as stack:
        totals = stack.enter_context(Counter(store))
        old = load_state(store)
        request = Request(
            store.root, base or _if_it_resolves(store, old), contracts_only=True, local_state=False
        )
        observed = observe(request, stack)
        if not request.base and (local := _base_with_first_policy(observed)):
            observed = observe(request._replace(base=local), stack)
        file, data = _find(store, observed, name)
        state = old._replace(file=file, text=decode(data, file, "contract_invalid"))
        task = frozen_task(state)
        assert task
        again = old.text is not None and old.task == task.id
        state = state._replace(
            task=task.id,
            state=lifecycle.RUNNING,
            starts=old.starts + 1 if again else 1,
            base=_remembered_base(store, observed, given=request.base is not None),
            approved=tuple(dict.fromkeys((*old.approved, task.digest))),
        )
        case = gather(observed._replace(stored=(store, state)))
        _refuse_if_unfit(store, case, task, old)
        if state.run_task != task.id:
            state = with_new_run(store, state, task, case)
        save_state(store, state)
        bind(store, totals)
        totals["sessions"] = []
        replaced = {task.id, *case.superseded.get(task.id, ())}
        brought = read_paperwork(Library(observed.view)).brought if observed.view else []
        return task, state, [other.path for other in brought if other.id not in replaced]


def _if_it_resolves(store: BranchStore, old: TaskState) -> str | None:
    """The remembered base, while its task goes on and it has not been deleted."""
    if old.base is None or old.state == lifecycle.CLOSED:
        return None
    gone = user_git(store.root).attempt("rev-parse", "--verify", "--quiet", old.base)[0]
    return None if gone else old.base


def _base_with_first_policy(observed: Observed) -> str | None:
    """Straight after `init`, the policy is on the local base branch and not yet pushed."""
    request, view, _ = observed
    if view is None or view.policy_paths(view.rules) or request.base_branch is None:
        return None
    local = f"refs/heads/{request.base_branch}"
    status, commit, _ = view.sandbox.repository.git.attempt("rev-parse", "--verify", "-q", local)
    return local if not status and view.policy_paths(commit.strip()) else None


def _find(store: BranchStore, observed: Observed, name: str) -> tuple[str, bytes]:
    """The task's file, from the root where it is inside, and its content."""
    view = observed.view
    assert view
    if not (name.lower().endswith(layout.ENDINGS) or "/" in name):
        drafts = (os.path.join(store.root, layout.TASKS, name + end) for end in layout.ENDINGS)
        if draft := next(filter(os.path.isfile, drafts), None):
            name = draft
        elif task := Library(view).approved(name):
            return task.path, task.text.encode()
        elif task := Library(view).named(view.comparison.new, layout.TASKS, name):
            name = os.path.join(store.root, task.path)
        else:
            raise RefusedError(
                f"task_missing: there is no task `{name}` in {layout.TASKS} or, on the base, in"
                f' {layout.APPROVED}. Draft one with `scopegate new {name} --goal "..."`.'
            )
    file = os.path.realpath(name)
    return below(store.root, file) or file, read_file(
        name, limits.CONTRACT_BYTES, "contract_missing"
    )


def _remembered_base(store: BranchStore, observed: Observed, given: bool) -> str | None:
    """Work on the base branch itself is measured from here, or each commit would hide itself."""
    request, view, _ = observed
    if view and request.base == view.head and len(_branches(store)) > 1 and not given:
        raise RefusedError("There is no `main` or `master` here. Name the base with `--base REF`.")
    on_base = request.base_branch is not None and request.base_branch == store.branch
    return view.comparison.merge_base if view and on_base else request.base


def _branches(store: BranchStore) -> list[str]:
    return user_git(store.root).run("for-each-ref", "--count=2", "refs/heads").splitlines()


def _refuse_if_unfit(store: BranchStore, case: Case, task: Contract, old: TaskState) -> None:
    if not layout.is_safe_id(task.id):
        raise RefusedError(f"`{task.id}` is not a safe file name. Give the task an `id`.")
    if any(finding.reason == f"task_closed:{task.id}" for finding in case.selection):
        raise RefusedError(f"task_closed:{task.id}: it is closed on the base. Draft a new task.")
    has_run = any(run.commands for run in case.runs)
    replaces = old.task in (task.id, *case.superseded.get(task.id, ()))
    if old.text is not None and old.starts and has_run and not replaces:
        raise RefusedError(
            f"`{old.task}` is under way on this branch. Run `scopegate replan` to replace it, or"
            f" start `{task.id}` on a branch of its own."
        )
    path = case.policy.feature_list if case.policy else None
    if path and os.path.exists(os.path.join(store.root, path)):
        active = [
            feature.id for feature in FeatureFile(store.root, path).with_status("in_progress")
        ]
        if len(active) > 1:
            raise RefusedError(
                f"feature_multiple_in_progress: {', '.join(active)}. Set all but one aside with"
                " `scopegate feature block ID`."
            )
