"""What each approval must name, and which blocks it lifts."""

from scopegate.core.case import Case
from scopegate.core.comments import CALLER, Approval, unlisted
from scopegate.core.contract import Layer
from scopegate.core.digest import digest
from scopegate.core.report import ApprovalNeeded, Finding, IgnoredApproval, Report

Approvers = tuple[str, ...] | None

_LOGGED = {"time_budget_exceeded": "elapsed_minutes", "max_commands_exceeded": "commands"}


def apply_approvals(report: Report, case: Case) -> Report:
    """Approved findings stay in the report, as warnings."""
    overrides = bool(case.policy and case.policy.allow_overrides)
    groups: dict[tuple[str, Approvers], list[Finding]] = {}
    for finding in report.findings:
        if finding.severity == "block" and finding.code != "contract_unapproved":
            groups.setdefault((finding.code, finding.approvers), []).append(finding)
    # Each need, with every digest that meets it.
    needs: list[tuple[ApprovalNeeded, list[str]]] = []
    for layer in report.layers:
        if not layer.vouched:
            digests = _vouching(layer, case)
            need = ApprovalNeeded("contract_unapproved", digests[0], layer.contract.id)
            needs.append((need, digests))
    for (code, approvers), findings in groups.items():
        approvable = all(finding.approvable for finding in findings)
        if approvable or overrides:
            # Leave out what a task will excuse, so that approving the task voids nothing.
            lasting = [finding for finding in findings if not finding.awaits_task]
            digests = [_digest(code, lasting or findings, case, report)]
            # A loss is approved for the pull request. Stored digests over the content still count.
            if lost := findings[0].lost_tasks:
                digests.insert(0, digest([code, lost]))
            need = ApprovalNeeded(code, digests[0], None, not approvable, approvers)
            needs.append((need, digests))

    given: dict[tuple[str, str | None, Approvers], Approval] = {}
    unmet: list[ApprovalNeeded] = []
    ignored = list(case.ignored_approvals)
    for need, digests in needs:
        offers = [approval for approval in case.approvals if approval.digest in digests]
        flaws = [_flaw(approval, need, case) for approval in offers]
        if None in flaws:
            given[need.code, need.subject, need.approvers] = offers[flaws.index(None)]
        else:
            unmet.append(need)
            ignored += (
                IgnoredApproval(a.by, why or "") for a, why in zip(offers, flaws, strict=True)
            )
    # Two contracts can share an id, and so a finding; it stands until both are approved.
    for need in unmet:
        given.pop((need.code, need.subject, need.approvers), None)
    if unmet:
        wanted = {one for _, digests in needs for one in digests}
        stale = {a.by for a in case.approvals} - {
            a.by for a in case.approvals if a.digest in wanted
        }
        why = "this change needs no such digest; it is mistyped, or new content has voided it"
        ignored += [IgnoredApproval(author, why) for author in sorted(stale)]
    return report._replace(
        findings=tuple(_lift(f, given) for f in report.findings) if given else report.findings,
        layers=tuple(_vouch(layer, case) for layer in report.layers),
        approvals_needed=tuple(unmet),
        ignored_approvals=tuple(dict.fromkeys(ignored)),
    )


def _flaw(approval: Approval, need: ApprovalNeeded, case: Case) -> str | None:
    if need.override and not (approval.reason or approval.by == CALLER):
        return "an override must give a reason"
    return unlisted(approval.by, case.policy, need.approvers)


def _vouching(layer: Layer, case: Case) -> list[str]:
    """The digests that approve a task: of each chain that holds it, longest first, then its own."""
    own = layer.contract.digest
    chains = [(last, chain) for last, chain in case.chains.items() if own in (last, *chain)]
    # The report shows only unapproved tasks' terms, so ask for a chain that ends in one.
    shown = {other.contract.digest for other in case.layers if not other.vouched}
    chains.sort(key=lambda found: (-len(found[1]), found))
    return [*(digest(["chain", last, chain]) for last, chain in chains if last in shown), own]


def _digest(code: str, findings: list[Finding], case: Case, report: Report) -> str:
    """Over content, not commits: a clean rebase keeps an approval, and an edit voids it."""
    files = {path for finding in findings for path in finding.files}
    whole = not all(finding.files for finding in findings)
    content = sorted(
        (change.path, change.old_path or "", change.new_mode, change.new_id)
        for change in case.changes
        if whole or not files.isdisjoint(change.paths)
    )
    # A sign-off's details name its commands, and a lost task's what took its place.
    # Others' can move with the base, as a rebase may.
    named = code == "approval_required" or (code == "task_missing" and findings[0].approvable)
    subjects = sorted((f.subject or "", sorted(f.details) if named else []) for f in findings)
    # Figures that can grow while the files stay the same.
    figures = [usage.used for usage in report.usages if _LOGGED.get(code) == usage.name]
    figures += case.observation[:2] if case.observation else ()
    return digest([code, subjects, content, figures or None])


def _lift(finding: Finding, given: dict[tuple[str, str | None, Approvers], Approval]) -> Finding:
    subject = finding.subject if finding.code == "contract_unapproved" else None
    approval = given.get((finding.code, subject, finding.approvers))
    if approval is None or finding.severity != "block":
        return finding
    return finding._replace(
        severity="warning",
        message="A person has approved this contract." if subject else finding.message,
        advice="Nothing to do: this is approved.",
        approved_by=approval.by,
        approval_reason=approval.reason or None,
    )


def is_vouched(layer: Layer, case: Case) -> bool:
    """Whether a layer is vouched for, counting the case's approvals."""
    return _vouch(layer, case).vouched


def _vouch(layer: Layer, case: Case) -> Layer:
    for approval in case.approvals:
        counts = not (layer.vouched or unlisted(approval.by, case.policy))
        if counts and approval.digest in _vouching(layer, case):
            return layer._replace(vouched=True, approved_by=approval.by)
    return layer
