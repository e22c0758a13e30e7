"""Read the feature list, in the spellings that real projects use, and edit a status in it."""

import json
import re
from typing import Any, NamedTuple

from scopegate.contract import json_edit
from scopegate.contract.load import raise_problems, read_contract
from scopegate.contract.parse import build_json, load_json
from scopegate.contract.patterns import BadValueError
from scopegate.contract.tree import Node, TreeBuilder
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError, Problem, Source, failure
from scopegate.core.text import decode

_CODE = "contract_invalid"
_GOALS = ("goal", "description", "title")
# Each status, then its other spellings.
SPELLINGS = {
    "todo": (
        *("todo", "to_do", "pending", "not_started", "planned", "backlog", "open", "ready"),
        *("fail", "failing", "failed", "incomplete"),
    ),
    "in_progress": ("in_progress", "inprogress", "doing", "active", "started", "wip"),
    "done": (
        *("done", "pass", "passing", "passed", "passes", "complete", "completed", "finished"),
        *("implemented", "verified", "shipped"),
    ),
    "blocked": ("blocked", "on_hold", "deferred", "skipped", "cancelled", "canceled"),
}
_STATUS = {spelling: status for status in SPELLINGS for spelling in SPELLINGS[status]}


class Feature(NamedTuple):
    id: str
    status: str
    fields: dict[str, Any]  # its object in the list's `document`
    node: Node

    @property
    def goal(self) -> str | None:
        return _as_text(next(filter(None, map(self.fields.get, _GOALS)), None))

    @property
    def done_when(self) -> str | None:
        return _as_text(self.fields.get("done_when"))


class FeatureList(NamedTuple):
    path: str
    text: str
    document: Any
    features: dict[str, Feature]

    @property
    def statuses(self) -> dict[str, str]:
        return {name: feature.status for name, feature in self.features.items()}

    def statuses_named_as_in(self, base: "FeatureList | None") -> dict[str, str]:
        """Return each feature's status, under the name that the feature has in `base`.

        A feature with no id or name is named by its position. It is matched here by its content, so
        that a shift in the list does not look like a change of status.
        """
        if base is None:
            return self.statuses
        on_base: dict[str, list[str]] = {}
        for name, content in base._unnamed().items():
            on_base.setdefault(content, []).append(name)
        unnamed = self._unnamed().items()
        known = {name: on_base[content].pop(0) for name, content in unnamed if on_base.get(content)}
        taken = set(known.values())
        return {
            known.get(name, f"{name} (new)" if name in taken else name): status
            for name, status in self.statuses.items()
        }

    def _unnamed(self) -> dict[str, str]:
        return {
            name: json.dumps(feature.fields | {"status": None, "passes": None}, sort_keys=True)
            for name, feature in self.features.items()
            if feature.fields.keys().isdisjoint(("id", "name"))
        }

    def plan(self) -> Any:
        """Return a copy of the document without its bookkeeping: the statuses, and `active`."""
        document = json.loads(json.dumps(self.document))
        if isinstance(document, dict):
            document.pop("active", None)
        for fields in _items(document):
            fields.pop("status", None)
            fields.pop("passes", None)
        return document

    def contract(self, name: str) -> Contract:
        """Return a feature's allowed paths as a contract, which applies on top of the others."""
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
    for position, (fields, node) in enumerate(zip(items, nodes, strict=True), 1):
        try:
            name, status = _name(fields, position), _status(fields)
            if name in features:
                raise BadValueError(f"Two features have the id `{name}`.", "Rename one.")
            features[name] = Feature(name, status, fields, node)
        except BadValueError as error:
            problems.append(Problem(error.args[0], error.args[1], Source(path, node.line)))
    if problems:
        raise CheckError(_CODE, *problems)
    return FeatureList(path, text, document, features)


def _items(document: Any) -> Any:
    return document.get("features") if isinstance(document, dict) else document


def _as_text(value: Any) -> str | None:
    if not value:
        return None
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def _name(fields: Any, position: int) -> str:
    if not isinstance(fields, dict):
        raise BadValueError("This feature is not an object.", 'Write `{"status": "todo"}`.')
    name = fields.get("id", fields.get("name", position))
    if type(name) not in (str, int, float) or not str(name).strip():
        raise BadValueError(
            "This feature's `id` or `name` is not a word or number.", 'Write `"id": "search"`.'
        )
    return str(name).strip()


def status_spelling(typed: str) -> str:
    """Return a typed status in the form that `SPELLINGS` uses: lower case, with underscores."""
    return re.sub("[ -]", "_", typed.strip().lower())


def _status(fields: dict[str, Any]) -> str:
    typed, passes = fields.get("status"), fields.get("passes")
    if typed is None and isinstance(passes, bool):
        return "done" if passes else "todo"
    if not isinstance(typed, str) or status_spelling(typed) not in _STATUS:
        cause = "This feature has no `status`." if typed is None else f"Unknown status `{typed}`."
        raise BadValueError(cause, f"Use one of: {', '.join(SPELLINGS)}.")
    return "done" if passes is True else _STATUS[status_spelling(typed)]


def with_status(features: FeatureList, name: str, status: str) -> str:
    """Return the list's text with one feature's status set, and `active` updated to match."""
    fields, document, text = features.features[name].fields, features.document, features.text
    index = list(features.features).index(name)
    place = ("features", index) if isinstance(document, dict) else (index,)
    if "passes" in fields:
        text = json_edit.put(text, (*place, "passes"), status == "done")
    if not (_uses_passes(features, fields) and status in ("todo", "done")):
        text = json_edit.put(text, (*place, "status"), _as_this_list_spells(features, status))
    elif "status" in fields:
        text = json_edit.remove(text, (*place, "status"))
    if not isinstance(document, dict):
        return text
    if status == "in_progress" and ("active" in document or not _uses_passes(features, fields)):
        return json_edit.put(text, ("active",), fields.get("id", fields.get("name", index + 1)))
    return json_edit.put(text, ("active",), None) if str(document.get("active")) == name else text


def _uses_passes(features: FeatureList, fields: dict[str, Any]) -> bool:
    """Say whether this feature records `todo` and `done` in `passes` alone.

    Its `status` is then only for what `passes` can't say. That is not so in a list that keeps both
    fields.
    """
    every = features.features.values()
    keeps_both = all("status" in one.fields for one in every) and any(
        "passes" in one.fields and one.status in ("todo", "done") for one in every
    )
    return "passes" in fields and not keeps_both


def _as_this_list_spells(features: FeatureList, status: str) -> str:
    typed = (feature.fields.get("status") or "" for feature in features.features.values())
    words = (word for word in typed if status_spelling(word) in SPELLINGS[status])
    # Another word for `blocked`, such as `cancelled`, says more than was asked.
    return next((w for w in words if status != "blocked" or status_spelling(w) == status), status)
