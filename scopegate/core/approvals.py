"""What each approval must name, and which blocks it lifts."""

from collections.abc import Iterator
from typing import NamedTuple

from scopegate.core.approvers import ADMIN, Approvers, approvers_for, unlisted
from scopegate.core.case import Case
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.comments import CALLER, Approval
from scopegate.core.contract import Layer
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

_LOGGED = {"time_budget_exceeded": "elapsed_minutes", "max_commands_exceeded": "commands"}


class _PendingApproval(NamedTuple):
    """One approval that is needed, the blocks that it lifts, and every digest that gives it."""

    need: ApprovalNeeded
    findings: list[Finding]
    digests: list[str]


def apply_approvals(report: Report, case: Case) -> Report:
    """Approved findings stay in the report, as warnings."""
    findings = (part for finding in report.findings for part in _with_approvers(finding, case))
    report = report._replace(findings=tuple(findings))
    requests = [*_for_tasks(report, case), *_for_blocks(report, case)]
    given: dict[Finding, Approval] = {}
    unmet: list[_PendingApproval] = []
    ignored = list(case.ignored_approvals)
    for request in requests:
        offers = [approval for approval in case.approvals if approval.digest in request.digests]
        flaws = [_flaw(a, request.need, case) or _outgrown(a, request) for a in offers]
        if None in flaws:
            given |= dict.fromkeys(request.findings, offers[flaws.index(None)])
        else:
            unmet.append(request)
            ignored += (
                IgnoredApproval(a.by, why or "") for a, why in zip(offers, flaws, strict=True)
            )
    # Two contracts can share an id, and so a finding; it stands until both are approved.
    for request in unmet:
        for finding in request.findings:
            given.pop(finding, None)
    if unmet:
        ignored += _unneeded(requests, case)
    return report._replace(
        findings=tuple(_lift(f, given.get(f)) for f in report.findings),
        layers=tuple(_vouch(layer, case) for layer in report.layers),
        approvals_needed=tuple(request.need for request in unmet),
        ignored_approvals=tuple(dict.fromkeys(ignored)),
    )


def _takes_a_digest(finding: Finding) -> bool:
    """Whether it is a block that can be lifted. A task's approval has digests of its own."""
    can_be_lifted = finding.severity == "block" and (finding.approvable or finding.overridable)
    return can_be_lifted and finding.code != "contract_unapproved"


def _with_approvers(finding: Finding, case: Case) -> list[Finding]:
    """Settle who may lift a block. Files with different code owners make a finding each."""
    if not _takes_a_digest(finding):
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


def _for_tasks(report: Report, case: Case) -> Iterator[_PendingApproval]:
    for layer in report.layers:
        if not layer.vouched:
            digests = _vouching(layer, case)
            need = ApprovalNeeded(
                "contract_unapproved", digests[0], layer.contract.id, False, _or_admin(None, case)
            )
            findings = [
                f for f in report.findings if (f.code, f.subject) == (need.code, need.subject)
            ]
            yield _PendingApproval(need, findings, digests)


def _for_blocks(report: Report, case: Case) -> Iterator[_PendingApproval]:
    """One request for each code and list of approvers. Each layer's size has one of its own."""
    groups: dict[tuple[str, Approvers, str | None], list[Finding]] = {}
    for finding in report.findings:
        if _takes_a_digest(finding):
            layer = None if finding.size is None else finding.layer
            groups.setdefault((finding.code, finding.approvers, layer), []).append(finding)
    for (code, approvers, _), findings in groups.items():
        first = findings[0]
        # Leave out what a task will excuse, so that approving the task voids nothing.
        lasting = [finding for finding in findings if not finding.awaits_task]
        digests = [_digest(code, lasting or findings, case, report)]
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
    return _digest(code, blocks, case, report)


def _size_approved(finding: Finding, approval: Approval) -> int | None:
    return size_approved(finding.code, finding.layer, approval.digest)


def _outgrown(approval: Approval, request: _PendingApproval) -> str | None:
    for finding in request.findings:
        approved = _size_approved(finding, approval)
        if approved and finding.size and finding.size > largest_covered(approved):
            return (
                f"the change has outgrown this override of `{finding.code}`: it was given at"
                f" {approved:,} and holds up to {largest_covered(approved):,}, and the change is"
                f" now at {finding.size:,}"
            )
    return None


def _unneeded(requests: list[_PendingApproval], case: Case) -> list[IgnoredApproval]:
    """Name each person none of whose digests is for anything here."""
    wanted = {one for request in requests for one in request.digests}
    # An override of a size that is back within its limit is not needed, and no mistake either.
    layers = {layer_of(contract) for contract in case.contracts}
    wanted.update(a.digest for a in case.approvals if is_size_digest(a.digest, layers))
    on_target = {approval.by for approval in case.approvals if approval.digest in wanted}
    others = {approval.by for approval in case.approvals} - on_target
    why = "this change needs no such digest; it is mistyped, or new content has voided it"
    return [IgnoredApproval(author, why) for author in sorted(others)]


def _flaw(approval: Approval, need: ApprovalNeeded, case: Case) -> str | None:
    if need.override and not (approval.reason or approval.by == CALLER):
        return "an override must give a reason"
    return unlisted(approval, case.policy, need.approvers)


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


def _lift(finding: Finding, approval: Approval | None) -> Finding:
    if approval is None:
        return finding
    message = finding.message
    if finding.code == "contract_unapproved":
        message = "A person has approved this contract."
    elif approved := _size_approved(finding, approval):
        message += f" The override holds up to {largest_covered(approved):,}."
    return finding._replace(
        severity="warning",
        message=message,
        advice="Nothing to do: this is approved.",
        approved_by=approval.by,
        approval_reason=approval.reason or None,
    )


def is_vouched(layer: Layer, case: Case) -> bool:
    """Whether a layer is vouched for, counting the case's approvals."""
    return _vouch(layer, case).vouched


def _vouch(layer: Layer, case: Case) -> Layer:
    if layer.vouched:
        return layer
    for approval in case.approvals:
        names_it = approval.digest in _vouching(layer, case)
        if names_it and not unlisted(approval, case.policy, _or_admin(None, case)):
            return layer._replace(vouched=True, approved_by=approval.by)
    return layer
