"""Run git, turn its failures into `git_error`, and end it when this process is told to stop."""

import _signal  # type: ignore[import-not-found]  # `signal` adds only enums, and start-up time
import os
import re
import select
import sys
import time
from contextlib import suppress
from typing import IO, Any, NamedTuple, Self

from scopegate.core.errors import CheckError, failure, trace

if sys.platform == "win32":
    from queue import Empty, Queue
    from subprocess import PIPE
    from threading import Thread

    from scopegate.windows import Job

_HANG_UP = _signal.SIGBREAK if sys.platform == "win32" else _signal.SIGHUP
_STOPS = (_signal.SIGINT, _signal.SIGTERM, _HANG_UP)
_CHUNK = 1 << 16
_LOCK_TRIES = 5

# Modules that the caller will need soon: each wait for git is spent importing the next of them.
# With a core to spare, that takes 3 to 7 ms off a check.
import_while_waiting: list[str] = []

_running: set["Process"] = set()
_stopped_by: list[int] = []


def stop_on_signals() -> None:
    """Each ends every git, and then unwinds as Ctrl-C does, which removes temporary folders."""
    for number in _STOPS:
        if _signal.getsignal(number) != _signal.SIG_IGN:  # as under `nohup`
            _signal.signal(number, _stop)


def stopped_status() -> int:
    return 128 + (_stopped_by or _STOPS)[0]


def _stop(number: int, _: object) -> None:
    if not _stopped_by:  # a second signal must not cut the tidying short
        _stopped_by.append(number)
        for process in list(_running):
            process.kill()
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


class _Process:
    """`Process`, in its two forms, alone knows how a process is started, read and ended."""

    _complaint: bytearray

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def finish(self, timeout: float | None = None) -> tuple[int, str, str]:
        """The exit status, the output that is still unread, and the error output."""
        deadline = None if timeout is None else time.monotonic() + timeout
        output = b"".join(iter(lambda: self.read(deadline), b""))
        return self._wait(), as_text(output), as_text(bytes(self._complaint))

    def end(self) -> None:
        raise NotImplementedError

    def read(self, deadline: float | None = None) -> bytes:
        """The next piece of output; nothing once both the output and the errors have ended."""
        raise NotImplementedError

    def _wait(self) -> int:
        raise NotImplementedError


if sys.platform == "win32":

    class Process(_Process):
        """Windows can't wait on several pipes at once, so each has a thread."""

        def __init__(self, argv: list[str], env: dict[str, str], detached: bool) -> None:
            self._job = Job(argv, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE)
            _running.add(self)
            child = self._job.child
            self._unsent: Queue[bytes | None] = Queue()
            # Bounded as a pipe is, so that a huge output never piles up in memory.
            self._pieces: Queue[tuple[bool, bytes]] = Queue(16)
            self._next: tuple[bool, bytes] | None = None
            self._open = 2
            self._complaint = bytearray()
            Thread(target=self._feed, args=(child.stdin,), daemon=True).start()
            Thread(target=self._collect, args=(child.stdout, True), daemon=True).start()
            Thread(target=self._collect, args=(child.stderr, False), daemon=True).start()
            if _stopped_by:  # another thread has yet to notice
                self.kill()

        def end(self) -> None:
            self._unsent.put(None)
            if self._job.child.returncode is None:
                self.kill()
            while self.read():
                pass
            self._wait()
            self._job.close()

        def kill(self) -> None:
            self._job.kill()

        def send(self, text: str, last: bool = False) -> None:
            self._unsent.put(text.encode("utf-8", "surrogateescape"))
            if last:
                self._unsent.put(None)

        def read(self, deadline: float | None = None) -> bytes:
            while self._open:
                left = None if deadline is None else deadline - time.monotonic()
                if (left is not None and left <= 0) or not (piece := self._peek(left)):
                    raise TimeoutError
                (is_output, chunk), self._next = piece, None
                if not chunk:
                    self._open -= 1
                elif is_output:
                    return chunk
                else:
                    self._complaint += chunk
            return b""

        def answers_within(self, seconds: float) -> bool:
            return self._peek(seconds) is not None

        def _peek(self, seconds: float | None) -> tuple[bool, bytes] | None:
            with suppress(Empty):
                self._next = self._next or self._pieces.get(timeout=seconds)
            return self._next

        def _feed(self, pipe: IO[bytes]) -> None:
            with suppress(OSError), pipe:  # its status and error output will say why
                while (data := self._unsent.get()) is not None:
                    pipe.write(data)
                    pipe.flush()

        def _collect(self, pipe: IO[bytes], is_output: bool) -> None:
            with suppress(OSError), pipe:
                while chunk := os.read(pipe.fileno(), _CHUNK):
                    self._pieces.put((is_output, chunk))
            self._pieces.put((is_output, b""))

        def _wait(self) -> int:
            status = self._job.child.wait()
            _running.discard(self)
            return status

