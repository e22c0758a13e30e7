"""Run a user's command as a shell would: its streams, signals and terminal, and a time limit."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

TIMED_OUT = 124
if sys.platform != "win32":
    _FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH)
_GRACE_SECONDS = 2


class Sandbox(NamedTuple):
    """How a confined child differs from a plain one."""

    environment: dict[str, str]
    send: Callable[[int, int], bool]  # a signal, given the outermost process


class _OutOfTimeError(Exception):
    pass


def run_child(
    argv: Sequence[str],
    directory: str,
    seconds: float | None,
    stdout: int | None,
    sandbox: Sandbox | None = None,
) -> int:
    """The status as a shell gives it: 128 + N for a signal, 127 or 126 if it cannot start."""
    try:
        child = subprocess.Popen(
            argv,
            cwd=directory,
            stdout=stdout,
            process_group=0,
            close_fds=False,
            env=sandbox and sandbox.environment,
        )
    except OSError as error:
        return _cannot_start(argv[0], error)
    group, send = child.pid, sandbox.send if sandbox else _send
    handlers = {n: signal.signal(n, lambda number, _: send(group, number)) for n in _FORWARDED}
    handlers[signal.SIGALRM] = signal.signal(signal.SIGALRM, _time_is_up)
    # Or taking the terminal back from the child's group would stop this process.
    handlers[signal.SIGTTOU] = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    if sandbox:  # it has a session of its own, which Ctrl-Z does not reach
        handlers[signal.SIGTSTP] = signal.signal(signal.SIGTSTP, lambda *_: _suspend(group, send))
    try:
        if seconds is not None:
            signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 0.001), 10**8))
        if os.isatty(0) and os.isatty(1) and not sandbox:
            _pass_terminal(os.getpgrp(), group)
        status = _wait(group)
        signal.setitimer(signal.ITIMER_REAL, 0)
        child.returncode = status
        return 128 - status if status < 0 else status
    except _OutOfTimeError:
        _end(child, send)
        return _timed_out()
    finally:
        _pass_terminal(group, os.getpgrp())
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _cannot_start(program: str, error: OSError) -> int:
    print(f"scopegate: cannot run {program!r}: {error.strerror}.", file=sys.stderr)
    return 127 if isinstance(error, FileNotFoundError) else 126


def _timed_out() -> int:
    print("scopegate: time_budget_exceeded: the command was ended.", file=sys.stderr)
    return TIMED_OUT


def _time_is_up(*_: object) -> None:
    raise _OutOfTimeError


def _suspend(group: int, send: Callable[[int, int], bool]) -> None:
    send(group, signal.SIGSTOP)
    os.kill(os.getpid(), signal.SIGSTOP)
    send(group, signal.SIGCONT)


def _wait(group: int) -> int:
    while os.WIFSTOPPED(status := os.waitpid(group, os.WUNTRACED)[1]):
        wants_terminal = os.WSTOPSIG(status) in (signal.SIGTTIN, signal.SIGTTOU)
        if not (wants_terminal and _pass_terminal(os.getpgrp(), group)):
            # Ctrl-Z, or reading the terminal from the background: stop as the shell's job.
            had_terminal = _pass_terminal(group, os.getpgrp())
            if not (had_terminal or wants_terminal):
                continue
            os.kill(0, signal.SIGTSTP)
            _pass_terminal(os.getpgrp(), group)
        _send(group, signal.SIGCONT)
    return os.waitstatus_to_exitcode(status)


def _pass_terminal(holder: int, receiver: int) -> bool:
    """Whether `receiver` has the terminal afterwards."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        if os.tcgetpgrp(terminal.fileno()) == holder:
            os.tcsetpgrp(terminal.fileno(), receiver)
        return os.tcgetpgrp(terminal.fileno()) == receiver
    return False


def _send(group: int, number: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


def _end(child: subprocess.Popen[bytes], send: Callable[[int, int], bool]) -> None:
    send(child.pid, signal.SIGTERM)
    send(child.pid, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_SECONDS
    while (child.poll() is None or _send(child.pid, 0)) and time.monotonic() < deadline:
        time.sleep(0.02)
    _send(child.pid, signal.SIGKILL)
    child.wait()


if sys.platform == "win32":
    from scopegate.windows import Job

    _ENDED_BY_CTRL_C = 0xC000013A

    def run_child(
        argv: Sequence[str],
        directory: str,
        seconds: float | None,
        stdout: int | None,
        sandbox: Sandbox | None = None,
    ) -> int:
        assert sandbox is None
        try:
            job = Job(list(argv), cwd=directory, stdout=stdout)
        except OSError as error:
            return _cannot_start(argv[0], error)
        # The console gives Ctrl-C to the command too, and the command decides whether to end.
        keys = (signal.SIGINT, signal.SIGBREAK)
        handlers = {number: signal.signal(number, lambda *_: None) for number in keys}
        try:
            status = job.child.wait(seconds and min(seconds, 10**6))
            return 128 + signal.SIGINT if status == _ENDED_BY_CTRL_C else min(status, 255)
        except subprocess.TimeoutExpired:
            job.kill()
            job.child.wait()
            return _timed_out()
        finally:
            job.close()
            for number, handler in handlers.items():
                signal.signal(number, handler)
