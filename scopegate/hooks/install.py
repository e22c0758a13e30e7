"""Add or remove scopegate's entries in a repository's own hook settings, and no one else's."""

import json
import os
import re
from typing import Any

from scopegate.contract.json_document import load_json
from scopegate.core.errors import RefusedError
from scopegate.core.text import decode
from scopegate.hooks.settings import SETTINGS, Settings
from scopegate.store.files import read_if_there, replace_in_tree

_OURS = r"(?:\S*/)?scopegate hook \w+(?: \w+)?(?: \|\| exit \d)?"


def edit_settings(root: str, agent: str, install: bool) -> bool:
    """Whether the file changed."""
    settings = SETTINGS[agent]
    data = read_if_there(os.path.join(root, settings.path)) or b""
    text = decode(data, settings.path, "contract_invalid")
    before = load_json(text, settings.path, "contract_invalid") if text.strip() else {}
    after = _edited(before, settings, install)
    if after == before:
        return False
    if after in ({}, settings.header):
        return replace_in_tree(root, settings.path, None)
    indent = re.search(r"\n([ \t]+)", text)
    edited = json.dumps(after, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    edited = edited.replace("\n", "\r\n") if "\r\n" in text else edited
    return replace_in_tree(root, settings.path, edited.encode(errors="backslashreplace"))


def _edited(before: Any, settings: Settings, install: bool) -> dict[str, Any]:
    events = before.get("hooks", {}) if isinstance(before, dict) else None
    if not isinstance(events, dict) or not all(
        isinstance(events.get(e, []), list) for e in settings.entries
    ):
        raise RefusedError(f"{settings.path} is not laid out as hook settings. Correct it first.")
    hooks = dict(events)
    for event, ours in settings.entries.items():
        present = events.get(event, [])
        if install and ours in present:
            continue
        kept = [entry for entry in map(_without_ours, present) if entry is not None]
        if install or kept:
            hooks[event] = [*kept, ours] if install else kept
        elif present:
            del hooks[event]
    if hooks == events:
        return dict(before)
    header = {key: value for key, value in settings.header.items() if install and key not in before}
    after = {**header, **before, "hooks": hooks}
    return {key: value for key, value in after.items() if key != "hooks" or hooks}


def _without_ours(entry: Any) -> Any:
    """A group that someone has added their own hook to keeps that one."""
    if not isinstance(entry, dict):
        return entry
    if isinstance(entry.get("hooks"), list) and entry["hooks"]:
        theirs = [hook for hook in entry["hooks"] if _without_ours(hook) is not None]
        return entry | {"hooks": theirs} if theirs else None
    return None if re.fullmatch(_OURS, str(entry.get("command") or entry.get("bash"))) else entry
