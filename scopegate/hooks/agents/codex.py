"""Codex. Its replies are Claude Code's."""

from scopegate.hooks.agents.claude import (
    NO_OPINION,
    STAGES,
    brief,
    deny,
    read_common,
    send_back,
    tell,
)
from scopegate.hooks.event import Event, Payload

__all__ = ["NO_OPINION", "brief", "deny", "read", "send_back", "tell"]


def read(payload: Payload, _name: str | None) -> Event:
    event = read_common(payload, STAGES)
    # The after-event also fires on failure, and its response is usually the bare output.
    response = payload.get("tool_response")
    if isinstance(response, dict) and type(response.get("exit_code")) is int:
        event.exit_code = response["exit_code"]
    return event
