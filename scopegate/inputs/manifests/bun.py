"""Read bunfig.toml."""

from scopegate.inputs.manifests.entries import Entries, indexes
from scopegate.inputs.toml_file import parse_toml


def bunfig(text: str) -> Entries:
    return indexes(parse_toml(text), r"registry(\.url)?|scopes\.[^.]+(\.url)?")
