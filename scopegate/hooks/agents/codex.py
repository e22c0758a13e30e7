"""Codex. Its replies are Claude Code's."""

import json
import mmap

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
    elif event.stage == "after" and event.command and event.call_id:
        event.exit_code = _exit_code(payload.get("transcript_path"), event.call_id)
    return event


def _exit_code(transcript: object, call_id: str) -> int | None:
    """Searched from the end, since a transcript grows to many megabytes."""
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
