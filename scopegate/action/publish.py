"""Post a report to GitHub. Whatever fails here, the verdict stands."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

from scopegate.action.event import GateEvent
from scopegate.action.runner import Runner, headline
from scopegate.action.settings import Settings
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.report import Finding, Report
from scopegate.github.check_run import MOST_ANNOTATIONS, Annotation, post_check_run
from scopegate.github.client import Client
from scopegate.github.comments import (
    REPORT_BYTES,
    compose,
    keep_comment,
)
from scopegate.github.pulls import read_pull
from scopegate.render.markdown import render_markdown
from scopegate.render.wording import inert, sentence

_LOG_ANNOTATIONS = 9  # the runner shows ten of a level, and the headline is one
_MESSAGE_CHARACTERS = 2000


def publish(
    report: Report, event: GateEvent, settings: Settings, client: Client, runner: Runner
) -> None:
    _post_check_run(report, event, settings, client, runner)
    _annotate_through_log(report, settings, runner)
    # The comment belongs to the pull request's own runs, which know the commit it is about.
    if settings.comment != "never" and not event.queued:
        with runner.optional("The comment was not updated; the verdict stands."):
            _comment(report, event, settings, client, runner)


def _post_check_run(
    report: Report, event: GateEvent, settings: Settings, client: Client, runner: Runner
) -> None:
    blocked = "neutral" if settings.observe_only else "failure"
    conclusion = {"allowed": "success", "blocked": blocked, "error": "failure"}[report.state]
    with runner.optional("The check run was not posted in full; the verdict stands."):
        annotations = list(islice(annotations_of(report), MOST_ANNOTATIONS))
        summary = render_markdown(report)
        post_check_run(client, event.commit, conclusion, headline(report), summary, annotations)


def _annotate_through_log(report: Report, settings: Settings, runner: Runner) -> None:
    """Shown on the job itself. A fork has no check run, and GitHub may hide one in an old suite."""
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
