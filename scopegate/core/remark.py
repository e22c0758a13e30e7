"""A remark about one line of a contract, as `lint` and `explain` make them."""

from typing import Literal, NamedTuple

from scopegate.core.errors import Source

Tone = Literal["error", "block", "warning", "allowed"]


class Remark(NamedTuple):
    tone: Tone
    says: str  # may hold users' text
    source: Source | None = None
    fix: str = ""
