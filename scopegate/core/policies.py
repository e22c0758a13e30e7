"""Which folders have policies, and what each policy rules over."""

from collections.abc import Iterable, Iterator

from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.contract import Contract
from scopegate.core.path_set import fold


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
