"""Gemini CLI."""

from scopegate.hooks.agents.claude import brief, read_common
from scopegate.hooks.event import Event, Payload, Stage
from scopegate.hooks.tools import exit_code_in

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
    """No line says that a command passed, so 0 needs the whole layout of a finished one.

    A timeout, a cancellation, a background start and a model's summary are laid out otherwise.
    """
    text = str(response.get("llmContent"))
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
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
