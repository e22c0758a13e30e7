"""`scopegate replay`."""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import closing
from typing import TextIO

from scopegate.app.replay.run import replay as run_replay
from scopegate.cli.terminal import parser_for, wants_colour
from scopegate.core.report import error_report
from scopegate.render.json import render_json
from scopegate.render.replay import replay_text
from scopegate.render.replay_json import replay_json


def replay(argv: list[str]) -> int:
    parser = parser_for(
        "replay",
        "Judge past changes by today's policy, and suggest size limits. It writes nothing.\n"
        "Exit 0: it ran, whatever it found; 2: it could not.",
        "replay --last 200",
        "replay --policy draft.yml --format json",
    )
    add = parser.add_argument
    add("--last", metavar="N", type=_count, default=100, help="how many changes (default: 100)")
    add("--base", metavar="REF", help="the branch they landed on (default: origin's, else main)")
    add("--policy", metavar="FILE", help="the policy (default: the work tree's, else the base's)")
    add("--format", choices=("text", "json"), default="text", help="(default: text)")
    args = parser.parse_args(argv)
    try:
        with closing(Progress(sys.stderr)) as progress:
            result = run_replay(args.last, args.base, args.policy, progress.show)
    except Exception as error:
        if args.format != "json":
            raise
        sys.stdout.write(render_json(error_report(error)))
        return 2
    as_json = args.format == "json"
    sys.stdout.write(replay_json(result) if as_json else replay_text(result, wants_colour()))
    return 0


def _count(typed: str) -> int:
    if not (typed.isdecimal() and int(typed)):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(typed)


class Progress:
    """Silent on short runs. A terminal gets one line, rewritten; a log gets a line now and then."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream, self._clock = stream, clock
        self._rewrites = stream.isatty()
        self._pause = 0.25 if self._rewrites else 5
        self._due = clock() + self._pause
        self._width = 0

    def show(self, done: int, total: int) -> None:
        if done == total or self._clock() < self._due:
            return
        self._due = self._clock() + self._pause
        line = f"scopegate: replayed {done:,} of {total:,} changes"
        self._width = len(line)
        print(line, end="\r" if self._rewrites else "\n", file=self._stream, flush=True)

    def close(self) -> None:
        if self._rewrites and self._width:
            print(" " * self._width, end="\r", file=self._stream, flush=True)
