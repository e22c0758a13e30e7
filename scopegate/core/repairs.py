"""Changes that repair a policy: one that does not load, or one that names the wrong approvers."""

from collections.abc import Iterable, Sequence
from typing import Any

from scopegate.core import layout
from scopegate.core.change import Change
from scopegate.core.contract import Contract
from scopegate.core.digest import as_sets
from scopegate.core.errors import CheckError
from scopegate.core.report import RuleEdit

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


def only_edits_approvers(changes: Sequence[Change], edits: Iterable[RuleEdit]) -> bool:
    """Whether each changed file is a contract whose meaning differs in `approvers` alone."""
    paths = {edit.path for edit in edits if _differs_in_approvers(edit)}
    return bool(changes) and all(
        change.old_mode == change.new_mode and paths.issuperset(change.paths) for change in changes
    )


def _differs_in_approvers(edit: RuleEdit) -> bool:
    before, after = edit.before, edit.after
    if not (isinstance(before, Contract) and isinstance(after, Contract)):
        return False
    old, new = dict(before.stated), dict(after.stated)
    is_rest_equal: bool = as_sets(_less_approvers(old)) == as_sets(_less_approvers(new))
    return is_rest_equal and as_sets(old) != as_sets(new)


def _less_approvers(stated: Any) -> Any:
    """Drop the key at any depth, as a sign-off can have its own."""
    if isinstance(stated, dict):
        return {key: _less_approvers(value) for key, value in stated.items() if key != "approvers"}
    if isinstance(stated, list):
        return [_less_approvers(item) for item in stated]
    return stated
