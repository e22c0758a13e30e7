"""Move a feature's status by editing only those characters of the list."""

import json
from typing import Any

from scopegate.contract.document import Node
from scopegate.contract.features import SPELLINGS, FeatureList, status_spelling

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
