"""Hand a report to the job: its log, outputs, summary and files. None of this needs a token."""

import json
from pathlib import Path

from scopegate.action.runner import Runner
from scopegate.action.settings import Settings
from scopegate.core.comments import COMMAND
from scopegate.core.report import Report
from scopegate.render.markdown import render_markdown
from scopegate.render.text import render_text
from scopegate.render.wording import unjudged

_SUMMARY_BYTES = 1_000_000  # the runner drops a summary of over 1 MiB whole
_REASONS_CHARACTERS = 450_000  # outputs may total 1 MB, counted in UTF-16


def headline(report: Report) -> str:
    return _outcome(report) + unjudged(report)


def _outcome(report: Report) -> str:
    if report.state == "allowed":
        count = len(report.warnings)
        return f"Allowed, with {count:,} warning{'s' * (count > 1)}" if count else "Allowed"
    codes = dict.fromkeys(f.code for f in report.findings if f.severity != "warning")
    verdict = "Blocked" if report.state == "blocked" else "Could not check"
    return f"{verdict}: {', '.join(codes)}"[:250]


def show_report(report: Report, runner: Runner) -> None:
    print(render_text(report).rstrip("\n"))
    if report.approvals_needed:  # the text report speaks of the command line's flag
        print(f"On GitHub, approve with a comment instead: {COMMAND} DIGEST [DIGEST...]")
    with runner.optional("The job summary was not written."):
        runner.write_summary(render_markdown(report, max_bytes=_SUMMARY_BYTES))


def set_outputs(report: Report, runner: Runner) -> None:
    runner.set_outputs(
        {
            "allowed": json.dumps(report.state == "allowed"),
            "state": report.state,
            "reasons": _as_many_as_fit(report.reasons),
        }
    )


def write_files(report: Report, settings: Settings) -> None:
    if settings.report_file:
        from scopegate.render.json import render_json

        Path(settings.report_file).write_text(render_json(report), encoding="utf-8")
    if settings.sarif_file:
        from scopegate.render.sarif import render_sarif

        Path(settings.sarif_file).write_text(render_sarif(report), encoding="utf-8")


def _as_many_as_fit(reasons: list[str]) -> str:
    room = _REASONS_CHARACTERS
    kept = []
    for reason in map(json.dumps, reasons):
        if len(reason) < room:
            kept.append(reason)
            room -= len(reason) + 1
    return f"[{','.join(kept)}]"