else:

    class Process(_Process):
        """Without `subprocess`, whose import (4 ms) takes longer than most calls of git."""

        def __init__(self, argv: list[str], env: dict[str, str], detached: bool) -> None:
            (in_end, self._in), (self._out, out_end), (self._err, err_end) = (
                os.pipe() for _ in range(3)
            )
            ends = (in_end, out_end, err_end)
            self._open = {self._in, self._out, self._err}
            self._detached = detached
            self._unsent, self._is_all_given = bytearray(), False
            self._complaint = bytearray()
            self._status: int | None = None
            streams = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)]
            group: dict[str, Any] = {"setpgroup": 0} if detached else {}
            # A signal waits until the process is on record.
            mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _STOPS)
            try:
                self._id = os.posix_spawnp(
                    argv[0], argv, env, file_actions=streams, setsigmask=mask, **group
                )
                _running.add(self)
            except BaseException:
                self._close(*self._open)
                raise
            finally:
                for end in ends:
                    os.close(end)
                _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
            if _stopped_by:  # another thread has yet to notice
                self.kill()
            os.set_blocking(self._in, False)

        def end(self) -> None:
            self._close(*self._open)
            if self._status is None:
                self.kill()
                with suppress(ChildProcessError):  # a signal came just after it was waited for
                    self._wait()

        def kill(self) -> None:
            with suppress(OSError):
                (os.killpg if self._detached else os.kill)(self._id, _signal.SIGKILL)

        def send(self, text: str, last: bool = False) -> None:
            """What the pipe can't take now is sent during `read`."""
            self._unsent += text.encode("utf-8", "surrogateescape")
            self._is_all_given = last
            self._write()

        def read(self, deadline: float | None = None) -> bytes:
            while self._open - {self._in}:
                if deadline is not None and time.monotonic() >= deadline:
                    raise TimeoutError
                readable, writable = self._ready(deadline)
                if writable:
                    self._write()
                for source in readable:
                    if not (chunk := os.read(source, _CHUNK)):
                        self._close(source)
                    elif source == self._out:
                        return chunk
                    else:
                        self._complaint += chunk
            return b""

        def answers_within(self, seconds: float) -> bool:
            return any(self._ready(time.monotonic() + seconds))

        def _ready(self, deadline: float | None) -> tuple[list[int], list[int]]:
            sources = self._open - {self._in}
            sinks = self._open & {self._in} if self._unsent else ()
            while import_while_waiting and not any(select.select(sources, sinks, (), 0)):
                __import__(import_while_waiting.pop(0))
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            return select.select(sources, sinks, (), left)[:2]

        def _write(self) -> None:
            try:
                if self._unsent:
                    del self._unsent[: os.write(self._in, self._unsent)]
            except BlockingIOError:
                pass
            except BrokenPipeError:  # its status and error output will say why
                self._unsent.clear()
            if self._is_all_given and not self._unsent:
                self._close(self._in)

        def _wait(self) -> int:
            if self._status is None:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])
                _running.discard(self)
            return self._status

        def _close(self, *streams: int) -> None:
            for stream in self._open.intersection(streams):
                self._open.remove(stream)
                os.close(stream)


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
