"""What the rules share."""

from scopegate.core import layout
from scopegate.core.contract import Contract

REDO = "Redo the work on a new branch without it."


def advice_for(contract: Contract, undo: str, key: str) -> str | None:
    """The next step where the catalogue's, to replan, cannot help."""
    standing = contract.branches is not None and contract.path.startswith(layout.APPROVED)
    if contract.kind == "task" and not standing:
        return None
    return (
        f"{undo} This rule is the {'standing ' * standing}{contract.kind}'s, so replanning cannot"
        f" help: a maintainer can change `{key}` on the base branch."
    )


def inherited(contract: Contract, contracts: list[Contract]) -> list[Contract]:
    """The contract, then the policy whose leniency it inherits. Nothing flows the other way."""
    return [contract, *(c for c in contracts if c.kind == "policy" and c is not contract)]
