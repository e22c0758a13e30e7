"""Post a report to GitHub. Whatever fails here, the verdict stands."""

from datetime import UTC, datetime
from itertools import islice

from scopegate.action.annotations import annotations_of
from scopegate.action.event import GateEvent
from scopegate.action.results import headline
from scopegate.action.runner import Runner
from scopegate.action.settings import Settings
from scopegate.core.report import Report
from scopegate.github.check_run import MOST_ANNOTATIONS, post_check_run
from scopegate.github.client import Client
from scopegate.github.comment_body import REPORT_BYTES, compose
from scopegate.github.own_comment import keep_comment
from scopegate.github.pulls import read_pull
from scopegate.render.markdown import render_markdown

_LOG_ANNOTATIONS = 9  # the runner shows ten of a level, and the headline is one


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
