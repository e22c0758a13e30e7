"""The verdict, a pure function of the case; and which of its blocks an agent can clear."""

from collections.abc import Iterable, Iterator

from scopegate.core.approvals import apply_approvals
from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.change import Change, paths_in
from scopegate.core.contract import in_order
from scopegate.core.finding import Finding
from scopegate.core.layout import gate_paths, protected_paths
from scopegate.core.overrides import OverrideRules
from scopegate.core.report import Report, Summary, Undo
from scopegate.core.rules import (
    acceptance,
    budgets,
    content,
    features,
    identity,
    logs,
    sign_offs,
    tasks,
)
from scopegate.core.rules.paths import folders_rules, judge_paths, protected_findings

_OUTSIDE = (
    "This change is outside the policy's `applies_to`, so it was not judged, except for touching"
    " `.scopegate/` or the gate's workflow."
)
_RANK = {code: rank for rank, code in enumerate(CATALOGUE)}


def _paths(case: Case) -> Iterator[Finding]:
    return judge_paths(case.contracts, case.changes, protected_paths(*case.protected_files))


def _history(case: Case) -> Iterator[Finding]:
    return iter(case.in_history)


RULES = (
    identity.judge_identity,
    tasks.judge_tasks,
    _paths,
    _history,
    content.judge_content,
    content.judge_unread_tests,
    logs.judge_logs,
    acceptance.judge_acceptance,
    sign_offs.judge_sign_offs,
    features.judge_features,
)


def decide(case: Case) -> Report:
    case = case._replace(layers=in_order(case.layers))
    spendings = budgets.measure(case)
    usages = tuple(budgets.tightest(spendings))
    notes = case.notes
    if case.is_exempt:
        paths = paths_in(case.changes)
        guarded = {*filter(gate_paths(*case.gate_workflows).match, paths)}
        guarded.update(folders_rules(case.contracts, paths))
        findings = list(protected_findings(guarded, case.contracts))
        usages = tuple(usage._replace(limit=None, source=None) for usage in usages)
        notes += (_OUTSIDE,)
    else:
        findings = [finding for rule in RULES for finding in rule(case)]
        findings += budgets.judge_budgets(spendings)
    uncounted = budgets.leading(spendings).uncounted if spendings else []
    observed = _summary(case, uncounted)
    findings = list(map(OverrideRules(case.contracts).assign, findings))
    once = _each_once(findings, {c.path for c in case.contracts if c.kind in ("shared", "folder")})
    report = Report(
        once + case.unread_scopes,
        usages,
        case.layers,
        observed=observed,
        notes=notes,
        judged=not case.is_exempt,
        rule_edits=case.rule_edits,
        folder_usages=() if case.is_exempt else budgets.in_folders(spendings),
        undo=case.undo,
        widenings=case.widenings,
        not_read=case.not_read,
        counts=case.counts,
    )
    report = apply_approvals(report, case)
    return report._replace(findings=tuple(sorted(report.findings, key=_position)))


def _position(finding: Finding) -> tuple[bool, int, str]:
    return finding.severity == "warning", _RANK[finding.code], finding.subject or ""


def _each_once(findings: Iterable[Finding], apart: set[str]) -> tuple[Finding, ...]:
    """Of findings with one reason keep the hardest to lift, and the policy's among equals.

    The files in `apart` have budgets of their own, so each of their overruns stays.
    """
    kept: dict[object, Finding] = {}
    for finding in findings:
        file = finding.source.file if finding.source and CATALOGUE[finding.code].is_budget else ""
        key = finding.code, finding.subject, finding.approvers, file in apart and file
        first = kept.setdefault(key, finding)
        if first is finding:
            continue
        if first.approvable and finding.approvable:
            # One approval lifts both, so it has to cover what each is about.
            files = first.files + finding.files if first.files and finding.files else ()
            details = tuple(dict.fromkeys(first.details + finding.details))
            awaits_task = first.awaits_task and finding.awaits_task
            kept[key] = first._replace(files=files, details=details, awaits_task=awaits_task)
        elif _hardness(finding) > _hardness(first):
            kept[key] = finding
    return tuple(kept.values())


def _hardness(finding: Finding) -> tuple[bool, bool, bool]:
    if finding.severity != "block":
        return False, False, False
    return True, not finding.approvable, not finding.overridable


def _summary(case: Case, uncounted: list[Change]) -> Summary:
    changes, supplied = case.changes, case.observation
    return Summary(
        paths_changed=tuple(sorted(dict.fromkeys(paths_in(changes)))),
        diff_added=supplied.diff_added if supplied else sum(c.added for c in changes),
        diff_removed=supplied.diff_removed if supplied else sum(c.removed for c in changes),
        commands=tuple(c.line.text for run in case.runs for c in run.commands if not c.denied),
        renames=sum(change.old_path is not None for change in changes),
        binary_files=tuple((c.path, c.binary_bytes) for c in changes if c.binary),
        uncounted_files=len(uncounted),
        uncounted_lines=sum(change.added + change.removed for change in uncounted),
        first_lines=tuple(case.first_lines.items()),
        changes=changes,
        new_dependencies=tuple(sorted(case.new_dependencies.items())),
    )


_CLEARED_BY_VERIFYING = (
    "acceptance_missing",
    "acceptance_failed",
    "acceptance_stale",
    "command_log_missing",
)


def has_excess(report: Report) -> bool:
    """Whether a change is held up by more than the wait for a person's approval."""
    overrun = {u.source for u in report.usages if u.limit is not None and (u.used or 0) > u.limit}
    for finding in report.findings:
        approvable = finding.approvable or finding.code == "contract_unapproved"
        only_waits = approvable and finding.resolver == "person"
        if finding.severity != "warning" and (finding.source in overrun or not only_waits):
            return True
    return False


def for_the_agent(report: Report) -> list[Finding]:
    return [
        finding
        for finding in report.findings
        if finding.severity != "warning" and finding.resolver == "agent"
    ]


def paths_to_undo(findings: Iterable[Finding], undo: Undo) -> list[str]:
    """The files whose undoing mends these findings. A renamed one gets its old name back."""
    old_paths = {new: old for old, new in undo.renames}
    paths: list[str] = []
    for finding in findings:
        is_misplaced = finding.severity == "block" and CATALOGUE[finding.code].undoable
        if is_misplaced or (finding.is_whole and not finding.approved_by):
            paths += finding.files
    paths += [old_paths[path] for path in paths if path in old_paths]
    return list(dict.fromkeys(paths))


def before_verifying(report: Report) -> list[Finding]:
    return [f for f in for_the_agent(report) if f.code not in _CLEARED_BY_VERIFYING]


def before_committing(report: Report) -> list[Finding]:
    """Work in progress may be saved; what would have to be undone may not."""
    return [f for f in for_the_agent(report) if CATALOGUE[f.code].blocks_commit]
