"""Gemini CLI's hook payloads, replies and settings."""

import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scopegate.agents.common import (
    CALL_SECONDS,
    POSTING,
    STOP_SECONDS,
    Agent,
    Event,
    HookStage,
    Payload,
    brief,
    exit_code_in,
    grouped_entry,
    read_common,
    tell,
)
from scopegate.git.work_tree import unignored_files

if TYPE_CHECKING:
    from scopegate.agents.installation import Installation

_OPENING, _CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"
_STAGES: dict[str, HookStage] = {
    "BeforeTool": "before",
    "AfterTool": "after",
    "SessionStart": "start",
    "AfterAgent": "stop",
}
_WRITERS = "run_shell_command|write_file|replace"
_TOOLS = f"{_WRITERS}|web_fetch|mcp_.*({POSTING}).*"
# One command serves bash and PowerShell, where a missing program would exit 0. In bash `$true` is
# empty, so this is `$?`. In PowerShell both are truth values, so it is 0, or -1 for a failure.
_KEEP_FAILURE = "; exit $(($? - ($true + 0)))"
_SYSTEM = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": r"C:\ProgramData\gemini-cli",
}


def _read(payload: Payload, _name: str | None) -> Event:
    event = read_common(payload, _STAGES)
    response = payload.get("tool_response")
    if event.stage == "after" and event.command and isinstance(response, dict):
        event.exit_code = _exit_code(response)
    given = payload.get("tool_input")
    searches = isinstance(given, dict) and bool(given.get("old_string"))
    event.written = [
        _decoded(file) for path in event.written for file in _corrected(path, event.cwd, searches)
    ]
    return event


def _corrected(path: str, cwd: str, searches: bool) -> list[str]:
    """Return each file that Gemini may take the path for. It decides that only after the hook."""
    path = path.replace("\0", "")
    if path.startswith("@") and not os.path.exists(os.path.join(cwd, path.partition("/")[0])):
        path = path[1:].lstrip("/\\") or path
    # It drops `..` before it follows links.
    direct = os.path.normpath(path)
    if not searches or os.path.isabs(path) or os.path.exists(os.path.join(cwd, _decoded(direct))):
        return [direct]
    return _files_ending(path.replace("\\", "/"), cwd) or [direct]


def _files_ending(ending: str, folder: str) -> list[str]:
    files = unignored_files(folder)
    name = os.path.basename(ending)
    return [file for file in files if file.endswith(ending) and os.path.basename(file) == name]


def _decoded(path: str) -> str:
    """Decode escapes such as `%20` in a path, as Gemini does: not at all if one is malformed."""
    if "%" not in path or re.search(r"%(?![0-9a-fA-F]{2})", path):
        return path
    try:
        return os.path.normpath(re.sub("(?:%..)+", _unescaped, path))
    except UnicodeDecodeError:
        return path


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode()


def _exit_code(response: Payload) -> int | None:
    """Return a command's exit code from Gemini's result, or None if that is in doubt.

    The result has an `Exit Code` line only where the code is not 0.
    """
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
    """Return the exit code from a result that came wrapped in `<untrusted_context>`, or None.

    Versions that wrap results may also summarise them, so the code is taken for 0 only if the text
    is laid out as a finished command's.
    """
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


def _deny(reason: str) -> Payload:
    return {"decision": "deny", "reason": reason}


def _entry(matcher: str | None, seconds: int, failure: str = "; exit 0") -> Payload:
    """Return a hook's settings entry. `failure` ends its command, and sets the exit status.

    By default that is 0: a missing scopegate exits 127, and for that Gemini would never stop.
    """
    return grouped_entry(f"gemini{failure}", matcher, seconds * 1000, name="scopegate")


def _settings_files(installed: "Installation") -> list[str]:
    """Return Gemini's settings files. An earlier one overrides a later one."""
    system = os.path.join(_SYSTEM.get(sys.platform, "/etc/gemini-cli"), "settings.json")
    return [
        os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or system,
        *installed.project_files(".gemini/settings.json"),
        installed.user_file("settings.json"),
    ]


def _off_switches(installed: "Installation") -> Iterator[str]:
    files = _settings_files(installed)
    file, is_on = installed.deciding(files, "hooksConfig", "enabled")
    if is_on is False:
        yield f"Remove `hooksConfig.enabled` from {file}."
    for file in files:  # these lists add up
        names = installed.setting(file, "hooksConfig", "disabled")
        if isinstance(names, list) and "scopegate" in names:
            yield f"Remove `scopegate` from `hooksConfig.disabled` in {file}."


def _missing_trust(installed: "Installation") -> str:
    settings = installed.user_file("settings.json")
    asks = installed.setting(settings, "security", "folderTrust", "enabled") is not False
    if not asks or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return ""
    listed = installed.setting(installed.user_file("trustedFolders.json"))
    levels = {
        os.path.dirname(path) if level == "TRUST_PARENT" else path: level
        for path, level in (listed.items() if isinstance(listed, dict) else ())
    }
    nearest = max(filter(installed.is_inside, levels), key=len, default=None)
    if nearest is None or levels[nearest] == "DO_NOT_TRUST":
        return "Run `gemini` here, and trust the folder."
    return ""


AGENT = Agent(
    read=_read,
    deny=_deny,
    brief=brief,
    tell=tell,
    send_back=_deny,
    settings_file=".gemini/settings.json",
    user_settings=("GEMINI_CLI_HOME", "~", ".gemini/settings.json"),
    entries={
        "BeforeTool": _entry(_TOOLS, CALL_SECONDS, failure=_KEEP_FAILURE),
        "AfterTool": _entry(_WRITERS, CALL_SECONDS),
        "SessionStart": _entry(None, CALL_SECONDS),
        "AfterAgent": _entry(None, STOP_SECONDS),
    },
    model_hosts=(
        "generativelanguage.googleapis.com",
        "cloudcode-pa.googleapis.com",
        "oauth2.googleapis.com",
    ),
    model_variables=("GOOGLE_GEMINI_BASE_URL",),
    own=(".gemini/",),
    signs=("GEMINI.md", ".gemini"),
    why_silent=(
        "Gemini CLI loads no project hooks when it is started in a subfolder. Start it at the"
        " repository's root.",
        "Gemini CLI loads no project hooks in an untrusted folder, even with `--skip-trust`. Trust"
        " the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true.",
    ),
    notes=(".gemini/tmp/",),
    after_install="Gemini CLI loads hooks only in a trusted folder.",
    off_switches=_off_switches,
    missing_trust=_missing_trust,
)
