"""Digests that people approve. Users store them, so this format never changes."""

import hashlib
import json
from typing import Any


def digest(content: Any) -> str:
    """32 hex digits of SHA-256 over compact ASCII JSON with sorted keys."""
    return hashlib.sha256(_compact(content).encode()).hexdigest()[:32]


def as_sets(content: Any) -> Any:
    """Return the content with every list sorted, and without repeats.

    Every list in a contract is a set: order and repeats carry no meaning.
    """
    if isinstance(content, dict):
        return {key: as_sets(value) for key, value in content.items()}
    if isinstance(content, list):
        items = {_compact(item): item for item in map(as_sets, content)}
        return [items[spelling] for spelling in sorted(items)]
    return content


_compact = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
