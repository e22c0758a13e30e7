"""The `scopegate` command. Only the chosen subcommand's module is imported."""

import gc
import os
import sys

from scopegate.git.stopping import stop_on_signals, stopped_status

# Each command's module, and its line in `--help`.
_USUAL = {
    "init": ("commands.init", "write a first policy and the workflow"),
    "doctor": ("commands.doctor.main", "say what in the set-up does not hold yet"),
    "check": ("commands.check", "judge the change by the policy and its task"),
    "explain": ("commands.explain", "say which rule decides a path or a command"),
    "lint": ("commands.lint", "find errors and likely mistakes in policies and tasks"),
    "replay": ("commands.replay", "judge past changes by today's policy"),
    "stats": ("commands.stats", "say how often agents went out of scope, and who overrode what"),
    "new": ("commands.new", "draft a task"),
    "start": ("commands.start", "freeze a task for this branch, and start its log"),
    "widen": ("commands.widen", "add paths, commands, hosts or size to the running task"),
    "run": ("commands.run", "refuse a command, or run and record it"),
    "status": ("commands.status", "show the task's state and the budget left"),
    "undo": ("commands.undo", "put files back as the base has them, and save what that replaces"),
    "verify": ("commands.verify", "run the acceptance commands, checkpoint and seal"),
    "uncommit": ("commands.uncommit", "take forbidden files out of unpushed commits"),
    "close": ("commands.close", "close the task with its final report"),
    "hooks": ("commands.hooks", "install or uninstall an agent's hooks"),
    "hook": ("hooks.main", "answer one hook call (agents run this)"),
    "mcp": ("commands.mcp", "serve the contract and its checks over MCP"),
}
# What few teams need, which `--help` lists apart.
_RARE = {
    "feature": ("commands.feature", "list, begin, finish or set aside a feature"),
    "replan": ("commands.close", "close the task, and draft one that supersedes it"),
    "checkpoint": ("commands.verify", "check, and record the verdict"),
    "seal": ("commands.verify", "stage the log and the task for the next commit"),
}
COMMANDS = _USUAL | _RARE


def run() -> None:
    """Run the command line and exit. Skips garbage collection and teardown, which cost time."""
    gc.disable()
    try:
        stop_on_signals()
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = stopped_status()
    except BrokenPipeError:
        status = 2
    except Exception:  # even the complaint failed; Python's own status 1 would read as a verdict
        os.write(2, b"scopegate: internal_error: out of memory, or the output cannot be written.\n")
        status = 2
    sys.stderr.flush()
    os._exit(status)


def main(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(  # type: ignore[union-attr]
            encoding="utf-8", errors="backslashreplace", newline="\n"
        )
    try:
        if os.environ.get("SCOPEGATE_DEBUG", "0") not in ("", "0"):
            from scopegate.debug import show_trace

            show_trace(sys.stderr)
        if not argv or argv[0] not in COMMANDS:
            return _call("commands.terminal", "overview", argv, _USUAL, _RARE)
        return _call(COMMANDS[argv[0]][0], argv[0], argv[1:])
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else 2
    except BrokenPipeError:
        raise
    except Exception as error:
        return _call("commands.terminal", "complain", error)


def _call(module: str, function: str, *args: object) -> int:
    status: int = getattr(__import__(f"scopegate.{module}", fromlist=["_"]), function)(*args)
    return status
