"""The feature list, in the spellings that real projects use, and edits to a status in it."""

import json
import re
from typing import Any, NamedTuple

from scopegate.contract.load import raise_problems, read_contract
from scopegate.contract.parse import Node, TreeBuilder, build_json, load_json
from scopegate.contract.patterns import BadValueError
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, Problem, Source, failure
from scopegate.core.text import decode

_CODE = "contract_invalid"
# Each status, then its other spellings.
SPELLINGS = {
    "todo": ("todo", "pending", "not_started"),
    "in_progress": ("in_progress",),
    "done": ("done", "passing", "completed"),
    "blocked": ("blocked",),
}
_STATUS = {spelling: status for status in SPELLINGS for spelling in SPELLINGS[status]}


class Feature(NamedTuple):
    id: str
    status: str
    fields: dict[str, Any]  # its object in the list's `document`
    node: Node

    @property
    def goal(self) -> str | None:
        return _as_text(self.fields.get("goal") or self.fields.get("description"))

    @property
    def done_when(self) -> str | None:
        return _as_text(self.fields.get("done_when"))


class FeatureList(NamedTuple):
    path: str
    text: str
    document: Any
    root: Node
    features: dict[str, Feature]

    @property
    def statuses(self) -> dict[str, str]:
        return {name: feature.status for name, feature in self.features.items()}

    def plan(self) -> Any:
        """All but the bookkeeping: each feature's status, and `active`."""
        document = json.loads(json.dumps(self.document))
        if isinstance(document, dict):
            document.pop("active", None)
        for fields in _items(document):
            fields.pop("status", None)
            fields.pop("passes", None)
        return document

    def contract(self, name: str) -> Contract:
        """The feature as one more layer."""
        feature = self.features[name]
        assert isinstance(feature.node.value, dict)
        keys = ("allowed_paths", "allowed_files")
        rules = {key: node for key, node in feature.node.value.items() if key in keys}
        tree = TreeBuilder(self.path)
        tree.add(Node(rules, feature.node.line))
        contract = read_contract(tree, "feature", default_id=name)
        shown = {key: text for key in ("goal", "done_when") if (text := getattr(feature, key))}
        return contract._replace(
            text=self.text, goal=feature.goal, stated={**contract.stated, **shown}
        )


def load_features(data: bytes, path: str) -> FeatureList:
    text = decode(data, path, _CODE)
    tree = build_json(text, path)
    raise_problems(tree)
    document = load_json(text, path, _CODE)
    items = _items(document)
    if not isinstance(items, list) or tree.root is None:
        fix = 'Give it the shape `{"features": [{"id": "...", "status": "todo"}]}`.'
        raise failure(_CODE, "The feature list has no list of features.", fix, Source(path, 1))
    nodes = (
        tree.root.value["features"].value if isinstance(tree.root.value, dict) else tree.root.value
    )
    assert isinstance(nodes, list)
    features: dict[str, Feature] = {}
    problems = []
    for fields, node in zip(items, nodes, strict=True):
        try:
            name, status = _name(fields), _status(fields)
            if name in features:
                raise BadValueError(f"Two features have the id `{name}`.", "Rename one.")
            features[name] = Feature(name, status, fields, node)
        except BadValueError as error:
            problems.append(Problem(error.args[0], error.args[1], Source(path, node.line)))
    if problems:
        raise CheckError(_CODE, *problems)
    return FeatureList(path, text, document, tree.root, features)


def _items(document: Any) -> Any:
    return document.get("features") if isinstance(document, dict) else document


def _as_text(value: Any) -> str | None:
    if not value:
        return None
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def _name(fields: Any) -> str:
    name = fields.get("id", fields.get("name")) if isinstance(fields, dict) else None
    if type(name) not in (str, int) or not str(name).strip():
        raise BadValueError(
            "This feature has no `id` or `name`.", 'Add one, as in `"id": "search"`.'
        )
    return str(name).strip()


def status_spelling(typed: str) -> str:
    return re.sub("[ -]", "_", typed.strip().lower())


def _status(fields: dict[str, Any]) -> str:
    typed, passes = fields.get("status"), fields.get("passes")
    if typed is None and isinstance(passes, bool):
        return "done" if passes else "todo"
    if not isinstance(typed, str) or status_spelling(typed) not in _STATUS:
        cause = "This feature has no `status`." if typed is None else f"Unknown status `{typed}`."
        raise BadValueError(cause, f"Use one of: {', '.join(SPELLINGS)}.")
    return "done" if passes is True else _STATUS[status_spelling(typed)]


Edit = tuple[int, int, str]


def with_status(features: FeatureList, name: str, status: str) -> str:
    feature = features.features[name]
    fields, document = feature.fields, features.document
    edits = []
    if "passes" in fields:
        edits.append(_set(features, feature.node, "passes", status == "done"))
    if "status" in fields or status != "done":
        edits.append(_set(features, feature.node, "status", _as_this_list_spells(features, status)))
    if isinstance(document, dict) and status == "in_progress":
        edits.append(_set(features, features.root, "active", fields.get("id", fields.get("name"))))
    elif isinstance(document, dict) and str(document.get("active")) == name:
        edits.append(_set(features, features.root, "active", None))
    text = features.text
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _as_this_list_spells(features: FeatureList, status: str) -> str:
    typed = (feature.fields.get("status") or "" for feature in features.features.values())
    return next((word for word in typed if status_spelling(word) in SPELLINGS[status]), status)


def _set(features: FeatureList, mapping: Node, key: str, value: Any) -> Edit:
    assert isinstance(mapping.value, dict)
    spelled = json.dumps(value, ensure_ascii=False)
    if key in mapping.value:
        return *mapping.value[key].span, spelled
    # A new key goes first, indented as the key that was first.
    start = mapping.span[0] + 1
    gap = features.text[start : features.text.index('"', start)]
    return start, start, f'{gap}"{key}": {spelled},{"" if gap else " "}'
