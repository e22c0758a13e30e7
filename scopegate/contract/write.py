"""A contract's keys as YAML that the loader reads back unchanged, and as a JSON Schema."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import yaml

from scopegate.contract.keys import KEYS

_FIRST = ("id", "supersedes")


def contract_text(keys: Mapping[str, Any]) -> str:
    order = dict.fromkeys((*_FIRST, *(key.name for key in KEYS)))
    ordered = {name: keys[name] for name in order if name in keys}
    # One line for each value: the loader refuses an unquoted item that wraps.
    return yaml.dump(ordered, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        # Unquoted, the loader takes an unpaired brace for a slip, and folds Unicode line breaks.
        plain = value.replace("\n", "").isprintable() and value.count("{") == value.count("}")
        return super().represent_scalar(tag, value, style if plain else '"')


def json_schema() -> dict[str, Any]:
    """One schema for policies and tasks: which a file is depends on where it lies."""
    properties: dict[str, Any] = {"$schema": {"type": "string"}, "version": {"const": 1}}
    clashes = []
    for key in KEYS:
        where = f" Only in a {key.only_in}." if key.only_in else ""
        spellings = (key.name, *key.aliases)
        properties |= dict.fromkeys(
            spellings, {"description": key.meaning + where} | key.type.schema
        )
        clashes += [{"required": list(pair)} for pair in combinations(spellings, 2)]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "scopegate contract",
        "type": "object",
        "properties": properties,
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
        "not": {"anyOf": clashes},
    }
