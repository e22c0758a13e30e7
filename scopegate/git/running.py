"""Talk to a running git through its pipes."""

import os
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from subprocess import PIPE, TimeoutExpired
from typing import IO, Self

from scopegate.git import stopping
from scopegate.process_tree import Launch, ProcessTree

_CHUNK = 1 << 16


class Process:
    """A running program with three pipes. Leaving its `with` block ends it.

    `finish` is `Popen.communicate`. `send` and `read` are for a dialogue, or for output that is
    too large to hold. A pipe that they might leave full is handed to a thread.
    """

    def __init__(
        self, argv: list[str], env: dict[str, str], detached: bool, launch: Launch | None = None
    ) -> None:
        self._errors = b""
        self._error_reader: threading.Thread | None = None
        is_main = threading.current_thread() is threading.main_thread()
        # An interrupt inside `Popen` would leave the new process running, unknown to anyone.
        with stopping.postponed() if is_main else nullcontext():
            self._tree = ProcessTree(
                argv, detached, launch, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE
            )
            self._child = self._tree.child
            stopping.killers.add(self.kill)
            if stopping.is_stopping():
                self.kill()
                self._child.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def send(self, text: str, last: bool = False) -> None:
        """Write to the program's input, and close it after the `last` text.

        The last text may be of any size. For an earlier one this waits, so the program must read
        all of it before it answers, as `git cat-file --buffer` does.
        """
        pipe = self._child.stdin
        if pipe is None:
            return
        data = text.encode("utf-8", "surrogateescape")
        if last:
            self._child.stdin = None
        if last and data:
            _in_thread(lambda: _write(pipe, data, close=True))
        else:
            _write(pipe, data, close=last)

    def read(self) -> bytes:
        """Return the next piece of output, or nothing once the output has ended."""
        if self._child.stderr:
            pipe, self._child.stderr = self._child.stderr, None
            self._error_reader = _in_thread(lambda: self._read_errors(pipe))
        assert self._child.stdout
        return os.read(self._child.stdout.fileno(), _CHUNK)

    def _read_errors(self, pipe: IO[bytes]) -> None:
        with pipe:
            self._errors = pipe.read()

    def finish(self, timeout: float | None = None) -> tuple[int, str, str]:
        """Wait for the end. Return the exit status, the unread output, and the error output.

        After a `TimeoutError` the program still runs, and can be waited for again.
        """
        self.send("", last=True)
        try:
            output, errors = self._child.communicate(timeout=timeout)
        except TimeoutExpired:
            raise TimeoutError from None
        if self._error_reader:
            self._error_reader.join()
            errors = self._errors
        return (
            self._child.returncode,
            output.decode("utf-8", "surrogateescape"),
            errors.decode("utf-8", "surrogateescape"),
        )

    def kill(self) -> None:
        if self._child.returncode is None:
            self._tree.kill()

    def end(self) -> None:
        """Kill the program if it still runs, and free its pipes."""
        self.kill()
        self._child.wait()
        stopping.killers.discard(self.kill)
        self._tree.close()
        self.send("", last=True)
        for pipe in (self._child.stdout, self._child.stderr):
            if pipe:
                pipe.close()


def _write(pipe: IO[bytes], data: bytes, close: bool) -> None:
    # If the program has stopped reading, its status and error output will say why.
    with suppress(OSError):
        pipe.write(data)
        pipe.flush()
    if close:
        with suppress(OSError):
            pipe.close()


def _in_thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
