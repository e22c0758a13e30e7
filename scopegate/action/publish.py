"""Post a report to GitHub. Whatever fails here, the verdict stands."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

from scopegate.action.event import GateEvent
from scopegate.action.runner import Runner, headline
from scopegate.action.settings import Settings
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.finding import Finding
from scopegate.core.layout import GATE_JOB
from scopegate.core.recording import add_run
from scopegate.core.report import Report
from scopegate.github.check_run import MOST_ANNOTATIONS, NAME, Annotation, post_check_run
from scopegate.github.client import Client
from scopegate.github.comments import REPORT_BYTES, PreviousComment, compose, update_report_comment
from scopegate.github.pulls import read_pull
from scopegate.github.rules import BranchRules, read_rules
from scopegate.render.markdown import render_markdown
from scopegate.render.wording import inert, sentence

_LOG_ANNOTATIONS = 9  # the runner shows ten of a level, and the headline is one
_MESSAGE_CHARACTERS = 2000
_NOT_REQUIRED = (
    "\n> [!WARNING]\n> This check is not required, so a change that it blocks can still merge."
    " Require this job in the base branch's rules. `scopegate doctor` checks the whole set-up.\n"
)


def publish(
    report: Report,
    agent: str | None,
    event: GateEvent,
    settings: Settings,
    client: Client,
    runner: Runner,
) -> None:
    _post_check_run(report, event, settings, client, runner)
    _annotate_through_log(report, settings, runner)
    # The comment belongs to the pull request's own runs, which know the commit it is about.
    if settings.comment != "never" and not event.queued:
        with runner.optional("The comment was not updated; the verdict stands."):
            _comment(report, agent, event, settings, client, runner)
    # Warn if the check is not required. A workflow from another repository is: a ruleset runs it.
    if settings.workflow and not (event.queued or settings.observe_only or report.state == "error"):
        with suppress(Exception):
            if _is_surely_optional(runner.job, read_rules(client, event.base_branch)):
                runner.write_summary(_NOT_REQUIRED)


def _is_surely_optional(job: str, rules: BranchRules) -> bool:
    if not rules.checks:  # a branch with no rules may be a layer of a stack
        return not rules.workflows and (rules.on_default_branch or rules.code_owner_review)
    # A job that someone has rewritten may be required under any name.
    ours = (name for name in rules.checks if GATE_JOB in name.lower() and name != NAME)
    return job == GATE_JOB and not (rules.workflows or any(ours))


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
    """Annotate the first findings through the job's log, which shows them on the job itself.

    A fork's run can't post a check run, and GitHub may hide one in an old check suite.
    """
    for note in islice(annotations_of(report), _LOG_ANNOTATIONS):
        level = "error" if note.level == "failure" and not settings.observe_only else "warning"
        runner.annotate(level, note.message, title=note.title, file=note.path, line=str(note.line))


def _comment(
    report: Report,
    agent: str | None,
    event: GateEvent,
    settings: Settings,
    client: Client,
    runner: Runner,
) -> None:
    pull = read_pull(client, event.number)  # again, as a push may have come during the check
    if pull.head_commit != event.commit or not pull.is_open:
        runner.say("The pull request has moved on or is closed, so its comment is left alone.")
        return
    markdown = render_markdown(report, max_bytes=REPORT_BYTES)
    now = datetime.now(UTC)

    def new_body(previous: PreviousComment) -> str:
        record = add_run(previous.record(), report, event.commit, agent)
        return compose(markdown, record, now, "" if previous.is_altered else previous.body)

    update_report_comment(
        client,
        event.number,
        new_body,
        may_create=bool(report.findings) or (settings.comment == "always" and report.judged),
    )


def annotations_of(report: Report) -> Iterator[Annotation]:
    for finding in report.findings:
        for path, line in _places(finding._replace(source=report.line_in_a_file(finding))):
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
        return [(finding.subject, finding.lines[0] if finding.lines else 1)]
    if finding.source and not os.path.isabs(finding.source.file):
        return [(finding.source.file, max(1, finding.source.line))]
    return [(path, 1) for path in finding.files[:1]]
