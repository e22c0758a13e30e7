"""A contract's keys as YAML that people can read and the loader reads back unchanged."""

from collections.abc import Mapping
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
