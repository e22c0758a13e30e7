"""The `/scopegate allow` line that a blocked report offers."""

from scopegate.contract.patterns import literal
from scopegate.core.allowances import allow_line
from scopegate.core.change import Change
from scopegate.core.layout import protected_paths
from scopegate.core.report import Report
from scopegate.core.rules.paths import judge_paths


def offer(report: Report, most: int) -> str:
    """Markdown for the line that would let the blocked files in. Empty where none would."""
    paths = _blocked_by_tasks_alone(report)
    if not (paths and most):
        return ""
    which = (
        f"the first {most:,} of {len(paths):,} files"
        if len(paths) > most
        else "the files out of scope"
    )
    line = allow_line([literal(path) for path in paths[:most]])
    return f"**To allow** {which}, a maintainer comments:\n\n```\n{line}\n```"


def _blocked_by_tasks_alone(report: Report) -> list[str]:
    outside = [finding for finding in report.findings if finding.code == "path_out_of_scope"]
    changes = tuple(Change(finding.subject) for finding in outside if finding.subject)
    above = [applied.contract for applied in report.applied_contracts if not applied.is_task]
    findings = judge_paths(above, changes, protected_paths())
    barred = {finding.subject for finding in findings if finding.severity == "block"}
    blocked = [finding.subject for finding in outside if finding.severity == "block"]
    return [path for path in blocked if path and path not in barred]
