"""What a tool call would do. Agents name their tools differently, but fill them in alike."""

import json
import os
import re
from typing import Any

from scopegate.hooks.event import Event, PayloadError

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
