"""Start and talk to Anthropic's sandbox-runtime, which does the confining, through `bridge.mjs`."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from scopegate.core.errors import CheckError, Problem

PACKAGE = "@anthropic-ai/sandbox-runtime"
VERSION = "0.0.84"
_INSTALL = f"With Node 22.12 or later, run `npm install -g {PACKAGE}@{VERSION}`."
_LINUX_PROGRAMS = {"bwrap": "bubblewrap", "socat": "socat", "rg": "ripgrep"}
INSTALL_ALL = f"{_INSTALL} Linux also needs bubblewrap, socat and ripgrep."
_CLEAN_UP_SECONDS = 10
# The engine waits only 0.3 s for its relay inside the sandbox. Until then, no host can be reached.
_AWAIT_RELAY = (
    "for _ in {1..600}; do true 2>/dev/null <>/dev/tcp/127.0.0.1/3128 && break; sleep .05; done"
)
_NO_NAMESPACES = Problem(
    "bubblewrap cannot make a sandbox here.",
    "bubblewrap needs user namespaces. On Ubuntu 24.04 and later, give it an AppArmor profile or"
    " run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.",
)


def what_is_missing() -> Iterator[Problem]:
    """Yield a problem for each thing that confinement needs and this machine lacks."""
    if sys.platform == "win32":
        yield Problem("Confinement needs Linux or macOS.", "Run it under WSL 2.")
        return
    if not shutil.which("node"):
        yield Problem("`node` is not on PATH.", _INSTALL)
    elif not (package := engine_folder()):
        yield Problem("`srt`, the sandbox engine, is not on PATH.", _INSTALL)
    elif (found := json.loads((package / "package.json").read_bytes())["version"]) != VERSION:
        yield Problem(f"`srt` is version {found}, and scopegate is built for {VERSION}.", _INSTALL)
    lacking = [name for program, name in _LINUX_PROGRAMS.items() if not shutil.which(program)]
    if lacking and sys.platform == "linux":
        names = " ".join(lacking)
        yield Problem(f"Confinement needs {names}.", f"Run `sudo apt-get install {names}`.")


def require_engine() -> None:
    if problems := list(what_is_missing()):
        raise CheckError("confinement_unavailable", *problems)


def what_fails_to_start() -> Iterator[Problem]:
    """Try Node and bubblewrap, and yield a problem if Node is too old or no sandbox can be made.

    This is too slow for every run, which finds these out by trying.
    """
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    if [int(number) for number in re.findall(r"\d+", version)] < [22, 12]:
        yield Problem(f"Node is version {version.strip() or 'unknown'}.", _INSTALL)
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if sys.platform == "linux" and subprocess.run(probe, capture_output=True).returncode:
        yield _NO_NAMESPACES


def did_not_start(cause: str) -> CheckError:
    """Return the error for a sandbox that did not start.

    It gives advice on the installation only if a test of that fails too.
    """
    problem = Problem(cause, "Nothing was run. Mend what the message names, and run it again.")
    return CheckError("confinement_unavailable", problem, *what_fails_to_start())


def engine_folder() -> Path | None:
    """Return the engine's package folder, or None if it is not installed.

    It is found through `srt`, which npm links to `dist/cli.js` in the package.
    """
    package = Path(shutil.which("srt") or os.sep).resolve().parent.parent
    return package if (package / "dist/sandbox/sandbox-manager.js").is_file() else None


class Engine:
    """The running Node process that holds the sandbox engine.

    Loading it takes longer than all else, so it starts before there is a plan.
    """

    def __init__(self, folder: str, cache: str, temporary: str) -> None:
        """Start the engine in `folder`, which must be empty.

        `cache` speeds up Node. Of the three folders, the command can write only `temporary`.
        """
        require_engine()
        package = engine_folder()
        assert package
        library = (package / "dist/sandbox/sandbox-manager.js").as_uri()
        folders = {"TMPDIR": folder, "NODE_COMPILE_CACHE": cache, "CLAUDE_CODE_TMPDIR": temporary}
        self._complaints = Path(folder, "complaints")
        with self._complaints.open("wb") as complaints:
            self._bridge = subprocess.Popen(
                ["node", Path(__file__).with_name("bridge.mjs"), library],
                # The engine searches its working directory, and leaves placeholders there.
                cwd=folder,
                env=os.environ | folders,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=complaints,
                start_new_session=True,  # so that it outlives a kill, and cleans up
            )

    def configure(self, command: str, writable: Iterable[str], read_only: Iterable[str]) -> None:
        """Send the engine the command, and the paths that it may and may not write.

        No host is listed, so the engine asks about each.
        """
        files = {"allowWrite": _literal(writable), "denyWrite": _literal(read_only), "denyRead": []}
        network: dict[str, list[str]] = {"allowedDomains": [], "deniedDomains": []}
        config = {"filesystem": files, "network": network, "allowPty": True}
        if sys.platform == "linux":
            command = f"{_AWAIT_RELAY}; {command}"
        self._say({"config": config, "command": command})

    def shell_line(self) -> str:
        """Wait for the engine, and return a shell line that runs the command confined."""
        answer = self._hear()
        if "line" not in answer:
            said = answer.get("error") or self._complaints.read_text(errors="replace")[-400:]
            raise did_not_start(f"The sandbox engine did not start: {' '.join(said.split())}")
        return str(answer["line"])

    def answer_hosts(
        self, is_permitted: Callable[[str], bool], may_connect: Callable[[str, str], bool]
    ) -> None:
        """Answer the engine's questions about hosts, until it is closed.

        Each host goes to `is_permitted`. A permitted one then goes to `may_connect`, with the
        engine's own objection to it, if any.
        """
        while question := self._hear():
            if "objection" in question:
                self._say(may_connect(question["host"], question["objection"]))
            else:
                self._say(is_permitted(question["host"]))

    def close(self) -> None:
        assert self._bridge.stdin
        with suppress(BrokenPipeError):
            self._bridge.stdin.close()
        try:
            self._bridge.wait(_CLEAN_UP_SECONDS)
        except subprocess.TimeoutExpired:
            self._bridge.kill()

    def _say(self, message: object) -> None:
        assert self._bridge.stdin
        with suppress(BrokenPipeError, ValueError):  # it has ended, or is being closed
            self._bridge.stdin.write(json.dumps(message).encode() + b"\n")
            self._bridge.stdin.flush()

    def _hear(self) -> Any:
        assert self._bridge.stdout
        return json.loads(self._bridge.stdout.readline() or "{}")


def _literal(paths: Iterable[str]) -> list[dict[str, object]]:
    """Mark each path as literal, or the engine takes `[id].tsx` for a pattern and drops it."""
    return [{"path": path, "literal": True} for path in paths]
