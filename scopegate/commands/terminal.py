"""What every command shares: its argument parser, colour, help, and the way that it fails."""

import argparse
import os
import sys
from functools import partial

from scopegate import __version__
from scopegate.core.errors import RefusedError
from scopegate.core.report import error_report
from scopegate.core.text import nearest
from scopegate.render.wording import inert


def parser_for(command: str, description: str, *examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"scopegate {command}",
        description=description,
        epilog="example:\n" + "\n".join(f"  scopegate {example}" for example in examples),
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=88),
        allow_abbrev=False,
    )


def wants_colour() -> bool:
    dumb = os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and not dumb


def say(*lines: str) -> None:
    """Print lines that may hold users' text, made safe for a terminal or a CI log."""
    for line in lines:
        print(inert(line))


def complain(error: Exception) -> int:
    """Print an error, and return the exit code: 1 for a refusal, and 2 for anything else."""
    if isinstance(error, RefusedError):
        print(inert(f"scopegate: {error}"), file=sys.stderr)
        return 1
    for finding in error_report(error).findings:
        print(inert(f"scopegate: {finding.as_error()}"), file=sys.stderr)
    return 2


def parse_with_format(
    parser: argparse.ArgumentParser, argv: list[str], choices: tuple[str, ...]
) -> argparse.Namespace:
    parser.add_argument("--format", choices=choices, default="text", help="default: text")
    return parser.parse_args(argv)


def chosen_format(
    parser: argparse.ArgumentParser, argv: list[str], choices: tuple[str, ...]
) -> str:
    return str(parse_with_format(parser, argv, choices).format)


def overview(
    argv: list[str], usual: dict[str, tuple[str, str]], rare: dict[str, tuple[str, str]]
) -> int:
    """Answer a command line that names no command: the version, the help, or a suggestion."""
    if argv[:1] == ["--version"]:
        print(f"scopegate {__version__}")
        return 0
    if argv and argv[0] not in ("-h", "--help", "help"):
        close = nearest(argv[0], usual | rare)
        fix = f"Did you mean `{close}`?" if close else "See `scopegate --help`."
        print(f"scopegate: unknown command `{inert(argv[0])}`. {fix}", file=sys.stderr)
        return 2
    lines = [
        "usage: scopegate COMMAND [--help]",
        "",
        "Keep a coding agent's change in scope. A contract is a policy or a task.",
        "",
        *_listed(usual),
        "",
        "what few teams need:",
        *_listed(rare),
        "",
        "example:",
        "  scopegate check --base origin/main",
    ]
    print("\n".join(lines), file=sys.stdout if argv else sys.stderr)
    return 0 if argv else 2


def _listed(commands: dict[str, tuple[str, str]]) -> list[str]:
    return [f"  {name:<11} {summary}" for name, (_, summary) in commands.items()]
