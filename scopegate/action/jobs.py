"""The action's two jobs: check a pull request and publish the verdict, or answer a comment."""

import os
import posixpath
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice
from threading import Thread

from scopegate.action.event import CommentEvent, GateEvent, unidentified_in_queue
from scopegate.action.runner import Runner, hand_over, headline
from scopegate.action.settings import Settings
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.comments import Comment
from scopegate.core.errors import CheckError, ShallowHistoryError, failure
from scopegate.core.report import Finding, Report, error_report
from scopegate.gate.check import check
from scopegate.gate.request import Request
from scopegate.github.check_run import MOST_ANNOTATIONS, Annotation, post_check_run
from scopegate.github.client import Client
from scopegate.github.clone import Clone
from scopegate.github.comments import (
    REPORT_BYTES,
    approval_comments,
    compose,
    keep_comment,
    list_comments,
    permission_of,
)
from scopegate.github.pulls import Pull, final_target, read_pull
from scopegate.github.rerun import rerun_gate
from scopegate.render.markdown import render_markdown
from scopegate.render.wording import inert, sentence

_CHECK_TRIES = 2


BeginClone = Callable[[str], tuple[Clone, Thread]]  # of this head, with its early fetch


_OBSERVE_NOTE = "Observe mode: the job passes although the change would be blocked."
_LOG_ANNOTATIONS = 9  # the runner shows ten of a level, and the headline is one
_MESSAGE_CHARACTERS = 2000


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


def publish(
    report: Report, event: GateEvent, settings: Settings, client: Client, runner: Runner
) -> None:
    if not _post_check_run(report, event, settings, client, runner):
        _annotate_through_log(report, settings, runner)
    # The comment belongs to the pull request's own runs, which know the commit it is about.
    if settings.comment != "never" and not event.queued:
        with runner.optional("The comment was not updated; the verdict stands."):
            _comment(report, event, settings, client, runner)


def _post_check_run(
    report: Report, event: GateEvent, settings: Settings, client: Client, runner: Runner
) -> bool:
    blocked = "neutral" if settings.observe_only else "failure"
    conclusion = {"allowed": "success", "blocked": blocked, "error": "failure"}[report.state]
    with runner.optional("The check run was not posted in full; the verdict stands."):
        annotations = list(islice(annotations_of(report), MOST_ANNOTATIONS))
        summary = render_markdown(report)
        post_check_run(client, event.commit, conclusion, headline(report), summary, annotations)
        return True
    return False


def _annotate_through_log(report: Report, settings: Settings, runner: Runner) -> None:
    """Needs no token, so it works for forks."""
    for note in islice(annotations_of(report), _LOG_ANNOTATIONS):
        level = "error" if note.level == "failure" and not settings.observe_only else "warning"
        runner.annotate(level, note.message, title=note.title, file=note.path, line=str(note.line))


def _comment(
    report: Report, event: GateEvent, settings: Settings, client: Client, runner: Runner
) -> None:
    pull = read_pull(client, event.number)  # again, as a push may have come during the check
    if pull.head_commit != event.commit or not pull.is_open:
        runner.say("The pull request has moved on or is closed, so its comment is left alone.")
        return
    markdown = render_markdown(report, max_bytes=REPORT_BYTES)
    now = datetime.now(UTC)
    keep_comment(
        client,
        event.number,
        lambda previous: compose(markdown, report.state, event.commit, now, previous),
        may_create=settings.comment == "always" or bool(report.findings),
    )


def annotations_of(report: Report) -> Iterator[Annotation]:
    for finding in report.findings:
        for path, line in _places(finding):
            yield Annotation(
                path=path.encode(errors="replace").decode(),  # JSON can't hold other bytes
                line=line,
                level="warning" if finding.severity == "warning" else "failure",
                title=finding.code,
                message=_message(finding),
            )


def _message(finding: Finding) -> str:
    return inert(f"{sentence(finding)[:_MESSAGE_CHARACTERS]} — {finding.next_step}")


def _places(finding: Finding) -> list[tuple[str, int]]:
    if finding.subject and CATALOGUE[finding.code].subject == "PATH":
        return [(finding.subject, 1)]
    if finding.source and not os.path.isabs(finding.source.file):
        return [(finding.source.file, max(1, finding.source.line))]
    return [(path, 1) for path in finding.files[:1]]
