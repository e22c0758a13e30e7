"""Parse YAML that may be hostile."""

from typing import Any

import yaml

from scopegate.core import limits
from scopegate.inputs.manifests.entries import leaves


def check_yaml_depth(text: str) -> None:
    """Refuse nesting that would overflow the stack of the C parser."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise ValueError("it is nested too deeply")


def parse_yaml(text: str) -> Any:
    try:
        check_yaml_depth(text)
        loaded = yaml.load(text, Loader=yaml.CSafeLoader) or {}
    except yaml.YAMLError as error:
        raise ValueError("it is not YAML") from error
    if any(count > limits.CONTRACT_BYTES for count, _ in enumerate(leaves(loaded))):
        raise ValueError("its aliases expand too far")
    return loaded
