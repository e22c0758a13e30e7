"""Turn a case into a report, and sort a report's blocks by what an agent can do about them."""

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

_EXEMPT_NOTE = (
    "This change is outside the policy's `applies_to`, so it was not judged, except for touching"
    " `.scopegate/` or the gate's workflow. To have it judged, give it a task, or add its branch"
    " to `applies_to`."
)
_RANK = {code: rank for rank, code in enumerate(CATALOGUE)}


def _judge_paths(case: Case) -> Iterator[Finding]:
    return judge_paths(case.contracts, case.changes, protected_paths(*case.protected_files))


def _judge_history(case: Case) -> Iterator[Finding]:
    return iter(case.in_history)


RULES = (
    identity.judge_identity,
    tasks.judge_tasks,
    _judge_paths,
    _judge_history,
    content.judge_content,
    content.judge_unread_tests,
    logs.judge_logs,
    acceptance.judge_acceptance,
    sign_offs.judge_sign_offs,
    features.judge_features,
)


def decide(case: Case) -> Report:
    """Run every rule on the case, apply its approvals, and return the report.

    This is a pure function: it reads no file, clock or network.
    """
    case = case._replace(applied_contracts=in_order(case.applied_contracts))
    spendings = budgets.measure(case)
    usages = tuple(budgets.tightest(spendings))
    notes = case.notes
    folder_usages = budgets.in_folders(spendings)
    if case.is_exempt:
        findings = _judge_exempt_change(case)
        usages = tuple(usage._replace(limit=None, source=None) for usage in usages)
        folder_usages = ()
        notes += (_EXEMPT_NOTE,)
    else:
        findings = [finding for rule in RULES for finding in rule(case)]
        findings += budgets.judge_budgets(spendings)
    uncounted = budgets.leading(spendings).uncounted if spendings else []
    observed = _summary(case, uncounted)
    override_rules = OverrideRules(case.contracts)
    findings = [override_rules.assign(finding) for finding in findings]
    with_own_budgets = {
        contract.path for contract in case.contracts if contract.kind in ("shared", "folder")
    }
    merged = _merge_duplicates(findings, with_own_budgets)
    report = Report(
        merged + case.unread_scopes,
        usages,
        case.applied_contracts,
        observed=observed,
        notes=notes,
        judged=not case.is_exempt,
        rule_edits=case.rule_edits,
        folder_usages=folder_usages,
        undo=case.undo,
        widenings=case.widenings,
        not_read=case.not_read,
        counts=case.counts,
    )
    report = apply_approvals(report, case)
    return report._replace(findings=tuple(sorted(report.findings, key=_report_order)))


def _judge_exempt_change(case: Case) -> list[Finding]:
    """Check only that a change outside `applies_to` leaves the rules and the gate alone."""
    paths = paths_in(case.changes)
    protected = set(filter(gate_paths(*case.gate_workflows).match, paths))
    protected.update(folders_rules(case.contracts, paths))
    return list(protected_findings(protected, case.contracts))


def _report_order(finding: Finding) -> tuple[bool, int, str]:
    return finding.severity == "warning", _RANK[finding.code], finding.subject or ""


def _merge_duplicates(
    findings: Iterable[Finding], with_own_budgets: set[str]
) -> tuple[Finding, ...]:
    """Keep one finding for each reason: the hardest to lift, or the policy's among equals.

    The contract files in `with_own_budgets` each keep their own overrun of a budget.
    """
    kept: dict[object, Finding] = {}
    for finding in findings:
        budget_file = None
        is_overrun = CATALOGUE[finding.code].is_budget
        if is_overrun and finding.source and finding.source.file in with_own_budgets:
            budget_file = finding.source.file
        key = finding.code, finding.subject, finding.approvers, budget_file
        first = kept.setdefault(key, finding)
        if first is finding:
            continue
        if first.approvable and finding.approvable:
            # One approval lifts both, so it has to cover what each is about.
            files: tuple[str, ...] = ()  # none stands for the whole change
            if first.files and finding.files:
                files = first.files + finding.files
            details = tuple(dict.fromkeys(first.details + finding.details))
            awaits_task = first.awaits_task and finding.awaits_task
            kept[key] = first._replace(files=files, details=details, awaits_task=awaits_task)
        elif _difficulty(finding) > _difficulty(first):
            kept[key] = finding
    return tuple(kept.values())


def _difficulty(finding: Finding) -> tuple[bool, bool, bool]:
    """Return a sort key for how hard a finding is to lift. A warning is the easiest."""
    if finding.severity != "block":
        return False, False, False
    return True, not finding.approvable, not finding.overridable


def _summary(case: Case, uncounted: list[Change]) -> Summary:
    """Collect the figures that the report shows about the change."""
    changes = case.changes
    added = sum(change.added for change in changes)
    removed = sum(change.removed for change in changes)
    if case.observation:
        added, removed = case.observation.diff_added, case.observation.diff_removed
    return Summary(
        paths_changed=tuple(sorted(dict.fromkeys(paths_in(changes)))),
        diff_added=added,
        diff_removed=removed,
        commands=tuple(line.text for line in case.lines_run),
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
    """Return whether a change is held up by more than the wait for a person's approval."""
    overrun = set()
    for usage in report.usages:
        if usage.limit is not None and (usage.used or 0) > usage.limit:
            overrun.add(usage.source)
    for finding in report.findings:
        approvable = finding.approvable or finding.code == "contract_unapproved"
        only_waits = approvable and finding.resolver == "person"
        if finding.severity != "warning" and (finding.source in overrun or not only_waits):
            return True
    return False


def for_the_agent(report: Report) -> list[Finding]:
    """Return the blocks and errors that an agent can clear without a person."""
    return [
        finding
        for finding in report.findings
        if finding.severity != "warning" and finding.resolver == "agent"
    ]


def paths_to_undo(findings: Iterable[Finding], undo: Undo) -> list[str]:
    """Return the files to undo to clear these findings, with each renamed file's old path."""
    old_paths = {new: old for old, new in undo.renames}
    paths: list[str] = []
    for finding in findings:
        is_misplaced = finding.severity == "block" and CATALOGUE[finding.code].undoable
        if is_misplaced or (finding.is_whole and not finding.approved_by):
            paths += finding.files
    paths += [old_paths[path] for path in paths if path in old_paths]
    return list(dict.fromkeys(paths))


def before_verifying(report: Report) -> list[Finding]:
    """Return the agent's blocks that running the acceptance commands would not clear."""
    return [f for f in for_the_agent(report) if f.code not in _CLEARED_BY_VERIFYING]


def before_committing(report: Report) -> list[Finding]:
    """Return the agent's blocks that stop a commit.

    Unfinished work may be committed, but not work that would have to be undone.
    """
    return [f for f in for_the_agent(report) if CATALOGUE[f.code].blocks_commit]
