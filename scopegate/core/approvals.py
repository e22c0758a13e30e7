"""Work out the digest that each approval must quote, and lift the blocks that have one."""

from collections.abc import Iterator
from typing import NamedTuple

from scopegate.core.approvers import ADMIN, Approvers, approvers_for, unlisted
from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.comments import CALLER, Approval
from scopegate.core.contract import AppliedContract
from scopegate.core.digest import digest
from scopegate.core.finding import Finding
from scopegate.core.overrides import ROOT, layer_of
from scopegate.core.ownership import split_by_owner
from scopegate.core.repairs import only_edits_approvers
from scopegate.core.report import ApprovalNeeded, IgnoredApproval, Report
from scopegate.core.size_overrides import (
    is_size_digest,
    largest_covered,
    size_approved,
    size_digest,
)

_USAGE_FROM_LOG = {"time_budget_exceeded": "elapsed_minutes", "max_commands_exceeded": "commands"}


class _PendingApproval(NamedTuple):
    """One approval that is needed, the blocks that it lifts, and every digest that gives it."""

    need: ApprovalNeeded
    findings: list[Finding]
    digests: list[str]


def apply_approvals(report: Report, case: Case) -> Report:
    """Return the report with each approved block turned into a warning.

    The report also gets the approvals that are still needed, and those that did not count.
    """
    findings = (part for finding in report.findings for part in _settle_approvers(finding, case))
    report = report._replace(findings=tuple(findings))
    all_pending = [*_pending_for_tasks(report, case), *_pending_for_blocks(report, case)]
    given: dict[Finding, Approval] = {}
    unmet: list[_PendingApproval] = []
    ignored = list(case.ignored_approvals)
    for pending in all_pending:
        offers = [approval for approval in case.approvals if approval.digest in pending.digests]
        accepted = []
        refused = []
        for offer in offers:
            why = _why_invalid(offer, pending.need, case) or _why_outgrown(offer, pending)
            if not why:
                accepted.append(offer)
            elif not _is_anothers_share(offer, pending, all_pending, case):
                refused.append(IgnoredApproval(offer.by, why))
        if accepted:
            given |= dict.fromkeys(pending.findings, accepted[0])
        else:
            unmet.append(pending)
            ignored += refused
    # Two contracts can share an id, and so a finding; it stands until both are approved.
    for pending in unmet:
        for finding in pending.findings:
            given.pop(finding, None)
    if unmet:
        ignored += _unneeded(all_pending, case)
    return report._replace(
        findings=tuple(_lift(f, given.get(f)) for f in report.findings),
        applied_contracts=tuple(_vouch(applied, case) for applied in report.applied_contracts),
        approvals_needed=tuple(pending.need for pending in unmet),
        ignored_approvals=tuple(dict.fromkeys(ignored)),
    )


def _is_anothers_share(
    offer: Approval, pending: _PendingApproval, all_pending: list[_PendingApproval], case: Case
) -> bool:
    """Whether the approver can't approve this, but can approve other files with the same code.

    The report's line holds every owner's digest, so pasting it is no mistake.
    """
    if not unlisted(offer, case.policy, pending.need.approvers):
        return False
    alike = (other.need for other in all_pending if other.need.code == pending.need.code)
    return any(not unlisted(offer, case.policy, need.approvers) for need in alike)


def _is_liftable(finding: Finding) -> bool:
    """Return whether an approval or an override can lift this block.

    An unapproved task is left out, as it has digests of its own.
    """
    can_be_lifted = finding.severity == "block" and (finding.approvable or finding.overridable)
    return can_be_lifted and finding.code != "contract_unapproved"


def _settle_approvers(finding: Finding, case: Case) -> list[Finding]:
    """Settle who may lift a block. Files with different code owners make a finding each."""
    if not _is_liftable(finding):
        return [finding]
    parts = split_by_owner(finding, case)
    if finding.overridable and finding.layer != ROOT and finding.approvers is not None:
        return parts  # that layer's own list alone decides on an override
    return [part._replace(approvers=_or_admin(part.approvers, case)) for part in parts]


def _or_admin(own: Approvers, case: Case) -> Approvers:
    """Add an admin where the change only edits `approvers`, so that no list is a dead end."""
    if not only_edits_approvers(case.changes, case.rule_edits):
        return own
    listed = approvers_for(case.policy, own)
    if listed is None or ADMIN in listed:
        return own
    return (*listed, ADMIN)


def _pending_for_tasks(report: Report, case: Case) -> Iterator[_PendingApproval]:
    """Yield the approval that each unvouched task needs."""
    for applied in report.applied_contracts:
        if not applied.vouched:
            digests = _task_digests(applied, case)
            need = ApprovalNeeded(
                "contract_unapproved", digests[0], applied.contract.id, False, _or_admin(None, case)
            )
            findings = [
                f for f in report.findings if (f.code, f.subject) == (need.code, need.subject)
            ]
            yield _PendingApproval(need, findings, digests)


