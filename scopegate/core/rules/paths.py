"""The rules on which files a change may touch."""

from collections.abc import Iterable, Iterator

from scopegate.core.change import Change, paths_in
from scopegate.core.contract import Contract, advice_for, inherited
from scopegate.core.errors import Source
from scopegate.core.finding import Finding, Severity
from scopegate.core.overrides import OverrideRules, layer_of
from scopegate.core.path_set import PathSet
from scopegate.core.policies import folder_ruled_by
from scopegate.core.text import plural

_UNDO = "Undo the change to each file listed."
_UNDO_SOME = "Undo out-of-scope changes until the rest fit the budget."
_CHECK_BY_EYE = "This passes. Check that each file listed belongs in the change."


def judge_paths(
    contracts: list[Contract], changes: tuple[Change, ...], protected: PathSet
) -> Iterator[Finding]:
    """Yield a finding for each path that is forbidden, or else protected, or else out of scope."""
    findings = list(_all_findings(contracts, changes, protected))
    return OverrideRules(contracts).less_hidden(findings, "path_forbidden")


def slips_among(
    contracts: list[Contract], changes: tuple[Change, ...], protected: PathSet
) -> list[Change]:
    """Return the out-of-scope changes that a violation budget may count.

    A contract also counts a file that only another contract forbids, so that an override of that
    ban does not widen it.
    """
    found = _all_findings(contracts, changes, protected)
    outside = {finding.subject for finding in found if finding.code == "path_out_of_scope"}
    return [change for change in changes if not outside.isdisjoint(change.paths)]


def _all_findings(
    contracts: list[Contract], changes: tuple[Change, ...], protected: PathSet
) -> Iterator[Finding]:
    paths = paths_in(changes)
    guarded = {*filter(protected.match, paths), *folders_rules(contracts, paths)}
    forbidden = {contract.digest: _forbidden(contract, paths) for contract in contracts}
    for found in forbidden.values():
        yield from found.values()
    yield from protected_findings(guarded, contracts)
    for contract in contracts:
        settled = guarded.union(forbidden[contract.digest])
        yield from _out_of_scope(inherited(contract, contracts), changes, settled)


def folders_rules(contracts: list[Contract], paths: Iterable[str]) -> list[str]:
    """Return the paths that are in the `.scopegate/` of a folder that may have a policy."""
    listing = [contract for contract in contracts if contract.folder_policies]
    if not listing:
        return []
    return [path for path in paths if folder_ruled_by(listing, path)]


def protected_findings(paths: Iterable[str], contracts: list[Contract]) -> Iterator[Finding]:
    """Yield `path_protected` for each path. A folder's own approvers decide on its rules."""
    owners = {contract.folder: contract for contract in contracts if contract.folder}
    for path in paths:
        owner = owners.get(f"{folder_ruled_by(contracts, path)}/") if owners else None
        approvers, source = None, None
        if owner and owner.approvers is not None:
            approvers, source = owner.approvers, owner.source("approvers")
        yield Finding(
            "path_protected",
            subject=path,
            message="A change to this file needs a person's approval.",
            source=source,
            files=(path,),
            approvable=True,
            approvers=approvers,
        )


def forbids_paths(contracts: list[Contract]) -> bool:
    """Return whether any path could be forbidden, by these or by a folder's policy."""
    return any(
        contract.folder_policies or (contract.forbidden_paths and contract.forbidden_paths.included)
        for contract in contracts
    )


def matching_forbidden(contracts: list[Contract], paths: list[str]) -> Iterator[Finding]:
    """Yield `path_forbidden` for each path and each contract that forbids it."""
    for contract in contracts:
        yield from _forbidden(contract, paths).values()


def _forbidden(contract: Contract, paths: list[str]) -> dict[str, Finding]:
    findings: dict[str, Finding] = {}
    if contract.forbidden_paths is None:
        return findings
    for path in paths:
        pattern = contract.forbidden_paths.match(path)
        if pattern:
            findings[path] = Finding(
                "path_forbidden",
                subject=path,
                message="It matches `forbidden_paths`",
                source=Source(contract.path, pattern.line),
                details=(pattern.text,),
                files=(path,),
            )
    return findings


def _out_of_scope(
    family: list[Contract], changes: tuple[Change, ...], settled: set[str]
) -> Iterator[Finding]:
    """Yield the findings on paths that a contract's `allowed_paths` leaves out.

    `family` is the contract, then the policies that it inherits from. Paths in `settled` already
    have a finding.
    """
    contract = family[0]
    allowed = contract.allowed_paths
    if allowed is None:
        return
    listed_at = contract.source("allowed_paths")
    advice = advice_for(contract, _UNDO, "allowed_paths")

    def finding(path: str, severity: Severity, why: str, source: Source | None = None) -> Finding:
        if source is None:
            exclusion = allowed.exclusion(path)
            source = Source(contract.path, exclusion.line) if exclusion else listed_at
        step = advice if severity == "block" else _CHECK_BY_EYE
        return Finding(
            "path_out_of_scope",
            subject=path,
            severity=severity,
            message=why,
            source=source,
            advice=step,
            layer=layer_of(contract),
            files=(path,),
        )

    always = [(c.path, c.block_paths) for c in family if c.block_paths]
    lenient = [(c.path, c.warn_paths) for c in family if c.warn_paths]
    slips: list[list[str]] = []
    for change in changes:
        if change.old_path is None and allowed.match(change.path):  # nearly all, so quickly
            continue
        slipped = []
        for path in change.paths:
            if allowed.match(path) or path in settled or not contract.rules_over(path):
                continue
            blocked_at = _first_match(always, path)
            if blocked_at:
                why = "Not in `allowed_paths`, and in `block_paths`."
                yield finding(path, "block", why, blocked_at)
                continue
            excused_at = _first_match(lenient, path)
            if excused_at:
                why = "Not in `allowed_paths`; `warn_paths` lets it pass."
                yield finding(path, "warning", why, excused_at)
            else:
                slipped.append(path)
        if slipped:
            slips.append(slipped)
    if not slips:
        return

    if contract.folder:  # a folder's policy does not inherit the violation budget
        family = [contract]
    budgets = [c for c in family if c.violation_budget is not None]
    tightest = min(budgets, key=lambda c: c.violation_budget or 0, default=contract)
    budget = tightest.violation_budget or 0
    severity: Severity = "warning" if only_warns(family) or len(slips) <= budget else "block"
    why = "Not in `allowed_paths`."
    if len(slips) <= budget:
        why = f"Not in `allowed_paths`; within the violation budget ({len(slips)} of {budget})."
    elif budget:
        message = f"{plural(len(slips), 'file')} are out of scope; the budget is {budget}."
        source = tightest.source("violation_budget")
        yield Finding(
            "violation_budget_exceeded",
            severity=severity,
            message=message,
            source=source,
            advice=advice_for(contract, _UNDO_SOME, "allowed_paths"),
            layer=layer_of(contract),
        )
    for slipped in slips:
        for path in slipped:
            yield finding(path, severity, why)


def only_warns(contracts: list[Contract]) -> bool:
    """Return whether out-of-scope files still pass once the violation budget is spent."""
    stated = {contract.violation_severity for contract in contracts} - {None}
    return stated == {"warning"}


def _first_match(lists: list[tuple[str, PathSet]], path: str) -> Source | None:
    for file, patterns in lists:
        pattern = patterns.match(path)
        if pattern:
            return Source(file, pattern.line)
    return None
