"""Claude Code."""

import os

from scopegate.hooks.event import Event, Payload, PayloadError, Stage, exit_code_in, read_tool

NO_OPINION = ""
STAGES: dict[str, Stage] = {
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "SessionStart": "start",
    "Stop": "stop",
}
_DOUBTS = (
    *("interrupted", "returnCodeInterpretation"),
    *("backgroundTaskId", "backgroundedByUser", "timedOutAfterMs"),
)


def read(payload: Payload, _name: str | None) -> Event:
    event = read_common(payload, STAGES)
    event.projects.append(os.environ.get("CLAUDE_PROJECT_DIR", "."))
    if payload["hook_event_name"] == "PostToolUseFailure":
        event.exit_code = exit_code_in(payload.get("error"), r"\AExit code ([1-9]\d{0,8})\b")
    elif event.stage == "after":
        event.exit_code = 0 if _surely_passed(payload) else None
    return event


def read_common(payload: Payload, stages: dict[str, Stage]) -> Event:
    """The fields that Codex, Gemini and Cursor share with Claude Code."""
    if not isinstance(payload["hook_event_name"], str):
        raise PayloadError("it names no event")
    stage = stages.get(payload["hook_event_name"])
    session = payload.get("session_id") or payload.get("conversation_id")
    event = Event(stage, session, payload.get("cwd"), payload.get("tool_use_id"))
    event.name = payload["hook_event_name"]
    event.sent_back = bool(payload.get("stop_hook_active"))
    if stage in ("before", "after"):
        read_tool(event, payload.get("tool_name"), payload.get("tool_input"))
    return event


def _surely_passed(payload: Payload) -> bool:
    """A success event also comes for a background start, and for grep's or diff's status 1."""
    given, response = payload.get("tool_input"), payload.get("tool_response", {})
    if not (isinstance(given, dict) and isinstance(response, dict)):
        return False
    background = given.get("run_in_background") or payload.get("tool_name") == "Monitor"
    return not (background or any(map(response.get, _DOUBTS)))


def deny(reason: str) -> Payload:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def brief(text: str) -> Payload:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def tell(text: str, event: Event) -> Payload:
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def send_back(reason: str) -> Payload:
    return {"decision": "block", "reason": reason}
