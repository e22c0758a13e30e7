"""Write the runner's log, outputs, summary and files, less any secrets. None needs a token."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from scopegate.action.settings import Settings
from scopegate.core.finding import Finding
from scopegate.core.layout import GATE_JOB
from scopegate.core.report import Report
from scopegate.github.connection import encode_for_git
from scopegate.render.json import render_json
from scopegate.render.markdown import render_markdown
from scopegate.render.sarif import render_sarif
from scopegate.render.text import render_text
from scopegate.render.wording import blocked, inert, unjudged
from scopegate.shell.redact import redact_secrets

_Value = TypeVar("_Value")
_MESSAGE_ESCAPES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_PROPERTY_ESCAPES = {**_MESSAGE_ESCAPES, ord(":"): "%3A", ord(","): "%2C"}
_SUMMARY_BYTES = 1_000_000  # the runner drops a summary of over 1 MiB whole
_REASONS_CHARACTERS = 450_000  # outputs may total 1 MB, counted in UTF-16


class Redactor:
    """Removes the action's tokens and other secrets from a text, or from a whole report."""

    def __init__(self, *tokens: str) -> None:
        self.secrets = tuple(form for t in tokens if t for form in (t, encode_for_git(t)))
        self._known: dict[str, str] = {}  # findings repeat their messages and paths

    def __call__(self, text: str) -> str:
        if text not in self._known:
            self._known[text] = redact_secrets(text, self.secrets)
        return self._known[text]

    def report(self, report: Report) -> Report:
        return self._throughout(report)

    def _throughout(self, value: _Value) -> _Value:
        """Redact every string in nested records, so that a field added later is covered too."""
        result: Any = value
        if isinstance(value, str):
            result = self(value)
        elif isinstance(value, Mapping):
            result = {key: self._throughout(item) for key, item in value.items()}
        elif isinstance(value, tuple | list):
            result = getattr(value, "_make", type(value))(map(self._throughout, value))
        if isinstance(value, Finding):  # the verdict must not depend on what the token spells
            result = result._replace(code=value.code, severity=value.severity)
        return cast(_Value, result)


class Runner:
    def __init__(self, environ: Mapping[str, str], redact: Redactor) -> None:
        self._environ = environ
        self.redact = redact
        self.job = environ.get("GITHUB_JOB") or GATE_JOB  # its id; the runner gives no name

    def say(self, line: str) -> None:
        print(inert(self.redact(line)))

    def annotate(self, level: str, message: str, **properties: str) -> None:
        listed = ",".join(
            f"{key}={inert(self.redact(value)).translate(_PROPERTY_ESCAPES)}"
            for key, value in {"title": "scopegate", **properties}.items()
        )
        print(f"::{level} {listed}::{inert(self.redact(message)).translate(_MESSAGE_ESCAPES)}")

    @contextmanager
    def optional(self, consequence: str) -> Iterator[None]:
        """Run a block whose failure only logs a warning, and leaves the verdict as it is."""
        try:
            yield
        except Exception as error:
            self.annotate("warning", f"{consequence} {error}")

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        """Set the step's outputs. Each value must be a single line."""
        self._append("GITHUB_OUTPUT", "".join(f"{key}={value}\n" for key, value in outputs.items()))

    def write_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def _append(self, variable: str, text: str) -> None:
        if path := self._environ.get(variable):
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)


def headline(report: Report) -> str:
    return _outcome(report) + unjudged(report)


def _outcome(report: Report) -> str:
    if report.state == "allowed":
        count = len(report.warnings)
        return f"Allowed, with {count:,} warning{'s' * (count > 1)}" if count else "Allowed"
    codes = dict.fromkeys(f.code for f in report.findings if f.severity != "warning")
    verdict = blocked(report).capitalize() if report.state == "blocked" else "Could not check"
    return f"{verdict}: {', '.join(codes)}"[:250]


def show_report(report: Report, runner: Runner) -> None:
    print(render_text(report, on_github=True).rstrip("\n"))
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
        Path(settings.report_file).write_text(render_json(report), encoding="utf-8")
    if settings.sarif_file:
        Path(settings.sarif_file).write_text(render_sarif(report), encoding="utf-8")


def _as_many_as_fit(reasons: list[str]) -> str:
    room = _REASONS_CHARACTERS
    kept = []
    for reason in map(json.dumps, reasons):
        if len(reason) < room:
            kept.append(reason)
            room -= len(reason) + 1
    return f"[{','.join(kept)}]"


def hand_over(report: Report, settings: Settings | None, runner: Runner) -> None:
    """Give the report to the runner: as its log, summary and outputs, and any report files."""
    show_report(report, runner)
    with runner.optional("The step's outputs were not set."):
        set_outputs(report, runner)
    if settings:
        with runner.optional("A report file was not written."):
            write_files(report, settings)
