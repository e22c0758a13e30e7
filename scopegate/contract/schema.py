"""The JSON Schema for editors, from the table of keys that the loader reads."""

from itertools import combinations
from typing import Any

from scopegate.contract.keys import KEYS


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