def _pending_for_blocks(report: Report, case: Case) -> Iterator[_PendingApproval]:
    """Yield one approval for each code and list of approvers, and one for each layer's size."""
    groups: dict[tuple[str, Approvers, str | None], list[Finding]] = {}
    for finding in report.findings:
        if _is_liftable(finding):
            layer = None if finding.size is None else finding.layer
            groups.setdefault((finding.code, finding.approvers, layer), []).append(finding)
    for (code, approvers, _), findings in groups.items():
        first = findings[0]
        # Leave out what a task will excuse, so that approving the task voids nothing.
        lasting = [finding for finding in findings if not finding.awaits_task]
        digests = [_content_digest(code, lasting or findings, case, report)]
        # A loss is approved for the pull request. Stored digests over the content still count.
        if first.lost_tasks:
            digests.insert(0, digest([code, first.lost_tasks]))
        if first.size is not None:
            digests.insert(0, size_digest(code, first.layer, first.size))
            digests += (a.digest for a in case.approvals if _size_approved(first, a))
        is_override = not all(finding.approvable for finding in findings)
        if is_override:
            digests.append(_digest_of_all_layers(code, case, report))
        need = ApprovalNeeded(code, digests[0], None, is_override, approvers)
        yield _PendingApproval(need, findings, digests)


def _digest_of_all_layers(code: str, case: Case, report: Report) -> str:
    """Return the one digest that earlier releases gave for a code, whichever layers blocked."""
    blocks = [f for f in report.findings if f.code == code and f.severity == "block"]
    if not CATALOGUE[code].is_budget:
        blocks = list({finding.subject: finding for finding in blocks}.values())
    return _content_digest(code, blocks, case, report)


def _size_approved(finding: Finding, approval: Approval) -> int | None:
    return size_approved(finding.code, finding.layer, approval.digest)


def _why_outgrown(approval: Approval, pending: _PendingApproval) -> str | None:
    """Return why an override of a size no longer covers the change, or None if it does."""
    for finding in pending.findings:
        approved = _size_approved(finding, approval)
        if approved and finding.size and finding.size > largest_covered(approved):
            return (
                f"the change has outgrown this override of `{finding.code}`: it was given at"
                f" {approved:,} and holds up to {largest_covered(approved):,}, and the change is"
                f" now at {finding.size:,}"
            )
    return None


def _unneeded(all_pending: list[_PendingApproval], case: Case) -> list[IgnoredApproval]:
    """Name each person none of whose digests is for anything here."""
    wanted = {one for pending in all_pending for one in pending.digests}
    # An override of a size that is back within its limit is not needed, and no mistake either.
    layers = {layer_of(contract) for contract in case.contracts}
    wanted.update(a.digest for a in case.approvals if is_size_digest(a.digest, layers))
    on_target = {approval.by for approval in case.approvals if approval.digest in wanted}
    others = {approval.by for approval in case.approvals} - on_target
    why = (
        "this change needs no such digest; it is mistyped, or new content has voided it, from a"
        " push or from the base's edit to the same file"
    )
    return [IgnoredApproval(author, why) for author in sorted(others)]


def _why_invalid(approval: Approval, need: ApprovalNeeded, case: Case) -> str | None:
    """Return why an approval with the right digest does not count, or None if it does."""
    if need.override and not (approval.reason or approval.by == CALLER):
        return "an override must give a reason"
    return unlisted(approval, case.policy, need.approvers)


def _task_digests(applied: AppliedContract, case: Case) -> list[str]:
    """Return the digests that approve a task.

    Those of the chains of replanned tasks that hold it come first, the longest first. Its own
    digest is last.
    """
    own = applied.contract.digest
    chains = [(last, chain) for last, chain in case.chains.items() if own in (last, *chain)]
    # The report shows only unapproved tasks' terms, so ask for a chain that ends in one.
    shown = {other.contract.digest for other in case.applied_contracts if not other.vouched}
    chains.sort(key=lambda found: (-len(found[1]), found))
    return [*(digest(["chain", last, chain]) for last, chain in chains if last in shown), own]


def _content_digest(code: str, findings: list[Finding], case: Case, report: Report) -> str:
    """Return the digest that approves these findings.

    It covers the files' content once merged, and not the commits. So a rebase keeps an approval,
    and an edit to one of those files voids it, whether the change or the base makes it.
    """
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
    subjects = []
    for finding in findings:
        details = sorted(finding.details) if named else []
        subjects.append((finding.subject or "", details))
    subjects.sort()
    # Figures that can grow while the files stay the same.
    figures = [usage.used for usage in report.usages if _USAGE_FROM_LOG.get(code) == usage.name]
    if case.observation:
        figures += [case.observation.diff_added, case.observation.diff_removed]
    return digest([code, subjects, content, figures or None])


def _lift(finding: Finding, approval: Approval | None) -> Finding:
    """Turn a block into a warning that names its approver. Without an approval it is unchanged."""
    if approval is None:
        return finding
    message = finding.message
    approved = _size_approved(finding, approval)
    if finding.code == "contract_unapproved":
        message = "A person has approved this contract."
    elif approved:
        message += f" The override holds up to {largest_covered(approved):,}."
    return finding._replace(
        severity="warning",
        message=message,
        advice="Nothing to do: this is approved.",
        approved_by=approval.by,
        approval_reason=approval.reason or None,
    )


def is_vouched(applied: AppliedContract, case: Case) -> bool:
    """Return whether a contract is vouched for, counting the case's approvals."""
    return _vouch(applied, case).vouched


def _vouch(applied: AppliedContract, case: Case) -> AppliedContract:
    """Mark a contract as vouched for if one of the case's approvals covers it."""
    if applied.vouched:
        return applied
    for approval in case.approvals:
        names_it = approval.digest in _task_digests(applied, case)
        if names_it and not unlisted(approval, case.policy, _or_admin(None, case)):
            return applied._replace(vouched=True, approved_by=approval.by)
    return applied
