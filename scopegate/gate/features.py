"""Read a policy's feature list on each side of a change."""

from typing import NamedTuple

from scopegate.contract.features import FeatureList, load_features
from scopegate.core import limits
from scopegate.core.case import Statuses
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, failure
from scopegate.gate.trees import Trees


def _load_feature_list(trees: Trees, tree: str, path: str) -> FeatureList | None:
    """Load the feature list from a tree, if it is there."""
    data = trees.read(tree, path, limits.FEATURE_LIST_BYTES)
    if data is None:
        return None
    try:
        return load_features(data, path)
    except CheckError:
        # The change that mends the base's list must be able to merge, as a protected one.
        is_replaced = trees.entry(tree, path) != trees.entry(trees.comparison.new, path)
        if trees.touches(path) and is_replaced:
            return None
        raise


class Features(NamedTuple):
    """What the feature list adds to a check."""

    ruling: FeatureList | None  # the list whose features judge the change
    statuses: Statuses
    paperwork: set[str]  # the list's path, if the change only moves statuses


def read_features(trees: Trees, policy: Contract) -> Features:
    """Read the policy's feature list on each side of the change."""
    path = policy.feature_list or ""
    comparison = trees.comparison
    sides = (trees.rules, comparison.base, comparison.old, comparison.new)
    versions = {trees.entry(tree, path): tree for tree in sides}
    loaded = {entry: _load_feature_list(trees, tree, path) for entry, tree in versions.items()}
    ruling, base, old, new = (loaded[trees.entry(tree, path)] for tree in sides)
    if not (base or new):
        cause = f"The feature list `{path}` is not in the repository."
        fix = "Commit it, or correct `feature_list`."
        raise failure("contract_invalid", cause, fix, policy.source("feature_list"))
    only_statuses = False
    if old and new and old is not new and old.plan() == new.plan():
        entries = (trees.entry(tree, path) for tree in (comparison.old, comparison.new))
        only_statuses = len({entry.mode for entry in entries if entry}) == 1
    elif new and old is not new:
        for feature in new.features:
            new.contract(feature)  # a broken feature must not merge
    return Features(ruling, _statuses(base, old, new), {path} if only_statuses else set())


def _statuses(
    base: FeatureList | None, old: FeatureList | None, new: FeatureList | None
) -> Statuses:
    """Return each feature's status on the base, and as it would be after merging.

    Only the change's own moves are laid over the base, which matters when the two conflict.
    """
    on_base, before, after = (
        found.statuses_named_as_in(base) if found else {} for found in (base, old, new)
    )
    head = {name: status for name, status in on_base.items() if name in after or name not in before}
    head |= {name: status for name, status in after.items() if before.get(name) != status}
    return Statuses(on_base, head)
