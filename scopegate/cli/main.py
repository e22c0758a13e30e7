"""The `scopegate` command. Only the chosen subcommand's module is imported."""

import gc
import os
import sys

# Each command's module under `scopegate.cli`, and its line in `--help`.
COMMANDS = {
    "check": ("check", "judge the change against its contracts"),
    "feature": ("feature", "list, begin, finish or set aside a feature"),
}


def run() -> None:
    """The process's whole life. Collecting garbage and tearing down modules only cost time."""
    gc.disable()
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 2
    sys.stderr.flush()
    os._exit(status)


def main(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        if not argv or argv[0] not in COMMANDS:
            from scopegate.cli.overview import overview

            return overview(argv, COMMANDS)
        module = __import__(f"scopegate.cli.{COMMANDS[argv[0]][0]}", fromlist=["_"])
        status: int = getattr(module, argv[0])(argv[1:])
        return status
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else 2
    except BrokenPipeError:
        raise
    except Exception as error:
        from scopegate.cli.terminal import complain

        return complain(error)
