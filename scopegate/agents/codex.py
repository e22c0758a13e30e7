"""Codex's hook payloads and settings. Its replies have Claude Code's format."""

import json
import mmap
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scopegate.agents.common import (
    CALL_SECONDS,
    MCP_POSTS,
    STAGES,
    STOP_SECONDS,
    Agent,
    Event,
    Payload,
    brief,
    deny,
    grouped_entry,
    read_common,
    send_back,
    tell,
)

if TYPE_CHECKING:
    from scopegate.agents.installation import Installation

_WRITERS = "Bash|apply_patch"
# A missing scopegate exits 127, and for that Codex would run the tool.
_OR_DENY = "codex || exit 2"
_OR_DENY_ON_WINDOWS = "scopegate hook codex; if (-not $?) { exit 2 }"


def _read(payload: Payload, _name: str | None) -> Event:
    event = read_common(payload, STAGES)
    # The after-event also fires on failure, and its response is usually the bare output.
    response = payload.get("tool_response")
    if isinstance(response, dict) and type(response.get("exit_code")) is int:
        event.exit_code = response["exit_code"]
    elif event.stage == "after" and event.command and event.call_id:
        event.exit_code = _exit_code(payload.get("transcript_path"), event.call_id)
    return event


def _exit_code(transcript: object, call_id: str) -> int | None:
    """Return a call's exit code from the session's transcript, or None if it is not there.

    The search starts from the end, since a transcript grows to many megabytes.
    """
    if not isinstance(transcript, str):
        return None
    try:
        with (
            open(transcript, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
        ):
            end = len(text)
            while (found := text.rfind(json.dumps(call_id).encode(), 0, end)) >= 0:
                end = text.rfind(b"\n", 0, found) + 1
                text.seek(end)
                match json.loads(text.readline()):
                    case {"payload": {"type": "item_completed", "item": dict(item)}}:
                        if item.get("id") == call_id:
                            code = item.get("exit_code")
                            return code if type(code) is int else None
    except (OSError, ValueError):
        pass
    return None


def _off_switches(installed: "Installation") -> Iterator[str]:
    config = installed.user_file("config.toml")
    files = [*installed.project_files(".codex/config.toml"), config]
    for name in ("hooks", "codex_hooks"):  # the second is its older name
        file, is_on = installed.deciding(files, "features", name)
        if is_on is False:
            yield f"Remove `{name} = false` from `[features]` in {file}."
        if is_on is not None:
            break
    if False in _hook_states(installed, "enabled"):
        yield f"Enable them in `/hooks`: `hooks.state` in {config} has `enabled = false`."


def _missing_trust(installed: "Installation") -> str:
    config = installed.user_file("config.toml")
    levels = [
        installed.setting(config, "projects", root, "trust_level") for root in installed.roots
    ]
    if not installed.is_users and "trusted" not in levels:
        return "Run `codex` here, trust the folder, and trust the hooks in `/hooks`."
    if not all(_hook_states(installed, "trusted_hash")):
        return "Run `codex` here, and trust the hooks in `/hooks`."
    return ""


def _hook_states(installed: "Installation", field: str) -> Iterator[object]:
    """Yield, for each of scopegate's hooks, one field of what Codex's `/hooks` has recorded."""
    config = installed.user_file("config.toml")
    files = [installed.file]
    if not installed.is_users:
        files = [os.path.join(root, AGENT.settings_file) for root in installed.roots]
    for event, position in installed.positions().items():
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        keys = (f"{file}:{name}:{position}:0" for file in files)
        values = (installed.setting(config, "hooks", "state", key, field) for key in keys)
        yield next((value for value in values if value is not None), None)


AGENT: Agent = Agent(
    read=_read,
    deny=deny,
    brief=brief,
    tell=tell,
    send_back=send_back,
    settings_file=".codex/hooks.json",
    user_settings=("CODEX_HOME", "~/.codex", "hooks.json"),
    entries={
        "PreToolUse": grouped_entry(
            _OR_DENY, f"{_WRITERS}|{MCP_POSTS}", CALL_SECONDS, commandWindows=_OR_DENY_ON_WINDOWS
        ),
        "PostToolUse": grouped_entry("codex", _WRITERS, CALL_SECONDS),
        "SessionStart": grouped_entry("codex", None, CALL_SECONDS),
        "Stop": grouped_entry("codex", None, STOP_SECONDS),
    },
    model_hosts=("api.openai.com", "auth.openai.com", "chatgpt.com"),
    model_variables=("OPENAI_BASE_URL",),
    own=(".codex/",),
    model_settings="config.toml",
    signs=("AGENTS.md", ".codex"),
    why_silent=(
        "Codex skips hooks until the folder is trusted and each new or changed hook is too. Run"
        " `codex` here, trust the folder, and trust them in `/hooks`.",
    ),
    notes=(".codex/memories/",),
    after_install="Codex skips new or changed hooks until a person trusts them in `/hooks`.",
    off_switches=_off_switches,
    missing_trust=_missing_trust,
)
