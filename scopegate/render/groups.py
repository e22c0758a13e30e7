"""Findings by code, with whatever they share said once."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from scopegate.core.errors import Source
from scopegate.core.report import Finding
from scopegate.render.escape import introduce
from scopegate.render.wording import Quote, clip, fold

Value = TypeVar("Value")
_DETAILS_SHOWN = 10


class Group(NamedTuple):
    """The shared fields are None where the findings differ; each row then gives its own."""

    findings: list[Finding]
    message: str | None
    details: tuple[str, ...] | None
    source: Source | None
    next_step: str | None

    @property
    def first(self) -> Finding:
        """Stands for all of them in code, severity and approval."""
        return self.findings[0]

    @property
    def listed(self) -> list[Finding]:
        """The findings that need a row. A lone one is told in full by `lead`."""
        return self.findings if len(self.findings) > 1 else []

    def lead(self, quote: Quote) -> str | None:
        if self.message is None:
            return None
        said = introduce(self.message.rstrip(".:") + ".", _details(self.details or (), quote))
        return said if self.listed else _about(self.first, said, quote)

    def row(self, finding: Finding, quote: Quote) -> str:
        said = _details(finding.details, quote) if self.details is None else ""
        if self.message is None:
            said = introduce(finding.message, said)
        row = _about(finding, said, quote) or finding.message
        if finding.source and not self.source:
            row += f" ({quote(clip(str(finding.source)))})"
        if self.next_step is None and not finding.approved_by:
            row += f" — Next: {finding.next_step}"
        return row

    def approval(self, quote: Quote) -> str | None:
        """Takes the place of the next step."""
        who, reason = self.first.approved_by, self.first.approval_reason
        if not who:
            return None
        because = f", with the reason: {quote(clip(reason))}" if reason else ""
        return f"Approved by {quote(clip(who))}{because}"


def group_findings(findings: Iterable[Finding]) -> list[Group]:
    """In the findings' own order, which has blocks first."""
    by_kind: dict[tuple[str | None, ...], list[Finding]] = {}
    for finding in findings:
        kind = (finding.code, finding.severity, finding.approved_by, finding.approval_reason)
        by_kind.setdefault(kind, []).append(finding)
    return [_group(members) for members in by_kind.values()]


def _group(members: list[Finding]) -> Group:
    message = _shared({finding.message for finding in members})
    return Group(
        members,
        message,
        _shared({finding.details for finding in members}) if message else None,
        _shared({finding.source for finding in members}),
        _shared({finding.next_step for finding in members}),
    )


def _shared(values: set[Value]) -> Value | None:
    return values.pop() if len(values) == 1 else None


def _details(details: tuple[str, ...], quote: Quote) -> str:
    return ", ".join(fold(details, _DETAILS_SHOWN, lambda detail: quote(clip(detail))))


def _about(finding: Finding, said: str, quote: Quote) -> str:
    subject = "" if finding.subject is None else quote(clip(finding.subject))
    return " — ".join(filter(None, (subject, said)))
