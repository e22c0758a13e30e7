"""The switches that a root policy inherits from the shared policy that it extends."""

from collections.abc import Callable
from typing import Any

from scopegate.core.approvers import is_login
from scopegate.core.contract import Contract

WHO_APPROVES = ("approvers", "allow_self_approval")
# Each switch, and the stricter of two values. Rules need no merging: each layer judges alone.
_STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    "require_task": max,
    "require_log": max,
    "tasks_from_issues": max,  # a posted task only narrows
    "allow_self_approval": min,
    "allow_overrides": min,
    "approve_by_review": min,
    "required_fields": lambda ours, theirs: tuple(dict.fromkeys(ours + theirs)),
    "approvers": lambda ours, theirs: tuple(login for login in ours if login in theirs),
    "folder_policies": lambda ours, theirs: ours + theirs,
    "feature_list": lambda ours, _theirs: ours,
}


def with_switches_of(root: Contract, shared: Contract) -> Contract:
    """Return the root policy with the shared policy's switches merged in.

    What the root leaves out is inherited, and where both state a switch the stricter holds.
    """
    values = {}
    for key in _STRICTER.keys() & shared.stated.keys():
        ours, theirs = getattr(root, key), getattr(shared, key)
        value = _STRICTER[key](ours, theirs) if key in root.stated else theirs
        if value != ours:
            values[key] = value
    both = (root.approvers, shared.approvers)
    if None not in both and not all(is_login(name) for names in both for name in names or ()):
        # Only GitHub knows who is in a team, so an approver is held to each list in turn.
        values.pop("approvers", None)
        root = root._replace(shared_approvers=shared.approvers)
    return root._replace(**values, inherited_from={key: shared.source(key) for key in values})
