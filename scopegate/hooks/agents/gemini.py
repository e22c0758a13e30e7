"""Gemini CLI."""

import re

from scopegate.hooks.agents.claude import brief, read_common, tell
from scopegate.hooks.event import Event, Payload, Stage
from scopegate.hooks.tools import exit_code_in

__all__ = ["NO_OPINION", "brief", "deny", "read", "send_back", "tell"]

NO_OPINION = ""
_OPENING, _CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"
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
    """The result has an `Exit Code` line only where that is not 0."""
    text = response.get("llmContent")
    if not isinstance(text, str):
        return None
    if text.startswith(_OPENING):
        return _wrapped_status(text.removeprefix(_OPENING).removesuffix(_CLOSING), response)
    if code := exit_code_in(text, r"(?ms)\A.*^Exit Code: (-?[1-9]\d{0,8})$"):
        return code
    doubt = r"(?m)^(Signal|Exit Code): (?!0$|\(none\))|\ACommand .{0,80}(cancelled|background)"
    return None if response.get("error") or re.search(doubt, text) else 0


def _wrapped_status(text: str, response: Payload) -> int | None:
    """Versions that wrap results may also summarise them, so 0 needs a finished one's layout."""
    if not text.startswith("Output: "):
        return None
    rest, _, last = text.rpartition("\n")
    whole = last.startswith("Process Group PGID: ")
    for label in ("Process Group PGID: ", "Background PIDs: "):
        if last.startswith(label):
            rest, _, last = rest.rpartition("\n")
    if last.startswith("Exit Code: "):
        return exit_code_in(last, r": (-?[1-9]\d{0,8})\Z")
    return 0 if whole and not (last.startswith("Signal: ") or response.get("error")) else None


def deny(reason: str) -> Payload:
    return {"decision": "deny", "reason": reason}


send_back = deny
