"""The digest that overrides a size. It holds the size approved, so nothing need be stored.

Users store these, so the format never changes: 22 hex digits of a hash over the code, the layer
and the size, then the size in 10 hex digits.
"""

from collections.abc import Collection

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.digest import digest

_HASH_DIGITS = 22


def size_digest(code: str, layer: str | None, size: int) -> str:
    """Return the digest that overrides one layer's limit at this size."""
    hashed = digest(["size", code, layer, size])
    return f"{hashed[:_HASH_DIGITS]}{size % 16**10:010x}"


def size_approved(code: str, layer: str | None, offered: str) -> int | None:
    """Return the size that a digest approves for a layer's limit; None if it is for another."""
    try:
        size = int(offered[_HASH_DIGITS:], 16)
    except ValueError:
        return None
    return size if offered == size_digest(code, layer, size) else None


def is_size_digest(offered: str, layers: Collection[str]) -> bool:
    """Return whether a digest overrides any size limit of these layers."""
    codes = [code for code, reason in CATALOGUE.items() if reason.about == "size"]
    return any(size_approved(code, layer, offered) for code in codes for layer in layers)


def largest_covered(approved: int) -> int:
    """Return the largest size that an override holds for: a tenth more than was approved."""
    return approved + approved // 10
