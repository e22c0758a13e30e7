"""Add scopegate's entries to the text of an agent's settings, or take them out."""

import json
import re
import sys
from functools import reduce
from operator import getitem
from typing import Any

from scopegate.agents.common import FROM_USER, Agent
from scopegate.contract import json_edit
from scopegate.contract.json_edit import JsonPath

_CALL = r"scopegate hook \w+(?: \w+)?"
# A user's hooks run in every folder, so a missing scopegate must not stop them all.
_IF_INSTALLED = "command -v scopegate >/dev/null || exit 0; "
_IF_INSTALLED_ON_WINDOWS = "if (-not (Get-Command scopegate -ErrorAction Ignore)) { exit 0 }; "
_WINDOWS_KEYS = {"commandWindows", "powershell"}
_OURS = (
    rf"(?:{re.escape(_IF_INSTALLED)}|{re.escape(_IF_INSTALLED_ON_WINDOWS)})?"
    rf"(?:\S*/)?{_CALL}(?: {FROM_USER})?(?:(?: \|\||;) exit (?:\d|\$\(\(.*\)\)))?"
)
# `uninstall` must give the old bytes back, in any clone, so `install` leaves notes in white space.
# A blank line before its entry means that the list or object was already there, empty.
# This colon, with its space in front, means that `install` added the key.
_OUR_COLON = " :"


def entry_for_user(entry: dict[str, Any], agent: Agent) -> dict[str, Any]:
    """Adapt a hook's entry for the user's own settings, where scopegate may be missing.

    Each command gets `--user`, and a test for scopegate where it needs one. These settings serve
    one machine, so a format that has only one command gets it in that machine's shell.
    """
    if "hooks" in entry:
        return entry | {"hooks": [entry_for_user(hook, agent) for hook in entry["hooks"]]}
    guards = dict.fromkeys(("command", "bash"), _IF_INSTALLED)
    guards |= dict.fromkeys(_WINDOWS_KEYS, _IF_INSTALLED_ON_WINDOWS)
    if sys.platform == "win32" and _WINDOWS_KEYS.isdisjoint(entry):
        guards["command"] = "" if agent.ignores_missing_hook else _IF_INSTALLED_ON_WINDOWS
        entry = {**entry, **agent.windows_hook_fields}
    return {
        key: guards[key] + re.sub(_CALL, rf"\g<0> {FROM_USER}", value) if key in guards else value
        for key, value in entry.items()
    }


def value_at(text: str, place: JsonPath = ()) -> Any:
    return reduce(getitem, place, json.loads(json_edit.strict(text).strip() or "{}"))


def _hooks(agent: Agent) -> dict[str, Any]:
    return {event: [ours] for event, ours in agent.entries.items()}


def new_settings(agent: Agent) -> str:
    return json.dumps({**agent.settings_header, "hooks": _hooks(agent)}, indent=2) + "\n"


def with_hooks(text: str, agent: Agent) -> str:
    header, newline = agent.settings_header, json_edit.newline_of(text)
    if not json_edit.strict(text).strip():
        return text + newline + new_settings(agent).replace("\n", newline)
    if "hooks" not in value_at(text):
        text = json_edit.append(text, ("hooks",), _hooks(agent), value_at(text) in ({}, header))
    for event, ours in agent.entries.items():
        events = value_at(text, ("hooks",))
        if event not in events:
            text = json_edit.append(text, ("hooks", event), [ours], not events)
        elif ours not in (entries := events[event]):
            older = [place for place in _ours_in(entries) if len(place) == 1]
            if older:
                text = json_edit.put(text, ("hooks", event, *older[0]), ours)
            else:
                text = json_edit.append(text, ("hooks", event, len(entries)), ours, not entries)
        entries = value_at(text, ("hooks", event))
        for place in reversed(_ours_in(entries)):
            if place[0] != entries.index(ours):
                text = json_edit.remove(text, ("hooks", event, *place))
    for key in header.keys() - value_at(text).keys():
        text = json_edit.put(text, (key,), header[key], _OUR_COLON)
    return text


def without_hooks(text: str, agent: Agent) -> str | None:
    """Return the text without scopegate's entries, or None if the whole file was scopegate's."""
    header, events = agent.settings_header, value_at(text).get("hooks", {})
    places = [
        ("hooks", event, *place)
        for event, entries in events.items()
        if event in agent.entries
        for place in _ours_in(entries)
    ]
    for key in header.keys() & value_at(text).keys():
        if places and json_edit.typed(text, (key,)) == f'"{key}"{_OUR_COLON}{header[key]}':
            text = json_edit.remove(text, (key,))
    for place in reversed(places):
        while place:
            was_there = json_edit.follows_blank_line(text, place)
            text, place = json_edit.remove(text, place), place[:-1]
            if was_there or not _is_hollow(text, place, agent):
                break
        else:
            before, _, after = text.partition(json_edit.typed(text, ()))
            newline = json_edit.newline_of(text)
            rest = before.removesuffix(newline) + after.removeprefix(newline)
            return rest if before or rest else None
    return text


def _is_hollow(text: str, place: JsonPath, agent: Agent) -> bool:
    """Whether a list or object holds nothing of the user's, not even a comment."""
    typed = json_edit.typed(text, place)
    empty: tuple[object, ...] = ([], {}) if place else ({}, agent.settings_header)
    return value_at(text, place) in empty and json_edit.strict(typed) == typed


def _ours_in(entries: list[Any]) -> list[JsonPath]:
    """Return the places of scopegate's entries in an event's list.

    In a group that someone has added their own hook to, only scopegate's hooks are named, so that
    theirs stays.
    """
    places: list[JsonPath] = []
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict):
            continue
        if isinstance(hooks := entry.get("hooks"), list) and hooks:
            inner = _ours_in(hooks)
            is_whole = inner == [(number,) for number in range(len(hooks))]
            places += [(index,)] if is_whole else [(index, "hooks", *place) for place in inner]
        elif re.fullmatch(_OURS, str(entry.get("command") or entry.get("bash"))):
            places.append((index,))
    return places
