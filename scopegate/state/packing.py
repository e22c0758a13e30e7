"""A contract as plain data, and back. Raise `compiled._FORMAT` with any change to that data."""

from typing import Any

from scopegate.core.command_set import CommandSet
from scopegate.core.contract import AppliedContract, ContentCheck, Contract, SignOff
from scopegate.core.path_set import PathSet, Pattern


def pack(applied: AppliedContract, with_text: bool = False) -> dict[str, Any]:
    fields = applied.contract._asdict() | ({} if with_text else {"text": None})
    contract = {name: _pack(value) for name, value in fields.items() if value is not None}
    return applied._asdict() | {"contract": contract}


def unpack(packed: dict[str, Any]) -> AppliedContract:
    fields = {name: _unpack(*value) for name, value in packed["contract"].items()}
    return AppliedContract(**packed)._replace(contract=Contract(**fields))


def _pack(value: Any) -> tuple[str, Any]:
    if isinstance(value, PathSet):
        return "paths", (value.included, value.excluded, value.restricts)
    if isinstance(value, CommandSet):
        return "commands", (value.entries, value.patterns, value.restricts)
    if isinstance(value, ContentCheck):
        return "content_check", list(map(_pack, value))
    if isinstance(value, tuple):
        return "sign_off" if isinstance(value, SignOff) else "tuple", list(map(_pack, value))
    return "plain", value


def _unpack(kind: str, value: Any) -> Any:
    if kind == "paths":
        included, excluded, restricts = value
        return PathSet([*map(Pattern._make, included)], [*map(Pattern._make, excluded)], restricts)
    if kind == "commands":
        return CommandSet(*value)
    if kind == "plain":
        return value
    items = tuple(_unpack(*item) for item in value)
    if kind == "content_check":
        return ContentCheck(*items)
    return SignOff(*items) if kind == "sign_off" else items
