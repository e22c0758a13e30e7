"""The action's two jobs: the gate on a pull request, and the answer to a comment."""

import posixpath
import time
from collections.abc import Callable
from threading import Thread

from scopegate.action.event import CommentEvent, GateEvent, unidentified_in_queue
from scopegate.action.publish import publish
from scopegate.action.runner import Runner, hand_over, headline
from scopegate.action.settings import Settings
from scopegate.core.comments import Comment
from scopegate.core.errors import CheckError, ShallowHistoryError, failure
from scopegate.core.report import Report, error_report
from scopegate.gate.check import check
from scopegate.gate.request import Request
from scopegate.github.client import Client
from scopegate.github.clone import Clone
from scopegate.github.comments import approval_comments, list_comments, permission_of
from scopegate.github.pulls import Pull, final_target, read_pull
from scopegate.github.rerun import rerun_gate

_CHECK_TRIES = 2


BeginClone = Callable[[str], tuple[Clone, Thread]]  # of this head, with its early fetch


_OBSERVE_NOTE = "Observe mode: the job passes although the change would be blocked."


def run_gate(event: GateEvent, settings: Settings, runner: Runner, begin_clone: BeginClone) -> int:
    client = Client(settings.connection)
    try:
        report = _check_pull(event, settings, client, runner, begin_clone)
    except Exception as error:
        report = error_report(error)
    excused = settings.observe_only and report.state == "blocked"
    if excused:
        report = report._replace(notes=(*report.notes, _OBSERVE_NOTE))
    report = runner.redact.report(report)
    hand_over(report, settings, runner)
    if report.state != "allowed":
        runner.annotate("warning" if excused else "error", headline(report))
    publish(report, event, settings, client, runner)
    return 0 if excused else report.exit_code


def _check_pull(
    event: GateEvent, settings: Settings, client: Client, runner: Runner, begin_clone: BeginClone
) -> Report:
    """Read the pull request, fetch its commits, and check them."""
    head = read_pull(client, event.number).head_commit if event.queued else event.commit
    clone, early_fetch = begin_clone(head)
    pull = read_pull(client, event.number)
    target = final_target(client, pull)
    if event.queued:
        _confirm_queued(event, pull, target)
    comments = _read_approvals(client, pull, runner)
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


def _confirm_queued(event: GateEvent, pull: Pull, target: str) -> None:
    if event.base_branch not in (pull.base_branch, target):
        cause = f"Pull request {pull.number} does not target the queue's {event.base_branch}."
        raise unidentified_in_queue(cause)


def _read_approvals(client: Client, pull: Pull, runner: Runner) -> tuple[Comment, ...]:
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


def answer_comment(event: CommentEvent, settings: Settings) -> str:
    """Gives no verdict, and only has the gate job run again. Returns a line for the log."""
    client, workflow = Client(settings.connection), settings.workflow
    if event.number is None:
        return "Nothing to do: the comment is not on a pull request."
    if event.by_bot or not any(map(_is_command, event.bodies)):
        return "Nothing to do: the comment is not a person's `/scopegate` command."
    # Where the lookup fails, run the gate: it decides for itself, and a withdrawn approval
    # must not keep its green check.
    if permission_of(client, event.author) in ("read", "none"):
        return f"Nothing to do: {event.author} has no write permission."
    pull = read_pull(client, event.number)
    if not pull.is_open:
        return "Nothing to do: the pull request is closed."
    if workflow is None:
        cause = "GITHUB_WORKFLOW_REF names no workflow of this repository."
        raise failure("github_error", cause, "Put the comment job in the gate's own workflow.")
    if rerun_gate(client, posixpath.basename(workflow), pull):
        return f"The gate job of pull request {pull.number} will run again."
    return f"A gate job of pull request {pull.number} is starting, and will read the comment."


def _is_command(body: str) -> bool:
    return body.lstrip().startswith("/scopegate")
