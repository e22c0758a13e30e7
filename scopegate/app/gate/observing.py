"""From a request to a view of the repository: pick the refs, and have git compare them."""

import os
from contextlib import ExitStack, suppress
from typing import NamedTuple

from scopegate.app.gate.request import Request, Stored
from scopegate.app.gate.view import View
from scopegate.core import layout
from scopegate.core.errors import CheckError
from scopegate.observe.comparison import Comparison, compare
from scopegate.observe.diff import diff
from scopegate.observe.history import merge_bases
from scopegate.observe.repository import Ref, Repository
from scopegate.observe.sandbox import Sandbox
from scopegate.observe.snapshot import snapshot

_PAPERWORK = (layout.TASKS, layout.CLOSED, layout.LOGS, layout.ROOT_CONTRACT)


class Observed(NamedTuple):
    request: Request  # with the base and the branches filled in
    view: View | None  # None only for a supplied observation with no repository
    stored: Stored | None = None


def observe(request: Request, stack: ExitStack) -> Observed:
    if request.observation is not None:
        return Observed(request, _base_alone(request, stack))
    repository = Repository(request.directory, request.git_env)
    head = repository.resolve("HEAD" if request.head is None else request.head)
    stored = request.stored or (_stored_for(repository, head) if request.local_state else None)
    branch = head.branch or (stored.tree.branch if stored else None)
    base = _base(repository, request, stored, head, branch)
    request = request._replace(
        base=base.full_name or base.commit,
        branch=request.branch or branch,
        base_branch=request.base_branch or base.branch,
    )
    sandbox = stack.enter_context(Sandbox(repository))
    if request.contracts_only:
        frozen = bool(stored and stored.record and stored.record.is_frozen)
        comparison = _paperwork(sandbox, base.commit, head.commit, frozen)
    else:
        tip = (
            snapshot(sandbox, head.commit, request.staged) if request.head is None else head.commit
        )
        comparison = compare(sandbox, base.commit, tip)
    return Observed(request, View(sandbox, comparison, head.commit, request.rules_from), stored)


def _stored_for(repository: Repository, head: Ref) -> Stored | None:
    homes = (os.path.join(d, "scopegate") for d in (repository.common_dir, repository.git_dir))
    if repository.root is None or not (
        layout.STATE_DIR in os.environ or any(map(os.path.isdir, homes))
    ):
        return None
    if not head.full_name.startswith(("refs/heads/", "HEAD")):
        return None
    from scopegate.store.checkout import WorkTree
    from scopegate.store.state import LocalState

    tree = WorkTree(repository.root, os.path.realpath(repository.git_dir), head.branch)
    state = LocalState(tree)
    return Stored(state, tree, state.record_for_command(tree))


def _base(
    repository: Repository, request: Request, stored: Stored | None, head: Ref, branch: str | None
) -> Ref:
    if request.base is not None:
        return repository.resolve(request.base)
    if stored and stored.record and stored.record.base:
        with suppress(CheckError):  # a stack's base branch goes once it has merged
            return repository.freshest(repository.resolve(stored.record.base))
    if request.contracts_only:
        # A cloud job may have only its own branch, whose policy then has to serve.
        return repository.usual_base(branch) or Ref(head.commit)
    return repository.default_base(branch)


def _paperwork(sandbox: Sandbox, base: str, head: str, frozen: bool) -> Comparison:
    """Enough to tell which contracts apply, even in a shallow clone or a broken work tree."""
    old = base
    with suppress(CheckError):
        old = merge_bases(sandbox, base, head)[0]
    tip = head if frozen else snapshot(sandbox, head, staged=False, only=_PAPERWORK)
    return Comparison(base, old, old, tip, *diff(sandbox, old, tip, *_PAPERWORK))


def _base_alone(request: Request, stack: ExitStack) -> View | None:
    """A supplied observation needs no repository, but obeys the policy of one that is there."""
    try:
        repository = Repository(request.directory, request.git_env)
    except CheckError as error:
        absent = "not a git repository" in str(error) or "could not be started" in str(error)
        if absent and request.base is None:
            return None
        raise
    base = repository.usual_base() if request.base is None else repository.resolve(request.base)
    if base is None:
        return None
    sandbox = stack.enter_context(Sandbox(repository))
    commit = base.commit
    return View(sandbox, Comparison(commit, commit, commit, commit, [], []), commit)
