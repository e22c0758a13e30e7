"""Gemini CLI."""

import re

from scopegate.hooks.agents.claude import brief, read_common
from scopegate.hooks.event import Event, Payload, Stage

__all__ = ["NO_OPINION", "brief", "deny", "read", "send_back"]

NO_OPINION = ""
_STAGES: dict[str, Stage] = {
    "BeforeTool": "before",
    "AfterTool": "after",
    "SessionStart": "start",
    "AfterAgent": "stop",
}


def read(payload: Payload, _name: str | None) -> Event:
    event = read_common(payload, _STAGES)
    response = payload.get("tool_response")
    if event.stage == "after" and event.command and isinstance(response, dict):
        event.exit_code = _exit_code(response)
    return event


def _exit_code(response: Payload) -> int | None:
    """The result has an `Exit Code` line, after the output, only where it is not 0."""
    text = str(response.get("llmContent"))
    if codes := re.findall(r"(?m)^Exit Code: (-?[1-9]\d{0,8})$", text):
        return int(codes[-1])
    unfinished = re.search(r"(?m)^Signal: (?!\(none\))|\ACommand .*(cancelled|background)", text)
    return None if unfinished or response.get("error") or "llmContent" not in response else 0


def deny(reason: str) -> Payload:
    return {"decision": "deny", "reason": reason}


send_back = deny
