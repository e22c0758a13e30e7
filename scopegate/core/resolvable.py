"""Which of a report's blocks the agent can clear without a person."""

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.report import Finding, Report

_CLEARED_BY_VERIFYING = (
    "acceptance_missing",
    "acceptance_failed",
    "acceptance_stale",
    "command_log_missing",
)
_ABOUT_CONTENT = ("Paths", "Size", "Features", "Could not check")


def for_the_agent(report: Report) -> list[Finding]:
    return [
        finding
        for finding in report.findings
        if finding.severity != "warning" and CATALOGUE[finding.code].resolver == "agent"
    ]


def before_verifying(report: Report) -> list[Finding]:
    return [f for f in for_the_agent(report) if f.code not in _CLEARED_BY_VERIFYING]


def before_committing(report: Report) -> list[Finding]:
    """Work in progress may be saved; what would have to be undone may not."""
    return [f for f in for_the_agent(report) if CATALOGUE[f.code].group in _ABOUT_CONTENT]
