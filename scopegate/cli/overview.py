"""`scopegate` with no known command: help, the version, or a suggestion."""

import sys

from scopegate import __version__
from scopegate.core.text import nearest
from scopegate.render.escape import inert


def overview(argv: list[str], commands: dict[str, tuple[str, str]]) -> int:
    if argv[:1] == ["--version"]:
        print(f"scopegate {__version__}")
        return 0
    if argv and argv[0] not in ("-h", "--help", "help"):
        close = nearest(argv[0], commands)
        fix = f"Did you mean `{close}`?" if close else "See `scopegate --help`."
        print(f"scopegate: unknown command `{inert(argv[0])}`. {fix}", file=sys.stderr)
        return 2
    lines = [
        "usage: scopegate COMMAND [--help]",
        "",
        "Hold a coding agent's change to a scope contract.",
        "",
        *(f"  {name:<11} {summary}" for name, (_, summary) in commands.items()),
        "",
        "example:",
        "  scopegate check --base origin/main",
    ]
    print("\n".join(lines), file=sys.stdout if argv else sys.stderr)
    return 0 if argv else 2
