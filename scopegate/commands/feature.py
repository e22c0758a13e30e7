"""`scopegate feature`: read and move the work tree's feature list."""

import os

from scopegate.commands.terminal import parser_for, say
from scopegate.contract.features import Feature, FeatureList, load_features, with_status
from scopegate.contract.json_edit import encode_like
from scopegate.core import limits
from scopegate.core.errors import RefusedError
from scopegate.core.text import nearest
from scopegate.files import read_file, write_in_tree
from scopegate.gate.contracts import work_tree_policy
from scopegate.git.repository import Repository
from scopegate.guard.invocation import state_of

USUAL_NAME = "feature_list.json"


def feature(argv: list[str]) -> int:
    parser = parser_for(
        "feature",
        "Work through the feature list, one feature at a time.",
        "feature next",
        "feature done search",
    )
    parser.add_argument("action", choices=("list", "next", "done", "block"))
    parser.add_argument("id", nargs="?", help="default: the first to do, or the one in progress")
    args = parser.parse_args(argv)
    if args.id is not None and args.action == "list":
        parser.error(f"`{args.action}` takes no id")
    state = state_of(Repository())
    root = state.tree.root
    file = FeatureFile(root, list_path(root))
    if args.action == "list":
        say(*map(_line, file.list.features.values()))
    elif args.action == "next":
        begun = file.begin(args.id)
        with state:  # an agent gets one feature a branch
            record = state.record_for_command(state.tree) or state.new_record_on(state.tree)
            record.note_feature_begun()
        say(_line(begun), *([f"Done when: {begun.done_when}"] if begun.done_when else []))
    else:
        say(_line(file.end(args.id, "done" if args.action == "done" else "blocked")))
    return 0


def list_path(root: str) -> str:
    policy = work_tree_policy(root)
    return (policy.feature_list if policy else None) or USUAL_NAME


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
        write_in_tree(self._root, self.list.path, encode_like(text, self._data))
        return feature._replace(status=status)


def _line(found: Feature) -> str:
    return f"{found.status:<12} {found.id}" + (f": {found.goal}" if found.goal else "")
