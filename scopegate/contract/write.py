"""Write a contract's keys as YAML, as an edit to its text, or as a JSON Schema."""

import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any

import yaml

from scopegate.contract.keys import BY_SPELLING, KEYS
from scopegate.contract.load import load_contract
from scopegate.core import layout
from scopegate.core.contract import Contract
from scopegate.core.errors import CheckError

_FIRST = ("id", "supersedes")
_ONLY_WARNS = "\nviolation_severity: warning\n"
_TO_BIND = (
    "\n# A file outside allowed_paths only warns. To make them binding, delete the next line."
)


def contract_text(keys: Mapping[str, Any]) -> str:
    order = dict.fromkeys((*_FIRST, *(key.name for key in KEYS)))
    ordered = {name: keys[name] for name in order if name in keys}
    # One line for each value: the loader refuses an unquoted item that wraps.
    text = yaml.dump(ordered, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)
    return text.replace(_ONLY_WARNS, _TO_BIND + _ONLY_WARNS)


def with_values(text: str, contract: Contract, values: Mapping[str, list[str] | int]) -> str:
    """Return the contract's text with entries added to its lists, and its numbers replaced.

    Comments and layout stay, unless the file's form is so unusual that it must be written anew.
    """
    keys = dict(contract.stated)
    keys |= {key: keys[key] + new if isinstance(new, list) else new for key, new in values.items()}
    is_json = layout.ending(contract.path) == ".json"
    anew = json.dumps(keys, indent=2, ensure_ascii=False) + "\n" if is_json else contract_text(keys)

    def meaning(text: str) -> str:
        return load_contract(text.encode(), contract.path, contract.kind).digest

    with suppress(yaml.YAMLError, CheckError):
        root = yaml.compose(text, yaml.SafeLoader)
        for name, node in reversed(root.value if root else []):
            if (key := BY_SPELLING.get(name.value)) and key.name in values:
                text = _edited(text, node, values[key.name])
        if meaning(text) == meaning(anew):
            return text
    return anew


def _edited(text: str, node: yaml.Node, new: list[str] | int) -> str:
    start, end = node.start_mark.index, node.end_mark.index
    if isinstance(new, int):
        return f"{text[:start]}{new}{text[end:]}"
    entries = [json.dumps(entry, ensure_ascii=False) for entry in new]
    if isinstance(node, yaml.ScalarNode) or not node.value:
        old = [json.dumps(node.value, ensure_ascii=False)] if node.value else []
        return f"{text[:start]}[{', '.join(old + entries)}]{text[end:]}"
    end = node.value[-1].end_mark.index
    if text[start] == "[":
        return f"{text[:end]}, {', '.join(entries)}{text[end:]}"
    end += len(text[end:].partition("\n")[0].rstrip("\r"))  # past the last entry's comment
    dash = ("\r\n" if "\r\n" in text else "\n") + " " * node.start_mark.column + "- "
    return text[:end] + "".join(dash + entry for entry in entries) + text[end:]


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
    """Return the JSON Schema for policies and tasks.

    One serves both, since only a file's location says which of the two it is.
    """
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
