"""Where each agent keeps a repository's hooks, and scopegate's entries there."""

from typing import Any, NamedTuple

_CALL_SECONDS = 30  # a session's first call compiles the contracts
_STOP_SECONDS = 120
# A missing scopegate exits 127. For that, Codex would run the tool, and Gemini would never stop.
_DENY, _WARN = " || exit 2", " || exit 1"
_MCP_COMMENTS = "mcp__.*(comment|review).*"
_CLAUDE_WRITERS = "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit"
_CLAUDE_TOOLS = f"{_CLAUDE_WRITERS}|WebFetch|{_MCP_COMMENTS}"
_CODEX_WRITERS = "Bash|apply_patch"
_GEMINI_WRITERS = "run_shell_command|write_file|replace"
_GEMINI_TOOLS = f"{_GEMINI_WRITERS}|web_fetch|mcp_.*(comment|review).*"


class HookSettings(NamedTuple):
    path: str
    entries: dict[str, dict[str, Any]]  # by event
    header: dict[str, Any] = {}  # noqa: RUF012
    afterwards: str = ""


def _grouped(ending: str, matcher: str | None, timeout: int, **more: str) -> dict[str, Any]:
    hook = {"type": "command", "command": f"scopegate hook {ending}", "timeout": timeout, **more}
    return {**({"matcher": matcher} if matcher else {}), "hooks": [hook]}


def _flat_events(stop: str) -> dict[str, int]:
    events = ("preToolUse", "postToolUse", "postToolUseFailure", "sessionStart")
    return {**dict.fromkeys(events, _CALL_SECONDS), stop: _STOP_SECONDS}


def _copilot(event: str, timeout: int) -> dict[str, Any]:
    return {"type": "command", "bash": f"scopegate hook copilot {event}", "timeoutSec": timeout}


def _gemini(matcher: str | None, seconds: int, failure: str = _WARN) -> dict[str, Any]:
    return _grouped(f"gemini{failure}", matcher, seconds * 1000, name="scopegate")


SETTINGS = {
    "claude": HookSettings(
        ".claude/settings.json",
        {
            "PreToolUse": _grouped("claude", _CLAUDE_TOOLS, _CALL_SECONDS, onFailure="block"),
            "PostToolUse": _grouped("claude", _CLAUDE_WRITERS, _CALL_SECONDS),
            "PostToolUseFailure": _grouped("claude", _CLAUDE_WRITERS, _CALL_SECONDS),
            "SessionStart": _grouped("claude", None, _CALL_SECONDS),
            "Stop": _grouped("claude", None, _STOP_SECONDS),
        },
    ),
    "codex": HookSettings(
        ".codex/hooks.json",
        {
            "PreToolUse": _grouped(
                f"codex{_DENY}", f"{_CODEX_WRITERS}|{_MCP_COMMENTS}", _CALL_SECONDS
            ),
            "PostToolUse": _grouped("codex", _CODEX_WRITERS, _CALL_SECONDS),
            "SessionStart": _grouped("codex", None, _CALL_SECONDS),
            "Stop": _grouped("codex", None, _STOP_SECONDS),
        },
        afterwards="Codex skips new or changed hooks until a person trusts them in `/hooks`.",
    ),
    "cursor": HookSettings(
        ".cursor/hooks.json",
        {
            event: {"command": "scopegate hook cursor", "timeout": timeout}
            for event, timeout in _flat_events("stop").items()
        },
        {"version": 1},
    ),
    "gemini": HookSettings(
        ".gemini/settings.json",
        {
            "BeforeTool": _gemini(_GEMINI_TOOLS, _CALL_SECONDS, failure=""),
            "AfterTool": _gemini(_GEMINI_WRITERS, _CALL_SECONDS),
            "SessionStart": _gemini(None, _CALL_SECONDS),
            "AfterAgent": _gemini(None, _STOP_SECONDS),
        },
        afterwards="Gemini CLI loads hooks only in a trusted folder.",
    ),
    "copilot": HookSettings(
        ".github/hooks/scopegate.json",
        {event: _copilot(event, timeout) for event, timeout in _flat_events("agentStop").items()},
        {"version": 1},
        "The cloud agent uses both files once they are on the default branch.",
    ),
}
