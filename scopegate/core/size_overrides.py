"""The digest that overrides a size. It holds the size approved, so nothing need be stored.

Users store these, so the format never changes: 22 hex digits of a hash over the code, the layer
and the size, then the size in 10 hex digits.
"""

from scopegate.core.digest import digest
from scopegate.core.report import Finding

_HASH_DIGITS = 22


def size_digest(finding: Finding, size: int) -> str:
    hashed = digest(["size", finding.code, finding.layer, size])
    return f"{hashed[:_HASH_DIGITS]}{size % 16**10:010x}"


def size_approved(finding: Finding, offered: str) -> int | None:
    """Return the size that a digest approves for this finding; None if it is for something else."""
    try:
        size = int(offered[_HASH_DIGITS:], 16)
    except ValueError:
        return None
    return size if offered == size_digest(finding, size) else None


def largest_covered(approved: int) -> int:
    return approved + approved // 10
