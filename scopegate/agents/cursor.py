"""Cursor's hook payloads, replies and settings."""

import json

from scopegate.agents.common import (
    CAMEL_CASE_STAGES,
    Agent,
    Event,
    HookStage,
    Payload,
    exit_code_in,
    flat_events,
    read_common,
)

_STAGES: dict[str, HookStage] = {**CAMEL_CASE_STAGES, "beforeShellExecution": "before"}


def _read(payload: Payload, _name: str | None) -> Event:
    roots = [root for root in payload.get("workspace_roots") or () if isinstance(root, str)]
    payload = payload | {"cwd": payload.get("cwd") or next(iter(roots), None)}
    if payload["hook_event_name"] == "beforeShellExecution":
        payload |= {"tool_name": "Shell", "tool_input": {"command": payload.get("command")}}
    event = read_common(payload, _STAGES)
    event.projects += roots
    event.sent_back = bool(payload.get("loop_count")) or payload.get("status") == "aborted"
    if event.stage == "after" and event.command:
        event.exit_code = _exit_code(payload)
    return event


def _exit_code(payload: Payload) -> int | None:
    if "error_message" in payload:
        # The message is the command's output; only a silent failure names its status.
        pattern = r"\ACommand failed with exit code ([1-9]\d{0,8})\Z"
        return exit_code_in(payload["error_message"], pattern)
    try:
        output = json.loads(payload["tool_output"])
        code, timeout = output["exitCode"], payload["tool_input"].get("timeout")
        # Cursor also says 0 when it stops waiting: at the timeout, or, if there is none, at once
        # and so with no output.
        silent = output.get("stdout", output.get("output")) == ""
        unfinished = code == 0 and (silent if timeout is None else payload["duration"] >= timeout)
    except (KeyError, ValueError, TypeError, AttributeError):
        return None
    return code if type(code) is int and not unfinished else None


def _deny(reason: str) -> Payload:
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


def _brief(text: str) -> Payload:
    return {"additional_context": text}


def _tell(text: str, _event: Event) -> Payload:
    return _brief(text)


def _send_back(reason: str) -> Payload:
    return {"followup_message": reason}


AGENT = Agent(
    read=_read,
    deny=_deny,
    brief=_brief,
    tell=_tell,
    send_back=_send_back,
    settings_file=".cursor/hooks.json",
    user_settings=("", "~/.cursor", "hooks.json"),
    entries={
        event: {"command": "scopegate hook cursor", "timeout": timeout}
        for event, timeout in flat_events("stop").items()
    },
    model_hosts=("api2.cursor.sh",),
    model_variables=(),
    own=(".cursor/",),
    signs=(".cursor", ".cursorrules"),
    why_silent=("Cursor loads no project hooks in an untrusted workspace. Trust this one.",),
    notes=(".cursor/plans/",),
    no_opinion="{}",
    settings_header={"version": 1},
    takes_lenders_denial=True,
    ignores_missing_hook=True,
)
