"""Read and move the work tree's feature list."""

import json
import os

from scopegate.contract.feature_edits import with_status
from scopegate.contract.features import Feature, FeatureList, load_features
from scopegate.contract.load import load_contract
from scopegate.core import layout, limits
from scopegate.core.errors import RefusedError
from scopegate.core.text import nearest
from scopegate.observe.files import read_file
from scopegate.store.files import read_if_there, write_in_tree

USUAL_NAME = "feature_list.json"


def list_path(root: str) -> str:
    for name in layout.POLICIES:
        if data := read_if_there(os.path.join(root, name)):
            return load_contract(data, name, "policy").feature_list or USUAL_NAME
    return USUAL_NAME


class FeatureFile:
    def __init__(self, root: str, path: str) -> None:
        self._root = root
        file = os.path.relpath(os.path.join(root, path))
        self._data = read_file(file, limits.FEATURE_LIST_BYTES, "contract_invalid")
        self.list: FeatureList = load_features(self._data, path)

    def with_status(self, status: str) -> list[Feature]:
        return [feature for feature in self.list.features.values() if feature.status == status]

    def begin(self, name: str | None) -> Feature:
        if active := self.with_status("in_progress"):
            raise RefusedError(
                f"`{active[0].id}` is still in progress. Finish it with `scopegate feature done`,"
                " or set it aside with `scopegate feature block`."
            )
        if name is not None:
            return self._move(self._named(name), "in_progress")
        if not (waiting := self.with_status("todo")):
            raise RefusedError(f"No feature in {self.list.path} is left to do.")
        return self._move(waiting[0], "in_progress")

    def end(self, name: str | None, status: str) -> Feature:
        if name is None:
            active = self.with_status("in_progress")
            if len(active) != 1:
                raise RefusedError(
                    f"{len(active)} features are in progress: name the one you mean."
                )
            return self._move(active[0], status)
        return self._move(self._named(name), status)

    def _named(self, name: str) -> Feature:
        features = self.list.features
        if name not in features:
            close = nearest(name, features)
            fix = f"Did you mean `{close}`?" if close else "See `scopegate feature list`."
            raise RefusedError(f"There is no feature `{name}`. {fix}")
        return features[name]

    def _move(self, feature: Feature, status: str) -> Feature:
        text = with_status(self.list, feature.id, status)
        write_in_tree(self._root, self.list.path, text.encode(json.detect_encoding(self._data)))
        return feature._replace(status=status)
