"""How a shared policy and folders' policies stand to the root policy."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scopegate.core import layout
from scopegate.core.approvers import is_login
from scopegate.core.change import Change
from scopegate.core.contract import Contract
from scopegate.core.path_set import fold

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
    """What the root leaves out is inherited, and where both state a switch the stricter holds."""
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


def smallest_limit(policies: Iterable[Contract], key: str) -> int | None:
    limits = (getattr(policy, key) for policy in policies)
    return min((limit for limit in limits if limit is not None), default=None)


def is_listed(policy: Contract, folder: str) -> bool:
    return any(patterns.match(folder) for patterns in policy.folder_policies)


def folders_above(paths: Iterable[str]) -> Iterator[str]:
    """Each once, with no slash at its end."""
    seen = {""}
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder not in seen:
            seen.add(folder)
            yield folder
            folder = folder.rpartition("/")[0]


def folder_ruled_by(contracts: Iterable[Contract], path: str) -> str | None:
    """The listed folder whose `.scopegate/` holds the path, whether or not it has a policy yet."""
    names = f"{path}/".split("/")
    for place, name in enumerate(names[1:], 1) if ".scopegate" in fold(path, True) else ():
        folder = "/".join(names[:place])
        if f"{fold(name, True)}/" == layout.HOME and any(is_listed(c, folder) for c in contracts):
            return folder
    return None


def changes_under(contract: Contract, changes: tuple[Change, ...]) -> tuple[Change, ...]:
    """A rename into or out of a folder is part of that folder's change."""
    if not contract.folder:
        return changes
    return tuple(change for change in changes if any(map(contract.rules_over, change.paths)))
