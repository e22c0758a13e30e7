"""Which folders have policies, and what each policy rules over."""

from collections.abc import Iterable, Iterator

from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.contract import Contract
from scopegate.core.path_set import fold


def smallest_limit(policies: Iterable[Contract], key: str) -> int | None:
    """Return the lowest value that any of the policies gives a key."""
    limits = (getattr(policy, key) for policy in policies)
    return min((limit for limit in limits if limit is not None), default=None)


def is_listed(policy: Contract, folder: str) -> bool:
    """Return whether a policy's `folder_policies` lets this folder have a policy."""
    return any(patterns.match(folder) for patterns in policy.folder_policies)


def folders_above(paths: Iterable[str]) -> Iterator[str]:
    """Yield each folder that holds one of the paths, once, with no slash at its end."""
    seen = {""}
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder not in seen:
            seen.add(folder)
            yield folder
            folder = folder.rpartition("/")[0]


def folder_ruled_by(contracts: Iterable[Contract], path: str) -> str | None:
    """Return the listed folder whose `.scopegate/` holds the path, even if it has no policy."""
    if ".scopegate" not in fold(path, True):
        return None
    names = f"{path}/".split("/")
    for place, name in enumerate(names[1:], 1):
        folder = "/".join(names[:place])
        if f"{fold(name, True)}/" == layout.HOME and any(is_listed(c, folder) for c in contracts):
            return folder
    return None


def changes_under(contract: Contract, changes: tuple[Change, ...]) -> tuple[Change, ...]:
    """Return the changes that a contract rules over, with renames into or out of its folder."""
    if not contract.folder:
        return changes
    return tuple(change for change in changes if any(map(contract.rules_over, change.paths)))
