"""Take secrets out before rendering, which would escape, cut and measure them."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from scopegate.core.report import Finding, Report
from scopegate.github.connection import encode_for_git
from scopegate.shell.redact import redact_secrets

_Value = TypeVar("_Value")


class Redactor:
    def __init__(self, token: str) -> None:
        self._secrets = (token, encode_for_git(token)) if token else ()
        self._known: dict[str, str] = {}  # findings repeat their messages and paths

    def __call__(self, text: str) -> str:
        if text not in self._known:
            self._known[text] = redact_secrets(text, self._secrets)
        return self._known[text]

    def report(self, report: Report) -> Report:
        return self._throughout(report)

    def _throughout(self, value: _Value) -> _Value:
        """Every string in nested records, so that a field added later is covered too."""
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
