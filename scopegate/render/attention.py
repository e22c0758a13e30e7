"""What a reviewer should look at first, whether or not it breaks a rule."""

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.change import ABSENT
from scopegate.core.finding import Finding
from scopegate.core.kinds import kind_of
from scopegate.core.report import Report
from scopegate.render.wording import Quote, clip, fold

_NAMES_SHOWN = 10


def comes_first(finding: Finding) -> bool:
    """Return whether it is about a file or a scope that was passed over, or else blocks.

    An overrun comes later, as what made the change so large is often among those.
    """
    reason = CATALOGUE[finding.code]
    if reason.subject == "PATH" or finding.code == "scope_unread":
        return True
    return finding.severity == "block" and not reason.is_budget


def new_dependencies(report: Report, quote: Quote) -> list[str]:
    """Return a row for each manifest that gains names, unless a sign-off lists them already."""
    listed: set[str] = set()
    for finding in report.findings:
        if (finding.code, finding.subject) == ("approval_required", "new_dependency"):
            listed.update(finding.files)
    rows = []
    for path, names in report.observed.new_dependencies:
        if names and path not in listed:
            shown = ", ".join(fold(names, _NAMES_SHOWN, lambda name: quote(clip(name))))
            rows.append(f"{shown} in {quote(clip(path))}")
    return rows


def ci_changes(report: Report, quote: Quote) -> list[str]:
    """Return a row for each changed workflow or other CI file that no finding names."""
    named = {finding.subject for finding in report.findings}
    rows = []
    for change in report.observed.changes:
        if change.path in named or "CI" not in map(kind_of, change.paths):
            continue
        row = quote(clip(change.path))
        if change.old_mode == ABSENT:
            row += " (new)"
        elif change.new_mode == ABSENT:
            row += " (deleted)"
        rows.append(row)
    return rows
