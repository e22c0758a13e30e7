"""An agent's hook call in scopegate's own terms. Tools differ in name, and not in fields."""

import json
import os
import re
from collections.abc import Callable
from typing import Any, Literal, Protocol

Payload = dict[str, Any]
Stage = Literal["before", "after", "start", "stop"]


class PayloadError(Exception):
    """The payload is not what the agent's format promises."""


class Event:
    def __init__(self, stage: Stage | None, session: Any, cwd: Any, call_id: Any = None) -> None:
        self.stage = stage  # None: an event that scopegate has no use for
        self.name = ""  # the agent's own word for the event
        self.session = str(session or "")
        self.cwd = cwd if isinstance(cwd, str) and cwd else "."
        self.call_id = str(call_id) if call_id else None
        self.projects: list[str] = []  # where else to look for the repository
        self.command: str | None = None
        self.written: list[str] = []
        self.removed: list[str] = []
        self.moves: list[tuple[str, str]] = []
        self.urls: list[str] | None = None
        self.message: str | None = None  # what another tool is asked to send
        self.exit_code: int | None = None
        self.sent_back = False  # this turn was already forced by a stop hook


class Adapter(Protocol):
    """A module under `hooks.agents`. It only translates."""

    NO_OPINION: str
    read: Callable[[Payload, str | None], Event]  # also given the event's name, if passed
    deny: Callable[[str], Payload]
    brief: Callable[[str], Payload]
    send_back: Callable[[str], Payload]
    tell: Callable[[str, Event], Payload]  # after a call: the model reads this beside its result


_SHELLS = ("bash", "powershell", "monitor", "shell", "run_shell_command")
_EDITS = (
    *("write", "edit", "multiedit", "notebookedit", "strreplace", "editnotebook", "applypatch"),
    *("apply_patch", "write_file", "replace", "create", "str_replace_editor", "delete"),
)
_FETCHES = ("webfetch", "web_fetch", "fetch")
_PATH_FIELDS = ("file_path", "path", "filePath", "notebook_path", "target_notebook", "target_file")


def read_tool(event: Event, name: Any, given: Any) -> None:
    if not isinstance(name, str):
        raise PayloadError("it names no tool")
    tool, fields = name.lower(), _fields(given)
    if tool in _SHELLS:
        _read_shell(event, fields)
    elif tool in _EDITS:
        _read_edit(event, tool, fields)
    elif event.stage != "before":
        return
    elif tool in _FETCHES:
        event.urls = [str(fields["url"])] if fields.get("url") else []
        # Gemini's addresses are the words of its prompt; Claude's prompt is only about the page.
        if tool == "web_fetch":
            words = str(fields.get("prompt") or "").split()
            event.urls += [_address_in(word) for word in words if "://" in word]
    elif "comment" in tool or "review" in tool:
        event.message = json.dumps(fields)


def _address_in(word: str) -> str:
    """Less the brackets, quotes or Markdown around it."""
    return re.sub(r"\A(?:\[[^\]/]*\])?[(<\"'`]+", "", word).rstrip(".,;:!?)>\"'`")


def _fields(given: Any) -> dict[str, Any]:
    """Copilot may pass an object or a bare patch, and either of them as JSON text."""
    if isinstance(given, str) and given.lstrip().startswith(("{", '"')):
        given = json.loads(given)
    if isinstance(given, str):
        return {"command": given}
    return given if isinstance(given, dict) else {}


def _read_shell(event: Event, fields: dict[str, Any]) -> None:
    command = fields.get("command")
    if command is None and isinstance(fields.get("ws"), dict):
        event.urls = [str(fields["ws"].get("url"))]
        return
    if not isinstance(command, str):
        raise PayloadError("its shell call has no command")
    event.command = command if command.strip() else None
    for key in ("working_directory", "dir_path", "workdir"):
        if isinstance(fields.get(key), str):
            event.projects.append(event.cwd)
            event.cwd = os.path.join(event.cwd, fields[key])


def _read_edit(event: Event, tool: str, fields: dict[str, Any]) -> None:
    # Copilot's editor also reads, and is called `Edit` in Claude Code's format.
    if tool in ("str_replace_editor", "edit") and fields.get("command") == "view":
        return
    paths = [
        fields[key] for key in _PATH_FIELDS if isinstance(fields.get(key), str) and fields[key]
    ]
    if paths:
        (event.removed if tool == "delete" else event.written).extend(paths)
        return
    from scopegate.shell.patch import deleted_paths, moved_paths, patch_paths

    patch = "\n".join(value for value in fields.values() if isinstance(value, str))
    event.moves = moved_paths(patch)
    event.removed = deleted_paths(patch) + [old for old, new in event.moves if old != new]
    event.written = [path for path in patch_paths(patch) if path not in event.removed]
    if not (event.written or event.removed):
        raise PayloadError("its edit names no file")


def exit_code_in(text: Any, pattern: str) -> int | None:
    found = re.search(pattern, text) if isinstance(text, str) else None
    return int(found[1]) if found else None
