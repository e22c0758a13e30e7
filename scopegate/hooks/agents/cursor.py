"""Cursor."""

import json

from scopegate.hooks.agents.claude import STAGES, read_common
from scopegate.hooks.event import Event, Payload, Stage

NO_OPINION = "{}"
_STAGES: dict[str, Stage] = {
    **STAGES,
    **{name[0].lower() + name[1:]: stage for name, stage in STAGES.items()},
    "beforeShellExecution": "before",
}


def read(payload: Payload, _name: str | None) -> Event:
    roots = [root for root in payload.get("workspace_roots") or () if isinstance(root, str)]
    payload = payload | {"cwd": payload.get("cwd") or next(iter(roots), None)}
    if payload["hook_event_name"] == "beforeShellExecution":
        payload |= {"tool_name": "Shell", "tool_input": {"command": payload.get("command")}}
    event = read_common(payload, _STAGES)
    event.projects += roots
    event.sent_back = bool(payload.get("loop_count")) or payload.get("status") == "aborted"
    output = payload.get("tool_output")
    if event.command and isinstance(output, str) and output.startswith("{"):
        code = json.loads(output).get("exitCode")
        event.exit_code = code if type(code) is int else None
    return event


def deny(reason: str) -> Payload:
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


def brief(text: str) -> Payload:
    return {"additional_context": text}


def send_back(reason: str) -> Payload:
    return {"followup_message": reason}
