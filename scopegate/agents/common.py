"""What agents' modules are made of: the `Agent` record, the `Event` that a payload becomes,
and the parts of a format that several agents share.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from scopegate.core.shells import BASH, POWERSHELL
from scopegate.shell.patch import deleted_paths, moved_paths, patch_paths

if TYPE_CHECKING:
    from scopegate.agents.installation import Installation

Payload = dict[str, Any]
HookStage = Literal["before", "after", "start", "stop"]

STAGES: dict[str, HookStage] = {
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "SessionStart": "start",
    "Stop": "stop",
}
CAMEL_CASE_STAGES = STAGES | {name[0].lower() + name[1:]: stage for name, stage in STAGES.items()}
FROM_USER = "--user"  # marks the hooks in a user's own settings
CALL_SECONDS = 30  # a session's first call compiles the contracts
STOP_SECONDS = 120
POSTING = "[Cc]omment|[Rr]eview|[Ii]ssue"  # in the name of an MCP tool that may post a scope
MCP_POSTS = f"mcp__.*({POSTING}).*"
_SHELLS = ("bash", "powershell", "monitor", "shell", "run_shell_command")
_EDITS = (
    *("write", "edit", "multiedit", "notebookedit", "strreplace", "editnotebook", "applypatch"),
    *("apply_patch", "write_file", "replace", "create", "str_replace_editor", "delete"),
)
_FETCHES = ("webfetch", "web_fetch", "fetch")
_PATH_FIELDS = ("file_path", "path", "filePath", "notebook_path", "target_notebook", "target_file")


class PayloadError(Exception):
    """The payload is not what the agent's format promises."""


class Event:
    """One hook call, in a form that is the same for every agent."""

    def __init__(
        self, stage: HookStage | None, session: Any, cwd: Any, call_id: Any = None
    ) -> None:
        self.stage = stage  # None: an event that scopegate has no use for
        self.name = ""  # the agent's own word for the event
        self.session = str(session or "")
        self.cwd = cwd if isinstance(cwd, str) and cwd else "."
        self.call_id = str(call_id) if call_id else None
        self.projects: list[str] = []  # where else to look for the repository
        self.command: str | None = None
        self.shell = BASH
        self.written: list[str] = []
        self.removed: list[str] = []
        self.moves: list[tuple[str, str]] = []
        self.urls: list[str] | None = None
        self.message: str | None = None  # what another tool is asked to send
        self.exit_code: int | None = None
        self.may_ask = False  # "ask" is known to reach a person, or else to stop the call
        self.sent_back = False  # this turn was already forced by a stop hook


class Agent(NamedTuple):
    """All that scopegate knows of one agent. It only translates, and decides nothing."""

    read: Callable[[Payload, str | None], Event]  # also given the event's name, if passed
    deny: Callable[[str], Payload]
    brief: Callable[[str], Payload]
    tell: Callable[[str, Event], Payload]  # after a call: the model reads this beside its result
    send_back: Callable[[str], Payload]
    settings_file: str  # from the repository's root
    user_settings: tuple[str, str, str]  # a variable that moves a folder, that folder, and the file
    entries: Mapping[str, Payload]  # scopegate's in that file, by event
    signs: tuple[str, ...]  # paths that show that a repository uses it
    why_silent: tuple[str, ...]  # why it may skip installed hooks, each with its fix
    notes: tuple[str, ...]  # its folders of plans and memory, below home; `*` is any one name
    # What it needs when confined: its model's hosts, the variables that name other ones, and its
    # own files and `folders/` below home.
    model_hosts: tuple[str, ...]
    model_variables: tuple[str, ...]
    own: tuple[str, ...]
    model_settings: str | None = None  # a TOML file beside the user's settings, with `base_url`s
    no_opinion: str = ""  # the reply that leaves a call to the agent's own rules
    settings_header: Mapping[str, Any] = {}
    after_install: str = ""  # what is left for a person to do
    set_up_workflow: str | None = None  # the one that prepares its cloud job
    # Which other agent sent this payload, by running the hooks in this one's settings.
    borrower: Callable[[Payload], str | None] = lambda _payload: None
    takes_lenders_denial: bool = False  # as a borrower, it understands that format
    windows_shell: str = POWERSHELL  # behind its shell tool there, whatever that is called
    # On Windows, what a user's hook needs so that PowerShell runs it.
    windows_hook_fields: Mapping[str, str] = {}
    ignores_missing_hook: bool = False
    # How to undo each setting that turns the installed hooks off.
    off_switches: Callable[["Installation"], Iterable[str]] = lambda _installed: ()
    # How to make it trust them; empty if it does, or if its settings don't tell.
    missing_trust: Callable[["Installation"], str] = lambda _installed: ""

    def user_settings_file(self) -> str:
        variable, folder, name = self.user_settings
        folder = os.environ.get(variable) or folder
        return os.path.abspath(os.path.expanduser(os.path.join(folder, name)))

    def user_folder(self) -> str:
        """Return the agent's own settings folder, which exists once it has run on this machine."""
        return os.path.dirname(self.user_settings_file()).removesuffix(f"{os.sep}hooks")


