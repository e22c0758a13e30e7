"""What each open call could destroy, kept from the hook before it to the hook after it."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from scopegate.files import overwrite, read_if_there
from scopegate.state.local_state import LocalState

_FORMAT = 1
_MOST_CALLS = 16  # some never report back

Saved = tuple[str, str, int]  # a file's stamp, the hash of its content, and its size
Unsaved = dict[str, tuple[str, str]]  # by file: its stamp, and why it could not be saved


class AtRisk(NamedTuple):
    unsaved: Unsaved
    persons: dict[str, dict[str, Saved]]  # a person's saved files, by root and then by path
    stashes: list[str] | None  # the stashes' commits, if the call may add one
    histories: Sequence[str] = ()  # the `.git` folders of untracked, nested repositories


NOTHING = AtRisk({}, {}, None)


def remember(state: LocalState, call: str, at_risk: AtRisk) -> None:
    """Keep what a call could destroy, for `take` to return after it."""
    if at_risk != NOTHING:
        calls = _read(state) | {call: at_risk}
        _write(state, dict(list(calls.items())[-_MOST_CALLS:]))


def take(state: LocalState, call: str) -> AtRisk:
    """Return what was remembered for the call, and forget it."""
    calls = _read(state)
    if call not in calls:
        return NOTHING
    at_risk = calls.pop(call)
    _write(state, calls)
    return at_risk


def _file(state: LocalState) -> str:
    return os.path.join(state.home, "at-risk.json")


def _read(state: LocalState) -> dict[str, AtRisk]:
    """Return the open calls' entries. A torn file starts afresh, as only messages rest on it."""
    try:
        calls = json.loads(read_if_there(_file(state)) or b"")["calls"]
        return {call: AtRisk(*fields) for call, fields in calls.items()}
    except (ValueError, TypeError, KeyError, AttributeError):
        return {}


def _write(state: LocalState, calls: dict[str, AtRisk]) -> None:
    if state.is_writable:
        overwrite(_file(state), json.dumps({"version": _FORMAT, "calls": calls}).encode())
