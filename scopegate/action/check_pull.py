"""From a gate event to a report: read the pull request, fetch its commits, and check them."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

from scopegate.action.event import GateEvent, unidentified_in_queue
from scopegate.action.runner import Runner
from scopegate.action.settings import Settings
from scopegate.core.errors import CheckError, ShallowHistoryError
from scopegate.core.report import Report
from scopegate.gate.request import Request
from scopegate.github.clone import Clone
from scopegate.github.pulls import Pull, final_target, read_pull

if TYPE_CHECKING:
    from scopegate.core.comments import Comment
    from scopegate.github.client import Client

_CHECK_TRIES = 2


def check_pull(
    event: GateEvent, settings: Settings, connect: "Callable[[], Client]", runner: Runner
) -> Report:
    head = read_pull(connect(), event.number).head_commit if event.queued else event.commit
    with tempfile.TemporaryDirectory(
        prefix="scopegate-sandbox-", ignore_cleanup_errors=True
    ) as directory:
        clone = Clone(os.path.realpath(directory), settings.connection, head)
        # The event's base is nearly always still the base. Fetching it now hides the time
        # that the API and the remaining imports take.
        early_fetch = Thread(target=_try_fetch, args=(clone, event.base_branch))
        early_fetch.start()
        try:
            client = connect()
            pull = read_pull(client, event.number)
            target = final_target(client, pull)
            if event.queued:
                _confirm_queued(event, pull, target)
            comments = _read_approvals(client, pull, runner)
            from scopegate.gate.check import check
        finally:
            early_fetch.join()
        rule_branches = (target, pull.default_branch)
        clone.fetch((pull.base_branch, *rule_branches))
        request = Request(
            directory=clone.directory,
            base=clone.tips[pull.base_branch],
            head=head,
            rules_from=tuple(dict.fromkeys(clone.tips[branch] for branch in rule_branches)),
            tasks=settings.tasks,
            contracts=settings.contracts,
            logs=settings.logs,
            context=settings.context,
            branch=pull.head_branch,
            base_branch=pull.base_branch,
            author=pull.author,
            comments=comments,
            own_workflow=settings.workflow,
            local_state=False,
            git_env=tuple(clone.environment.items()),
        )
        return _until_proved(lambda: check(request), clone, settings.connection.pause)


def _try_fetch(clone: Clone, branch: str) -> None:
    with suppress(Exception):  # what is missing gets fetched later, and that reports its failure
        clone.fetch((branch,), tries=1)
        clone.fetch_ahead(branch)


def _confirm_queued(event: GateEvent, pull: Pull, target: str) -> None:
    if event.base_branch not in (pull.base_branch, target):
        cause = f"Pull request {pull.number} does not target the queue's {event.base_branch}."
        raise unidentified_in_queue(cause)


def _read_approvals(client: "Client", pull: Pull, runner: Runner) -> "tuple[Comment, ...]":
    from scopegate.github.comments import approval_comments, list_comments

    with runner.optional("The comments could not be listed, so no approval counts."):
        return approval_comments(client, list_comments(client, pull.number))
    return ()


def _until_proved(check: Callable[[], Report], clone: Clone, pause: float) -> Report:
    tries = _CHECK_TRIES
    while True:
        try:
            return check()
        except ShallowHistoryError:
            if not clone.deepen():
                raise
        except CheckError as error:
            # The check fetches trees and blobs as it goes, and one dropped request fails it.
            tries -= 1
            if error.code != "git_error" or not tries:
                raise
            time.sleep(pause)
