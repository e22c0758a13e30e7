"""Split a finding by the code owners of its files."""

from collections.abc import Iterable

from scopegate.core.approvers import approvers_for, lists_for
from scopegate.core.case import Case
from scopegate.core.contract import CODEOWNERS, Contract
from scopegate.core.finding import Finding


def asks_code_owners(contracts: Iterable[Contract]) -> bool:
    """Whether any `approvers` list of these contracts has `CODEOWNERS`."""
    for contract in contracts:
        lists = [contract.approvers, contract.shared_approvers]
        lists += [sign_off.approvers for sign_off in contract.approvals_required]
        if any(entries and CODEOWNERS in entries for entries in lists):
            return True
    return False


def split_by_owner(finding: Finding, case: Case) -> list[Finding]:
    """Return a finding for each owner's files, if its approvers are the code owners."""
    if not any(CODEOWNERS in entries for entries in lists_for(case.policy, finding.approvers)):
        return [finding]
    files_of: dict[tuple[str, ...], list[str]] = {}
    for path in finding.files:
        files_of.setdefault(_owners(path, case), []).append(path)
    parts = []
    for owners, files in (files_of or {(): []}).items():
        others = set(finding.files).difference(files)
        # A detail that is about a file is its path, or starts with `PATH: `.
        details = [d for d in finding.details if others.isdisjoint((d, d.partition(": ")[0]))]
        approvers = approvers_for(case.policy, finding.approvers, owners)
        parts.append(
            finding._replace(files=tuple(files), details=tuple(details), approvers=approvers)
        )
    return parts


def _owners(path: str, case: Case) -> tuple[str, ...]:
    """Return a path's code owners as `approvers` entries.

    E-mail addresses are left out, and so is the change's author, who could not approve.
    """
    named = case.code_owners.of(path) if case.code_owners else ()
    accounts = {owner.lower() for owner in named if owner.startswith("@")}
    if case.author and not (case.policy and case.policy.allow_self_approval):
        accounts.discard(f"@{case.author.lower()}")
    return tuple(sorted(owner if "/" in owner else owner[1:] for owner in accounts))
