"""Recent tool calls, so that one call is recorded once and its result finds it.

Cursor and Copilot also run the hooks in Claude Code's settings, so a call can arrive twice.
"""

import os
import time
from typing import Any
from zlib import crc32

_KEPT = 64
_TWICE_WITHIN_SECONDS = 10


class Calls:
    def __init__(self, totals: dict[str, Any], via: str, call_id: str | None) -> None:
        self._recent: list[dict[str, Any]] = totals.setdefault("calls", [])
        self._via = via
        self._id = call_id and _mark(call_id)

    def arrive(self, subject: str) -> tuple[dict[str, Any], bool]:
        """The call's entry, and whether this is its first arrival."""
        mark, now = _mark(subject), time.time()
        for call in self._recent:
            if call["mark"] != mark or call.get("ended"):
                continue
            recent = now - call["at"] < _TWICE_WITHIN_SECONDS
            by_id = self._id and call["id"]
            if recent and (call["id"] == self._id if by_id else self._via not in call["via"]):
                call["via"].append(self._via)
                return call, False
        call = {"mark": mark, "id": self._id, "via": [self._via], "at": now}
        call["record"] = new_record_id()
        self._recent[:] = [*self._recent[-_KEPT:], call]
        return call, True

    def end(self, subject: str) -> str | None:
        """The id of the record that this result belongs to, the first time that it arrives."""
        mark = _mark(subject)
        # The newest first: an older one may never have run, if the user refused it.
        for call in reversed(self._recent):
            same = call["id"] == self._id if self._id and call["id"] else call["mark"] == mark
            if same and not call.get("ended") and not call.get("refusal"):
                call["ended"] = True
                return str(call["record"])
        return None


def new_record_id() -> str:
    return os.urandom(5).hex()


def _mark(text: str) -> str:
    """Not the text itself, which may hold a secret."""
    return f"{len(text)}-{crc32(text.encode(errors='replace')):x}"
