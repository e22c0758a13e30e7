"""The hook payloads, replies and settings of GitHub Copilot's CLI and cloud agent."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from scopegate.agents.common import (
    CAMEL_CASE_STAGES,
    Agent,
    Event,
    HookStage,
    Payload,
    exit_code_in,
    flat_events,
    read_common,
    send_back,
)

if TYPE_CHECKING:
    from scopegate.agents.installation import Installation

_STAGES: dict[str, HookStage] = {**CAMEL_CASE_STAGES, "agentStop": "stop"}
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


def _read(payload: Payload, name: str | None) -> Event:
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


def _deny(reason: str) -> Payload:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _brief(text: str) -> Payload:
    return {"additionalContext": text}


def _tell(text: str, _event: Event) -> Payload:
    return _brief(text)


def _off_switches(installed: "Installation") -> Iterator[str]:
    project = installed.project_files(
        ".github/copilot/settings.local.json", ".github/copilot/settings.json"
    )
    settings = [*project, installed.user_file("settings.json"), installed.user_file("config.json")]
    # In a file of hooks, the switch is for that file alone.
    for files in ([installed.file], settings):
        file, is_off = installed.deciding(files, "disableAllHooks")
        if is_off:
            yield f"Remove `disableAllHooks` from {file}."


def _missing_trust(installed: "Installation") -> str:
    folders = installed.setting(installed.user_file("config.json"), "trustedFolders") or ()
    if installed.is_users or any(installed.is_inside(str(folder)) for folder in folders):
        return ""
    return "Run `copilot` here, and trust the folder."


AGENT = Agent(
    read=_read,
    deny=_deny,
    brief=_brief,
    tell=_tell,
    send_back=send_back,
    settings_file=".github/hooks/scopegate.json",
    user_settings=("COPILOT_HOME", "~/.copilot", "hooks/scopegate.json"),
    entries={
        event: {
            "type": "command",
            **dict.fromkeys(("bash", "powershell"), f"scopegate hook copilot {event}"),
            "timeoutSec": timeout,
        }
        for event, timeout in flat_events("agentStop").items()
    },
    model_hosts=(
        "api.githubcopilot.com",
        "api.individual.githubcopilot.com",
        "api.business.githubcopilot.com",
        "api.enterprise.githubcopilot.com",
        "api.github.com",
    ),
    model_variables=("COPILOT_PROVIDER_BASE_URL",),
    own=(".copilot/", ".cache/copilot/"),
    signs=(".github/copilot-instructions.md", ".github/instructions"),
    why_silent=(
        "Copilot CLI loads no hooks in an untrusted folder, even with `--allow-all`. Start it at"
        " the repository's root with `--trust-folder`.",
    ),
    notes=(".copilot/session-state/",),
    settings_header={"version": 1},
    after_install="The cloud agent uses both files once they are on the default branch.",
    set_up_workflow=".github/workflows/copilot-setup-steps.yml",
    off_switches=_off_switches,
    missing_trust=_missing_trust,
)
