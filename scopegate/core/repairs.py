"""A base whose policy does not load blocks every change but the one that repairs it."""

from collections.abc import Iterable

from scopegate.core import layout
from scopegate.core.errors import CheckError

REPAIR_NOTE = (
    "A policy on the base does not load, so this is judged as its repair. Any writer may"
    " approve it, unless `approvers` can still be read."
)


def policy_paths(folder: str) -> list[str]:
    """Return the paths that a folder's policy may have. The root is ""."""
    return [folder + path for path in layout.POLICIES]


def is_repair(folder: str, changed: Iterable[str], keeps_root_policy: bool) -> bool:
    """Whether the change touches that folder's policy, and nothing else that it rules.

    A folder's policy may be repaired by removing it. The root's may not.
    """
    ruled = {path for path in changed if path.startswith(folder)}
    if not ruled or not ruled.issubset(policy_paths(folder)):
        return False
    return bool(folder) or keeps_root_policy


def with_repair_advice(error: CheckError, folder: str, path: str) -> CheckError:
    """Add to the error of the policy at `path` how a person can repair it."""
    *others, last = error.problems
    whose = "That is the base branch's text: a change that only repairs it can be approved."
    if last.source and last.source.file not in policy_paths(folder):
        whose = "That is the shared policy: repair it there, or else correct `extends`."
    how = f"{whose} A person edits `{path}`, and nothing else, in a pull request."
    return CheckError(error.code, *others, last._replace(fix=f"{last.fix} {how}"))
