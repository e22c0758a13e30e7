"""Run git, turn its failures into `git_error`, and end it when this process is told to stop."""

import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NamedTuple, Self

from scopegate.core.errors import CheckError, failure, trace

if sys.platform == "win32":
    _STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    _STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CHUNK = 1 << 16
_LOCK_TRIES = 5

_starting: set[int] = set()  # the threads that are starting a process just now
_running: set["Process"] = set()
_stopped_by: list[int] = []


def stop_on_signals() -> None:
    """Make each stop signal end every git and unwind as Ctrl-C does, removing temporary folders."""
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
            signal.signal(number, _stop)


def stopped_status() -> int:
    """Return the exit status for the signal that stopped this process."""
    return 128 + (_stopped_by or _STOPS)[0]


def _stop(number: int, _: object) -> None:
    if _stopped_by:  # a second signal must not cut the tidying short
        return
    _stopped_by.append(number)
    for process in list(_running):
        process.kill()
    # Raising inside `Popen` would lose the new process, so `Process` raises just after it.
    if threading.get_ident() not in _starting:
        raise KeyboardInterrupt


class Git(NamedTuple):
    """A way to run git: where, with which environment, and with which settings."""

    directory: str
    env: dict[str, str]
    settings: tuple[str, ...] = ()
    timeout: float | None = None  # seconds, for calls that may use the network
    # A process group of its own, so that its helpers end with it. It can't use the terminal.
    detached: bool = False

    def but(self, *settings: str, **env: str) -> "Git":
        return self._replace(env=self.env | env, settings=self.settings + settings)

    def start(self, *args: str) -> "Process":
        flags = [word for setting in self.settings for word in ("-c", setting)]
        trace(f"git {' '.join(args)}")
        try:
            return Process(["git", "-C", self.directory, *flags, *args], self.env, self.detached)
        except OSError as error:
            cause = f"git could not be started: {error.strerror}."
            raise failure("git_error", cause, "Install git 2.39 or later, on PATH.") from None

    def attempt(self, *args: str, stdin: str = "") -> tuple[int, str, str]:
        """The exit status, output and error output."""
        with self.start(*args) as process:
            process.send(stdin, last=True)
            try:
                return process.finish(self.timeout)
            except TimeoutError:
                cause = f"`git {args[0]}` did not finish in {self.timeout:g} seconds."
                fix = "Check that the remote can be reached, then try again."
                raise failure("git_error", cause, fix) from None

    def run(self, *args: str) -> str:
        return _checked(args[0], *self.attempt(*args))

    def patiently(self, *args: str) -> None:
        """For a write whose lock the agent's own git command, running in parallel, may hold."""
        for _ in range(_LOCK_TRIES):
            status, out, err = self.attempt(*args)
            if not (status and "lock" in err):
                break
            time.sleep(0.2)
        _checked(args[0], status, out, err)

    def paths(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return [path for path in self.run(*args).split("\0") if path]

    def paths_if_any(self, *args: str) -> list[str]:
        """As `paths`, where a question that git refuses is no failure."""
        return [path for path in self.attempt(*args)[1].split("\0") if path]

    def differing(self, old: str, new: str) -> list[str]:
        """The paths that differ between two commits. Empty if either is unknown."""
        names = ("-z", "--name-only", "--no-renames")
        return self.paths_if_any("diff-tree", "-r", *names, old, new, "--")


class Process:
    """A running program with three pipes. Leaving its `with` block ends it.

    `finish` is `Popen.communicate`. `send` and `read` are for a dialogue, or for output that is
    too large to hold. A pipe that they might leave full is handed to a thread.
    """

    def __init__(self, argv: list[str], env: dict[str, str], detached: bool) -> None:
        # Imported here, because most hook calls start no process.
        from subprocess import PIPE

        from scopegate.process_tree import ProcessTree

        self._errors = b""
        self._error_reader: threading.Thread | None = None
        was_stopped = bool(_stopped_by)
        _starting.add(threading.get_ident())
        try:
            self._tree = ProcessTree(argv, detached, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE)
            self._child = self._tree.child
            _running.add(self)
        finally:
            _starting.remove(threading.get_ident())
        if _stopped_by:
            self.kill()
            if not was_stopped and threading.current_thread() is threading.main_thread():
                self.end()
                raise KeyboardInterrupt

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
        from subprocess import TimeoutExpired

        self.send("", last=True)
        try:
            output, errors = self._child.communicate(timeout=timeout)
        except TimeoutExpired:
            raise TimeoutError from None
        if self._error_reader:
            self._error_reader.join()
            errors = self._errors
        return self._child.returncode, as_text(output), as_text(errors)

    def kill(self) -> None:
        if self._child.returncode is None:
            self._tree.kill()

    def end(self) -> None:
        """Kill the program if it still runs, and free its pipes."""
        self.kill()
        self._child.wait()
        _running.discard(self)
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


def output_of(process: Process, command: str) -> str:
    return _checked(command, *process.finish())


def _checked(command: str, status: int, out: str, err: str) -> str:
    if status:
        raise git_failure(command, err)
    return out.removesuffix("\n")


def user_git(directory: str, env: tuple[tuple[str, str], ...] = ()) -> Git:
    """git as the user has it set up, less what rewrites history or runs programs."""
    quiet = {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_TERMINAL_PROMPT": "0"}
    settings = (
        "core.useReplaceRefs=false",
        "core.warnAmbiguousRefs=true",
        "core.fsmonitor=false",
        f"core.hooksPath={os.devnull}",
    )
    return Git(directory, {**os.environ, **dict(env), **quiet}, settings)


def as_text(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")


def git_failure(command: str, stderr: str) -> CheckError:
    # The sandbox's name is random, and equal inputs must give equal reports.
    stderr = re.sub(r"[^\s'\"]*/scopegate-sandbox-\w+", "(temporary folder)", stderr)
    said = " ".join(line.strip() for line in stderr.strip().splitlines()[-4:]) or "no message"
    if re.search("(?i)out of memory|cannot allocate memory", stderr):
        fix = "Allow more memory, or keep very large files out of the change."
        return failure("limit_exceeded", f"Memory ran out in `git {command}`.", fix)
    fix = "Run `git fsck` if the repository may be damaged, then try again."
    if "promisor" in stderr or "Could not read from remote" in stderr:
        fix = "This partial clone must fetch from its remote: restore the network or its access."
    elif "dubious ownership" in stderr:
        fix = "Run as the repository's owner, or trust it with git's `safe.directory` setting."
    elif "not a git repository" in stderr:
        fix = "Run scopegate inside a git repository, or pass `--observation FILE`."
    elif ": unmerged (" in stderr:
        fix = "Resolve the conflicts and stage the result, then try again."
    elif "does not have a commit checked out" in stderr:
        fix = "That folder is a nested repository: commit in it, ignore it or remove it."
    return failure("git_error", f"`git {command}` failed: {said.rstrip('.')}.", fix)
