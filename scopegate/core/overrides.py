"""Which layer each block belongs to, and whether that layer lets a person override it.

A layer is a group of contracts with one owner. The root policy and the tasks are one layer. The
shared policy is another, as is each folder's policy.
"""

from collections.abc import Iterable, Iterator, Sequence

from scopegate.core.contract import Contract
from scopegate.core.finding import Finding

ROOT = ""
_NOT_THE_ROOTS = "Nobody can override it: the root's `allow_overrides` does not cover that policy."


def layer_of(contract: Contract) -> str:
    """Return the name of a contract's layer, which stays the same when the shared policy moves."""
    return contract.id if contract.kind in ("shared", "folder") else ROOT


def by_layer(contracts: Iterable[Contract]) -> dict[str, list[Contract]]:
    """Group contracts by the name of their layer."""
    layers: dict[str, list[Contract]] = {}
    for contract in contracts:
        layers.setdefault(layer_of(contract), []).append(contract)
    return layers


class OverrideRules:
    """What each layer's policy says about overrides."""

    def __init__(self, contracts: Sequence[Contract]) -> None:
        self._policies = {layer_of(c): c for c in contracts if c.is_policy}
        self._by_file = {policy.path: name for name, policy in self._policies.items()}
        shared = (c for c in contracts if c.kind == "shared")
        self._are_banned = any(c.stated.get("allow_overrides") is False for c in shared)

    def owner(self, finding: Finding) -> str:
        """Return the layer that a finding belongs to."""
        if finding.layer is not None:
            return finding.layer
        if finding.source is None:
            return ROOT
        return self._by_file.get(finding.source.file, ROOT)

    def allows_overrides(self, layer: str) -> bool:
        policy = self._policies.get(layer)
        return policy is not None and policy.allow_overrides and not self._are_banned

    def assign(self, finding: Finding) -> Finding:
        """Mark a block with its layer, and with whether and by whom it can be overridden."""
        if finding.severity != "block" or finding.approvable:
            return finding
        layer = self.owner(finding)
        overridable = self.allows_overrides(layer)
        approvers = None
        if overridable and layer != ROOT:
            approvers = self._policies[layer].approvers
        if not overridable and self.allows_overrides(ROOT):
            advice = f"{finding.next_step} {_NOT_THE_ROOTS}"
            finding = finding._replace(advice=advice)
        return finding._replace(layer=layer, overridable=overridable, approvers=approvers)

    def less_hidden(self, findings: Sequence[Finding], code: str) -> Iterator[Finding]:
        """Yield the findings, less the others on any subject that has a finding with `code`.

        `code` is a ban, such as `path_forbidden`. Another layer's block stays if the ban can be
        overridden, since it would otherwise vanish with the ban.
        """
        bans: dict[str | None, set[str]] = {}
        for finding in findings:
            if finding.code == code:
                bans.setdefault(finding.subject, set()).add(self.owner(finding))
        for finding in findings:
            banning = bans.get(finding.subject)
            if finding.code == code or banning is None or self._outlasts(finding, banning):
                yield finding

    def _outlasts(self, finding: Finding, banning: set[str]) -> bool:
        is_anothers = finding.severity == "block" and self.owner(finding) not in banning
        return is_anothers and all(map(self.allows_overrides, banning))
