"""Show how far a long command has come."""

import time
from collections.abc import Callable
from typing import TextIO

_BAR_WIDTH = 20


class Progress:
    """A progress bar, which stays silent on short runs.

    A terminal gets one line, rewritten; a log gets a line now and then. `wording` is a format
    string with the fields `done` and `total`.
    """

    def __init__(
        self, stream: TextIO, wording: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._stream, self._wording, self._clock = stream, wording, clock
        self._rewrites = stream.isatty()
        self._pause = 0.25 if self._rewrites else 5
        self._due = clock() + self._pause
        self._width = 0

    def show(self, done: int, total: int) -> None:
        if done >= total or self._clock() < self._due:
            return
        self._due = self._clock() + self._pause
        bar = "#" * (_BAR_WIDTH * done // total)
        words = self._wording.format(done=f"{done:,}", total=f"{total:,}")
        line = f"scopegate: [{bar:-<{_BAR_WIDTH}}] {words}"
        if self._rewrites:
            self._width = max(self._width, len(line))
            print(line.ljust(self._width), end="\r", file=self._stream, flush=True)
        else:
            print(line, file=self._stream, flush=True)

    def close(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=self._stream, flush=True)
