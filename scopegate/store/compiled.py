"""Contracts as plain data, so that a hook needs no YAML, no pattern compiler and no git."""

from typing import Any

from scopegate.core.command_set import CommandSet
from scopegate.core.contract import Contract, Layer
from scopegate.core.path_set import PathSet, Pattern

# A hook shows no excerpts, and lets sign-offs through for the gate to hold.
_LEFT_OUT = ("text", "approvals_required")


def pack(layer: Layer) -> list[Any]:
    fields = layer.contract._asdict()
    stated = {k: _pack(v) for k, v in fields.items() if v is not None and k not in _LEFT_OUT}
    return [stated, *layer[1:]]


def unpack(packed: list[Any]) -> Layer:
    fields = {name: _unpack(*value) for name, value in packed[0].items()}
    return Layer(Contract(**fields), *packed[1:])


def _pack(value: Any) -> tuple[str, Any]:
    if isinstance(value, PathSet):
        return "paths", (value.included, value.excluded, value.restricts)
    if isinstance(value, CommandSet):
        return "commands", (value.entries, value.patterns, value.restricts)
    return "tuple" if isinstance(value, tuple) else "plain", value


def _unpack(kind: str, value: Any) -> Any:
    if kind == "paths":
        included, excluded = (list(map(Pattern._make, patterns)) for patterns in value[:2])
        return PathSet(included, excluded, value[2])
    if kind == "commands":
        return CommandSet(*value)
    return tuple(value) if kind == "tuple" else value
