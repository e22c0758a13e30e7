"""One run of the action. The exit code is the gate."""

import sys
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from scopegate.action.check_pull import check_pull
from scopegate.action.event import CommentEvent, GateEvent, read_event
from scopegate.action.runner import (
    Redactor,
    Runner,
    headline,
    set_outputs,
    show_report,
    write_files,
)
from scopegate.action.settings import Settings, read_input, read_settings
from scopegate.core.report import Report, error_report
from scopegate.debug import show_trace
from scopegate.github.connection import Connection

if TYPE_CHECKING:
    from scopegate.github.client import Client

_OBSERVE_NOTE = "Observe mode: the job passes although the change would be blocked."


def main(environ: Mapping[str, str]) -> int:
    runner = Runner(environ, Redactor(read_input(environ, "token")))
    # The second is set by a re-run with the runner's debug logging.
    if any(environ.get(name, "0") not in ("", "0") for name in ("SCOPEGATE_DEBUG", "RUNNER_DEBUG")):
        show_trace(sys.stdout, *runner.redact.secrets)
    settings = None
    try:
        settings = read_settings(environ)
        event = read_event(settings.event_name, settings.event_path)
        if isinstance(event, CommentEvent):
            return _run_comment_job(event, settings, runner)
        return _run_gate(event, settings, runner)
    except Exception as error:
        report = runner.redact.report(error_report(error))
        _hand_over(report, settings, runner)
        runner.annotate("error", headline(report))
        return report.exit_code


@cache
def _connect(connection: Connection) -> "Client":
    """On first use, so that importing requests can overlap the fetch."""
    from scopegate.github.client import Client

    return Client(connection)


def _run_comment_job(event: CommentEvent, settings: Settings, runner: Runner) -> int:
    from scopegate.action.comment_job import answer_comment

    runner.say(answer_comment(event, settings.workflow, _connect(settings.connection)))
    return 0


def _run_gate(event: GateEvent, settings: Settings, runner: Runner) -> int:
    try:
        report = check_pull(event, settings, lambda: _connect(settings.connection), runner)
    except Exception as error:
        report = error_report(error)
    excused = settings.observe_only and report.state == "blocked"
    if excused:
        report = report._replace(notes=(*report.notes, _OBSERVE_NOTE))
    report = runner.redact.report(report)
    _hand_over(report, settings, runner)
    if report.state != "allowed":
        runner.annotate("warning" if excused else "error", headline(report))
    from scopegate.action.publish import publish

    publish(report, event, settings, _connect(settings.connection), runner)
    return 0 if excused else report.exit_code


def _hand_over(report: Report, settings: Settings | None, runner: Runner) -> None:
    show_report(report, runner)
    with runner.optional("The step's outputs were not set."):
        set_outputs(report, runner)
    if settings:
        with runner.optional("A report file was not written."):
            write_files(report, settings)
