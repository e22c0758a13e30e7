"""Claude Code's hook payloads, replies and settings."""

import os
import sys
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
    exit_code_in,
    grouped_entry,
    read_common,
    send_back,
    tell,
)
from scopegate.core.shells import BASH

if TYPE_CHECKING:
    from scopegate.agents.installation import Installation

_DOUBTS = (
    *("interrupted", "returnCodeInterpretation"),
    *("backgroundTaskId", "backgroundedByUser", "timedOutAfterMs"),
)
# In each of these the real agent is tested not to run a command that nobody has said yes to.
ASKING_MODES = ("default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
_WRITERS = "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit"
_TOOLS = f"{_WRITERS}|WebFetch|{MCP_POSTS}"
_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}


def _read(payload: Payload, _name: str | None) -> Event:
    event = read_common(payload, STAGES)
    event.projects.append(os.environ.get("CLAUDE_PROJECT_DIR", "."))
    event.may_ask = payload.get("permission_mode") in ASKING_MODES
    if payload["hook_event_name"] == "PostToolUseFailure":
        event.exit_code = exit_code_in(payload.get("error"), r"\AExit code ([1-9]\d{0,8})\b")
    elif event.stage == "after":
        event.exit_code = 0 if _surely_passed(payload) else None
    return event


def _surely_passed(payload: Payload) -> bool:
    """Say whether a success event really means that the command ended with status 0.

    The event also comes for a background start, and for grep's or diff's status 1.
    """
    given, response = payload.get("tool_input"), payload.get("tool_response", {})
    if not (isinstance(given, dict) and isinstance(response, dict)):
        return False
    background = given.get("run_in_background") or payload.get("tool_name") == "Monitor"
    return not (background or any(map(response.get, _DOUBTS)))


def _borrower(payload: Payload) -> str | None:
    if "cursor_version" in payload:
        return "cursor"
    return "copilot" if "sessionId" in payload or "timestamp" in payload else None


def _off_switches(installed: "Installation") -> Iterator[str]:
    managed = os.path.join(_MANAGED.get(sys.platform, "/etc/claude-code"), "managed-settings.json")
    project = installed.project_files(".claude/settings.local.json", ".claude/settings.json")
    files = [managed, *project, installed.user_file("settings.json")]
    file, is_off = installed.deciding(files, "disableAllHooks")
    if is_off:
        yield f"Remove `disableAllHooks` from {file}."
    if installed.setting(managed, "allowManagedHooksOnly"):
        yield f"Have an administrator remove `allowManagedHooksOnly` from {managed}."


AGENT = Agent(
    read=_read,
    deny=deny,
    brief=brief,
    tell=tell,
    send_back=send_back,
    settings_file=".claude/settings.json",
    user_settings=("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"),
    entries={
        "PreToolUse": grouped_entry("claude", _TOOLS, CALL_SECONDS, onFailure="block"),
        "PostToolUse": grouped_entry("claude", _WRITERS, CALL_SECONDS),
        "PostToolUseFailure": grouped_entry("claude", _WRITERS, CALL_SECONDS),
        "SessionStart": grouped_entry("claude", None, CALL_SECONDS),
        "Stop": grouped_entry("claude", None, STOP_SECONDS),
    },
    model_hosts=("api.anthropic.com", "console.anthropic.com", "platform.claude.com"),
    model_variables=("ANTHROPIC_BASE_URL",),
    own=(".claude/", ".claude.json"),
    signs=("CLAUDE.md", ".claude"),
    why_silent=(
        "Claude Code loads no project hooks when it is started in a subfolder. Start it at the"
        " repository's root, or run `scopegate hooks install --user claude`.",
    ),
    notes=(".claude/plans/", ".claude/todos/", ".claude/projects/*/memory"),
    borrower=_borrower,
    windows_shell=BASH,
    windows_hook_fields={"shell": "powershell"},
    off_switches=_off_switches,
)
