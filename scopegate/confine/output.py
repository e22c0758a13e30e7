"""Pass a command's output on unchanged, and note the paths that it says were read-only."""

import os
import re
from contextlib import suppress
from select import select
from threading import Thread

_CHUNK = 65536
_LONGEST_LINE = 4096
_MOST_LINES = 100
_REFUSED = re.compile(rb"ead-only file system")


class OutputWatch:
    """Relays a command's output through pipes, and keeps the lines about refused writes.

    A terminal is left alone, since a program behaves differently without one.
    """

    def __init__(self, stdout: int) -> None:
        self._lines: list[bytes] = []
        self._relays: list[Thread] = []
        self._pipes: dict[tuple[int, int], int] = {}
        redirections = []
        for stream, destination in ((1, stdout), (2, 2)):
            with suppress(OSError):  # it is closed
                if not os.isatty(destination):
                    redirections.append(f"{stream}>&{self._pipe_to(destination)}")
        redirections += (f"{pipe}>&-" for pipe in self._pipes.values())
        self.redirection = f"exec {' '.join(redirections)}"  # for the shell that starts it

    def finish(self) -> set[str]:
        """Wait for the last output. Return the words of the lines that tell of a refused write."""
        for pipe in self._pipes.values():
            os.close(pipe)
        for relay in self._relays:
            relay.join()
        return set(re.findall(r"[\w./@+-]+", b"\n".join(self._lines).decode(errors="replace")))

    def _pipe_to(self, destination: int) -> int:
        """Return the writing end of a pipe that is relayed to `destination`.

        Two streams with one destination share a pipe, which keeps their order.
        """
        status = os.fstat(destination)
        key = status.st_dev, status.st_ino
        if key not in self._pipes:
            source, self._pipes[key] = os.pipe()
            os.set_inheritable(self._pipes[key], True)
            self._relays.append(Thread(target=self._relay, args=(source, destination), daemon=True))
            self._relays[-1].start()
        return self._pipes[key]

    def _relay(self, source: int, destination: int) -> None:
        """Copy a pipe's output to `destination`, noting the lines about refused writes.

        If the destination's reader has gone, closing the pipe tells the command so.
        """
        unfinished = b""
        with suppress(OSError), open(source, "rb", buffering=0) as pipe:
            while chunk := pipe.read(_CHUNK):
                lines, _, unfinished = (unfinished[-_LONGEST_LINE:] + chunk).rpartition(b"\n")
                self._note(lines)
                while chunk:
                    chunk = chunk[_write(destination, chunk) :]
        self._note(unfinished)

    def _note(self, text: bytes) -> None:
        if len(self._lines) < _MOST_LINES and _REFUSED.search(text):
            self._lines += filter(_REFUSED.search, text.splitlines())


def _write(destination: int, data: bytes) -> int:
    """Write what fits and return its length, or wait for room and return 0.

    Whoever shares the destination may have made it non-blocking.
    """
    try:
        return os.write(destination, data)
    except BlockingIOError:
        select([], [destination], [])
        return 0
