"""The JSON report, mapped by hand so that a renamed record cannot change the wire format."""

import json
from itertools import groupby
from operator import attrgetter

from scopegate.core.contract import AppliedContract
from scopegate.core.finding import Finding, Usage
from scopegate.core.report import ApprovalNeeded, Report, Summary
from scopegate.render.wording import notes, sentence

_dumps = json.JSONEncoder(ensure_ascii=False).encode
_all_but_the_subject = attrgetter(*(set(Finding._fields) - {"subject", "files"}))
_STANDARD_CHECKS = {
    "files_changed": 0,
    "max_files_changed": None,
    "diff_lines": 0,
    "max_diff_lines": None,
    "commands": 0,
    "max_commands": None,
}


def render_json(report: Report) -> str:
    fields = {
        "version": 1,
        "allowed": report.state == "allowed",
        "state": report.state,
        "judged": report.judged,
        "reasons": report.reasons,
        "warnings": report.warnings,
        "checks": _checks(report.usages),
        "findings": report.findings,
        "contracts": [_contract(applied) for applied in report.applied_contracts],
        "approvals_needed": [_approval(needed) for needed in report.approvals_needed],
        "ignored_approvals": [
            {"author": ignored.author, "why": ignored.why} for ignored in report.ignored_approvals
        ],
        "widenings": [
            {"paths": widening.paths, "by": widening.by, "reason": widening.reason or None}
            for widening in report.widenings
        ],
        "observation": _observation(report.observed),
        "counts": {
            "tests_added": report.counts.tests_added,
            "tests_removed": report.counts.tests_removed,
            "suppressions": dict(report.counts.suppressions),
        },
        "not_read": [{"path": file.path, "why": file.why} for file in report.not_read],
        "notes": notes(report, str),
    }
    # `indent` would turn off the C encoder, so the lines are broken here.
    lines = [
        f'  "{key}": {_findings(report.findings) if key == "findings" else encode(value)}'
        for key, value in fields.items()
    ]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def encode(value: object) -> str:
    """Exact, readable JSON on one line, safe to write as UTF-8 to a terminal or a runner's log."""
    text = _dumps(value)
    if not text.isprintable():
        for char in set(text):
            if not char.isprintable():
                text = text.replace(char, json.dumps(char)[1:-1])
    return text.replace("##[", "##\\u005b")


def _findings(findings: tuple[Finding, ...]) -> str:
    """One a line. Neighbours mostly differ only in their subject, so the rest is encoded once."""
    lines = []
    for _, alike in groupby(findings, key=_all_but_the_subject):
        first, *others = alike
        rest = encode(_explanation(first))[1:]
        lines += [
            f'    {{"code": "{first.code}", "subject": {encode(finding.subject)}, {rest}'
            for finding in (first, *others)
        ]
    return "[\n" + ",\n".join(lines) + "\n  ]" if lines else "[]"


def _checks(usages: tuple[Usage, ...]) -> dict[str, float | None]:
    checks: dict[str, float | None] = dict(_STANDARD_CHECKS)
    for usage in usages:
        checks[usage.name] = usage.used or 0
        checks[usage.key] = usage.limit
    return checks


def _explanation(finding: Finding) -> dict[str, object]:
    source = finding.source
    where = f"{source}: " if source and finding.severity == "error" else ""
    fields: dict[str, object] = {
        "severity": finding.severity,
        "message": where + sentence(finding),
        "next_step": finding.next_step,
        "source": {"file": source.file, "line": source.line} if source else None,
    }
    if finding.approved_by:
        fields["approved_by"] = finding.approved_by
    if finding.approval_reason:
        fields["approval_reason"] = finding.approval_reason
    return fields


def _contract(applied: AppliedContract) -> dict[str, object]:
    contract = applied.contract
    return {
        "id": contract.id,
        "kind": contract.kind,
        "path": contract.path,
        "digest": contract.digest,
        "approved_by": applied.approved_by,
    }


def _approval(needed: ApprovalNeeded) -> dict[str, object]:
    fields: dict[str, object] = {"code": needed.code, "digest": needed.digest}
    if needed.subject is not None:
        fields["subject"] = needed.subject
    if needed.override:
        fields["override"] = True
    if needed.approvers is not None:
        fields["approvers"] = needed.approvers
    return fields


def _observation(observed: Summary) -> dict[str, object]:
    return {
        "paths_changed": observed.paths_changed,
        "diff_added": observed.diff_added,
        "diff_removed": observed.diff_removed,
        "commands": observed.commands,
        "renames": observed.renames,
        "binary_files": [{"path": path, "bytes": size} for path, size in observed.binary_files],
        "binary_bytes": sum(size for _, size in observed.binary_files),
        "uncounted_files": observed.uncounted_files,
        "uncounted_lines": observed.uncounted_lines,
    }
