"""Why installed hooks may not fire. An agent that skips its hooks doesn't say so."""

import os
import shutil

from scopegate.files import read_if_there
from scopegate.hooks.settings import SETTINGS

_CAUSES = {
    "claude": (
        "Claude Code loads no project hooks when it is started in a subfolder. Start it at the"
        " repository's root.",
    ),
    "codex": (
        "Codex skips hooks until the folder is trusted and each new or changed hook is too. Run"
        " `codex` here, trust the folder, and trust them in `/hooks`.",
    ),
    "cursor": ("Cursor loads no project hooks in an untrusted workspace. Trust this one.",),
    "gemini": (
        "Gemini CLI loads no project hooks when it is started in a subfolder. Start it at the"
        " repository's root.",
        "Gemini CLI loads no project hooks in an untrusted folder, even with `--skip-trust`. Trust"
        " the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true.",
    ),
    "copilot": (
        "Copilot CLI loads no hooks in an untrusted folder, even with `--allow-all`. Start it at"
        " the repository's root with `--trust-folder`.",
    ),
}
NOT_ON_PATH = "The hooks run `scopegate`, which is not on PATH. Install it with pipx."


def why_silent(root: str) -> list[str]:
    """Each possible cause with its fix. Empty if no agent's hooks are installed here."""
    causes = [
        cause
        for agent, settings in SETTINGS.items()
        if f" hook {agent}".encode() in (read_if_there(os.path.join(root, settings.path)) or b"")
        for cause in _CAUSES[agent]
    ]
    return [NOT_ON_PATH, *causes] if causes and not shutil.which("scopegate") else causes
