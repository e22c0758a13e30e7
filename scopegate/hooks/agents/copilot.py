"""GitHub Copilot's CLI and cloud agent."""

from scopegate.hooks.agents.claude import STAGES, read_common, send_back
from scopegate.hooks.event import Event, Payload, exit_code_in

__all__ = ["NO_OPINION", "brief", "deny", "read", "send_back", "tell"]

NO_OPINION = ""
_STAGES = {name[0].lower() + name[1:]: stage for name, stage in STAGES.items()}
_STAGES |= {**STAGES, "agentStop": "stop"}
# Its own format names no event. Where the settings don't either, these fields tell.
_SIGNS = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "stopReason": "agentStop",
    "source": "sessionStart",
}
_AS_CLAUDE = {
    "sessionId": "session_id",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolCallId": "tool_use_id",
    "toolResult": "tool_result",
    "stopHookActive": "stop_hook_active",
    "parentAgentId": "parent_agent_id",
}


def read(payload: Payload, name: str | None) -> Event:
    name = name or next((event for field, event in _SIGNS.items() if field in payload), None)
    payload = {_AS_CLAUDE.get(key, key): value for key, value in payload.items()}
    event = read_common({"hook_event_name": name, **payload} if name else payload, _STAGES)
    if parent := payload.get("parent_agent_id"):
        # A subagent has an id of its own, and its stop is not the session's.
        event.session = str(parent)
        event.stage = None if event.stage == "stop" else event.stage
    result = payload.get("tool_result")
    if isinstance(result, dict):
        # A failing command is still a "success"; only the text's last line has its status.
        text = result.get("textResultForLlm") or result.get("text_result_for_llm")
        event.exit_code = exit_code_in(text, r"<[^<>\n]*with exit code (\d{1,9})>\s*\Z")
    return event


def deny(reason: str) -> Payload:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def brief(text: str) -> Payload:
    return {"additionalContext": text}


def tell(text: str, _event: Event) -> Payload:
    return brief(text)