def read_tool(event: Event, name: Any, given: Any) -> None:
    """Fill in the event from a tool's name and input: its command, files, URLs or message."""
    if not isinstance(name, str):
        raise PayloadError("it names no tool")
    tool, fields = name.lower(), _fields(given)
    if tool in _SHELLS:
        event.shell = POWERSHELL if tool == "powershell" else BASH
        _read_shell(event, fields)
    elif tool in _EDITS:
        _read_edit(event, tool, fields)
    elif event.stage != "before":
        return
    elif tool in _FETCHES:
        event.urls = [str(fields["url"])] if fields.get("url") else []
        # Gemini's addresses are the words of its prompt; Claude's prompt is only about the page.
        if tool == "web_fetch":
            words = str(fields.get("prompt") or "").split()
            event.urls += [_address_in(word) for word in words if "://" in word]
    elif "comment" in tool or "review" in tool:
        event.message = json.dumps(fields)
    elif "issue" in tool:  # a title, a search or another tracker's description states no scope
        event.message = json.dumps({"body": fields.get("body")})


def _address_in(word: str) -> str:
    """Return the URL in a word, without the brackets, quotes or Markdown around it."""
    return re.sub(r"\A(?:\[[^\]/]*\])?[(<\"'`]+", "", word).rstrip(".,;:!?)>\"'`")


def _fields(given: Any) -> dict[str, Any]:
    """Return a tool's input as a dict, with bare text under `command`.

    Copilot may pass an object or a bare patch, and either of them as JSON text.
    """
    if isinstance(given, str) and given.lstrip().startswith(("{", '"')):
        given = json.loads(given)
    if isinstance(given, str):
        return {"command": given}
    return given if isinstance(given, dict) else {}


def _read_shell(event: Event, fields: dict[str, Any]) -> None:
    command = fields.get("command")
    if command is None and isinstance(fields.get("ws"), dict):
        event.urls = [str(fields["ws"].get("url"))]
        return
    if not isinstance(command, str):
        raise PayloadError("its shell call has no command")
    event.command = command if command.strip() else None
    for key in ("working_directory", "dir_path", "workdir"):
        if isinstance(fields.get(key), str):
            event.projects.append(event.cwd)
            event.cwd = os.path.join(event.cwd, fields[key])


def _read_edit(event: Event, tool: str, fields: dict[str, Any]) -> None:
    # Copilot's editor also reads, and is called `Edit` in Claude Code's format.
    if tool in ("str_replace_editor", "edit") and fields.get("command") == "view":
        return
    paths = [
        fields[key] for key in _PATH_FIELDS if isinstance(fields.get(key), str) and fields[key]
    ]
    if paths:
        (event.removed if tool == "delete" else event.written).extend(paths)
        return
    patch = "\n".join(value for value in fields.values() if isinstance(value, str))
    event.moves = moved_paths(patch)
    event.removed = deleted_paths(patch) + [old for old, new in event.moves if old != new]
    event.written = [path for path in patch_paths(patch) if path not in event.removed]
    if not (event.written or event.removed):
        raise PayloadError("its edit names no file")


def exit_code_in(text: Any, pattern: str) -> int | None:
    found = re.search(pattern, text) if isinstance(text, str) else None
    return int(found[1]) if found else None


def read_common(payload: Payload, stages: dict[str, HookStage]) -> Event:
    """Build an event from the fields of Claude Code's format, which the others have taken up."""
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


def deny(reason: str) -> Payload:
    return _decision("deny", reason)


def ask(question: str) -> Payload:
    return _decision("ask", question)


def _decision(answer: str, reason: str) -> Payload:
    decision = {"permissionDecision": answer, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def brief(text: str) -> Payload:
    """Return the reply that gives the model this text at a session's start."""
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def tell(text: str, event: Event) -> Payload:
    """Return the reply that gives the model this text after a call."""
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def send_back(reason: str) -> Payload:
    """Return the reply that keeps an agent from stopping, and tells it why."""
    return {"decision": "block", "reason": reason}


def grouped_entry(ending: str, matcher: str | None, timeout: int, **more: str) -> Payload:
    """Return a settings entry that runs `scopegate hook ENDING`, for the tools that match."""
    hook = {"type": "command", "command": f"scopegate hook {ending}", "timeout": timeout, **more}
    return {**({"matcher": matcher} if matcher else {}), "hooks": [hook]}


def flat_events(stop: str) -> dict[str, int]:
    """Return each event's timeout, for settings with no matchers. `stop` names the stop event."""
    events = ("preToolUse", "postToolUse", "postToolUseFailure", "sessionStart")
    return {**dict.fromkeys(events, CALL_SECONDS), stop: STOP_SECONDS}
