"""What the feature list adds to a check: statuses, a layer, and paperwork."""

from scopegate.app.gate.selection import Selection
from scopegate.app.gate.view import View
from scopegate.contract.features import FeatureList, load_features
from scopegate.core import limits
from scopegate.core.case import Statuses
from scopegate.core.contract import Contract, Layer
from scopegate.core.errors import CheckError, failure
from scopegate.core.rules.features import feature_of


def _list_in(view: View, tree: str, path: str) -> FeatureList | None:
    data = view.read(tree, path, limits.FEATURE_LIST_BYTES)
    try:
        return None if data is None else load_features(data, path)
    except CheckError:
        # The change that mends the base's list must be able to merge, as a protected one.
        if view.touches(path) and view.entry(tree, path) != view.entry(view.comparison.new, path):
            return None
        raise


def feature_facts(
    view: View, policy: Contract, selection: Selection
) -> tuple[Statuses, list[Layer]]:
    path, comparison = policy.feature_list or "", view.comparison
    trees = (view.rules, comparison.base, comparison.old, comparison.new)
    lists = {view.entry(tree, path): tree for tree in trees}
    loaded = {entry: _list_in(view, tree, path) for entry, tree in lists.items()}
    ruling, base, old, new = (loaded[view.entry(tree, path)] for tree in trees)
    if not (base or new):
        cause = f"The feature list `{path}` is not in the repository."
        fix = "Commit it, or correct `feature_list`."
        raise failure("contract_invalid", cause, fix, policy.source("feature_list"))
    if old and new and old is not new and old.plan() == new.plan():
        same_mode = len({e.mode for tree in trees[2:] if (e := view.entry(tree, path))}) == 1
        selection.paperwork.update([path] if same_mode else [])
    elif new and old is not new:
        for feature in new.features:
            new.contract(feature)  # a broken layer must not merge

    layers = {}
    for layer in selection.layers:
        task = layer.contract
        if ruling and task.kind == "task" and not layer.standing:
            name = feature_of(task.id, selection.superseded.get(task.id, ()), ruling.features)
            if name is not None:
                layers[name] = Layer(ruling.contract(name))
    return _statuses(base, old, new), list(layers.values())


def _statuses(
    base: FeatureList | None, old: FeatureList | None, new: FeatureList | None
) -> Statuses:
    """Only the change's own moves are laid over the base, which matters when the two conflict."""
    on_base, before, after = (found.statuses if found else {} for found in (base, old, new))
    head = {name: status for name, status in on_base.items() if name in after or name not in before}
    head |= {name: status for name, status in after.items() if before.get(name) != status}
    return Statuses(on_base, head)
