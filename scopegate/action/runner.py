"""The runner's log, outputs and job summary."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from scopegate.action.redaction import Redactor
from scopegate.render.escape import inert

_MESSAGE_ESCAPES = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_PROPERTY_ESCAPES = {**_MESSAGE_ESCAPES, ord(":"): "%3A", ord(","): "%2C"}


class Runner:
    def __init__(self, environ: Mapping[str, str], redact: Redactor) -> None:
        self._environ = environ
        self.redact = redact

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
        """A step whose failure is logged, and leaves the verdict as it is."""
        try:
            yield
        except Exception as error:
            self.annotate("warning", f"{consequence} {error}")

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        """Each value is one line."""
        self._append("GITHUB_OUTPUT", "".join(f"{key}={value}\n" for key, value in outputs.items()))

    def write_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def _append(self, variable: str, text: str) -> None:
        if path := self._environ.get(variable):
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)
