"""What every command shares: its argument parser, colour, and the way that it fails."""

import argparse
import os
import sys
from functools import partial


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
    """Print lines that may hold users' text."""
    from scopegate.render.escape import inert

    for line in lines:
        print(inert(line))


def complain(error: Exception) -> int:
    from scopegate.core.errors import RefusedError
    from scopegate.core.report import error_report
    from scopegate.render.escape import inert

    if isinstance(error, RefusedError):
        print(inert(f"scopegate: {error}"), file=sys.stderr)
        return 1
    for finding in error_report(error).findings:
        print(inert(f"scopegate: {finding.as_error()}"), file=sys.stderr)
    return 2
