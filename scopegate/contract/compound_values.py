"""The two values with keys of their own: `approvals_required` and `applies_to`."""

import re
from typing import Any

from scopegate.contract import values
from scopegate.contract.document import Node
from scopegate.contract.patterns import BadValueError
from scopegate.contract.values import Reader, Value, ValueType
from scopegate.core.command_set import CommandSet
from scopegate.core.contract import BUILT_IN_TRIGGERS, Trigger
from scopegate.core.text import nearest

_ABOUT_DEPENDENCIES = r"(?i)dependenc|\bdeps?\b|依赖|依賴|依存"
_TRIGGER_FIELDS = {
    "name": values.TEXT,
    "paths": values.RESTRICTING_PATHS,
    "commands": values.RESTRICTING_COMMANDS,
}
_AUDIENCE_FIELDS = {
    "authors": values.LOGINS,
    "branches": values.RESTRICTING_PATHS,
    "agents": values.FLAG,
}


def _read_fields(reader: Reader, node: Node, types: dict[str, ValueType]) -> Value:
    read = {
        name: reader.value(types[name], child)
        for name, child in reader.fields(node, tuple(types)).items()
    }
    good = {name: value for name, value in read.items() if value}
    return {name: good[name][0] for name in good}, {name: good[name][1] for name in good}


def _object_schema(types: dict[str, ValueType]) -> dict[str, Any]:
    properties = {name: value_type.schema for name, value_type in types.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _trigger(reader: Reader, node: Node) -> Value:
    if isinstance(node.value, dict):
        stated, fields = _read_fields(reader, node, _TRIGGER_FIELDS)
        if "name" not in node.value or not node.value.keys() & {"paths", "commands"}:
            raise BadValueError(
                "The entry is incomplete.", "Give `name`, and `paths` or `commands`."
            )
        return stated, Trigger(**{"name": "", **fields}, line=node.line)
    typed = values.item_text(node)
    name = re.sub("[ -]", "_", typed.lower())
    if name in BUILT_IN_TRIGGERS:
        return name, Trigger(name, node.line)
    if re.search(_ABOUT_DEPENDENCIES, typed):
        return typed, Trigger("new_dependency", node.line)
    # Read as free text, a misspelt trigger would never block.
    close = nearest(name, BUILT_IN_TRIGGERS, cutoff=0.85)
    if close and " " not in typed:
        raise BadValueError(f"Unknown trigger `{typed}`.", f"Did you mean `{close}`?")
    return typed, Trigger(typed, node.line)


def _triggers(reader: Reader, node: Node) -> Value:
    if isinstance(node.value, dict):
        node = Node([node], node.line)
    found = reader.items(node, lambda item: _trigger(reader, item))
    return [stated for stated, _ in found], tuple(trigger for _, trigger in found)


def _audience(reader: Reader, node: Node) -> Value:
    stated, fields = _read_fields(reader, node, _AUDIENCE_FIELDS)
    authors = None
    if "authors" in fields:
        entries = [(login, node.line) for login in fields["authors"]]
        authors = CommandSet(entries, [(entry[0], entry) for entry in entries])
    return stated, {
        "applies_to_authors": authors,
        "applies_to_branches": fields.get("branches"),
        "applies_to_agents": fields.get("agents", True),
    }


_CUSTOM_TRIGGER = _object_schema(_TRIGGER_FIELDS) | {
    "required": ["name"],
    "anyOf": [{"required": ["paths"]}, {"required": ["commands"]}],
}
_NAMED_TRIGGER = values.STRING | {"examples": list(BUILT_IN_TRIGGERS)}

TRIGGERS = ValueType(_triggers, values.list_schema({"anyOf": [_NAMED_TRIGGER, _CUSTOM_TRIGGER]}))
AUDIENCE = ValueType(_audience, _object_schema(_AUDIENCE_FIELDS) | {"minProperties": 1})
