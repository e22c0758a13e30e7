"""`scopegate run`."""

import shlex

from scopegate.app.guard.visit import governing_state
from scopegate.app.task.running import run_recorded
from scopegate.cli.terminal import parser_for


def run(argv: list[str]) -> int:
    command = argv[1:] if argv[:1] == ["--"] else argv
    if not command or (command is argv and command[0].startswith("-")):
        parser = parser_for(
            "run",
            "Refuse a command (exit 126), or run and record it. At the time budget it is ended"
            " (exit 124).",
            "run -- pytest -q",
        )
        parser.add_argument("command", nargs="+", metavar="-- COMMAND")
        command = parser.parse_args(argv).command
    return run_recorded(governing_state("."), shlex.join(command), command, ".")
