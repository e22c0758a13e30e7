"""The gate: observe, gather, decide. Every front end that gives a verdict comes through here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import TYPE_CHECKING

from scopegate.app.request import Request
from scopegate.app.view import View, open_view
from scopegate.core.errors import CheckError
from scopegate.observe.comparison import Comparison
from scopegate.observe.repository import Repository
from scopegate.observe.sandbox import Sandbox

if TYPE_CHECKING:
    from scopegate.core.case import Case
    from scopegate.core.report import Report


def check(request: Request) -> "Report":
    with opened(request) as (case, _):
        from scopegate.core.decide import decide

        return decide(case)


@contextmanager
def opened(request: Request) -> Iterator[tuple["Case", View | None]]:
    """The case, and the view that it was gathered from while that stays readable."""
    with ExitStack() as stack:
        outcome: list[tuple[Request, View | None] | Exception] = []

        def observe() -> None:
            try:
                outcome.append(_observe(request, stack))
            except Exception as error:
                outcome.append(error)

        # git works while the rules and the YAML parser are imported: each takes about as long.
        observer = Thread(target=observe, daemon=True)
        observer.start()
        import scopegate.contract.yaml_document
        import scopegate.core.decide  # noqa: F401
        from scopegate.app.gather import gather, gather_supplied

        observer.join()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        request, view = outcome[0]
        if view is None or request.observation is not None:
            yield gather_supplied(request, view), view
        else:
            yield gather(request, view), view


def _observe(request: Request, stack: ExitStack) -> tuple[Request, View | None]:
    if request.observation is not None:
        return request, _rules_only(request, stack)
    repository = Repository(request.directory, request.git_env)
    head = repository.resolve("HEAD" if request.head is None else request.head)
    base = (
        repository.default_base(head.branch)
        if request.base is None
        else repository.resolve(request.base)
    )
    request = request._replace(
        branch=request.branch or head.branch, base_branch=request.base_branch or base.branch
    )
    return request, open_view(stack.enter_context(Sandbox(repository)), request, base, head)


def _rules_only(request: Request, stack: ExitStack) -> View | None:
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
