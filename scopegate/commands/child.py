"""Run a command in a process group of its own, so that all of it can be ended."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

TIMED_OUT = 124
_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH)
_GRACE_SECONDS = 2


class _OutOfTimeError(Exception):
    pass


def run_child(
    argv: Sequence[str], directory: str, seconds: float | None, stdout: int | None
) -> int:
    """The status as a shell gives it: 128 + N for a signal, 127 or 126 if it cannot start."""
    try:
        child = subprocess.Popen(
            argv, cwd=directory, stdout=stdout, process_group=0, close_fds=False
        )
    except OSError as error:
        print(f"scopegate: cannot run {argv[0]!r}: {error.strerror}.", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    group = child.pid
    handlers = {n: signal.signal(n, lambda number, _: _send(group, number)) for n in _FORWARDED}
    handlers[signal.SIGALRM] = signal.signal(signal.SIGALRM, _time_is_up)
    # Or taking the terminal back from the child's group would stop this process.
    handlers[signal.SIGTTOU] = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    try:
        if seconds is not None:
            signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 0.001), 10**8))
        if os.isatty(0) and os.isatty(1):
            _pass_terminal(os.getpgrp(), group)
        status = _wait(group)
        signal.setitimer(signal.ITIMER_REAL, 0)
        child.returncode = status
        return 128 - status if status < 0 else status
    except _OutOfTimeError:
        _end(child)
        print("scopegate: time_budget_exceeded: the command was ended.", file=sys.stderr)
        return TIMED_OUT
    finally:
        _pass_terminal(group, os.getpgrp())
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _time_is_up(*_: object) -> None:
    raise _OutOfTimeError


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


def _end(child: subprocess.Popen[bytes]) -> None:
    _send(child.pid, signal.SIGTERM)
    _send(child.pid, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_SECONDS
    while (child.poll() is None or _send(child.pid, 0)) and time.monotonic() < deadline:
        time.sleep(0.02)
    _send(child.pid, signal.SIGKILL)
    child.wait()
