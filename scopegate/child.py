"""Run a user's command as a shell would: its streams, signals and terminal, and a time limit."""

import math
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from scopegate.process_tree import ProcessTree

TIMED_OUT = 124
if sys.platform != "win32":
    _FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH)
_GRACE_SECONDS = 2
_LONGEST_WAIT_SECONDS = 10**6


Send = Callable[[int, int], object]  # given the child's id and a signal


def run_child(
    argv: Sequence[str],
    directory: str,
    seconds: float | None,
    stdout: int | None,
    environment: dict[str, str] | None = None,
    send_inside: Send | None = None,
) -> int:
    """Run a command for at most `seconds`, and return its status as a shell would give it.

    That is 128 + N for a signal, 127 or 126 if it cannot start, and `TIMED_OUT` if time runs out.
    `send_inside` passes signals into a sandbox, whose command is in a session that no terminal
    controls.
    """
    forwarded = (*_FORWARDED, signal.SIGTSTP) if send_inside else _FORWARDED
    send = send_inside or _send
    with ExitStack() as stack:
        signals = _queue_signals(forwarded, stack)
        try:
            child = _start(argv, directory, stdout, environment).child
        except OSError as error:
            return _cannot_start(argv[0], error)
        group, deadline = child.pid, time.monotonic() + (math.inf if seconds is None else seconds)
        # Otherwise, taking the terminal back from the child's group would stop this process.
        _handle(signal.SIGTTOU, signal.SIG_IGN, stack)
        stack.callback(_pass_terminal, group, os.getpgrp())
        if os.isatty(0) and os.isatty(1) and not send_inside:
            _pass_terminal(os.getpgrp(), group)
        while (status := _status(group)) is None:
            if (left := deadline - time.monotonic()) <= 0:
                _end(child, send)
                return _timed_out()
            signals.settimeout(min(left, _LONGEST_WAIT_SECONDS))
            with suppress(TimeoutError):
                if (number := signals.recv(1)[0]) == signal.SIGTSTP:
                    _suspend(group, send)
                elif number in forwarded:
                    send(group, number)
        child.returncode = status
        return 128 - status if status < 0 else status


def _start(
    argv: Sequence[str], directory: str, stdout: int | None, environment: dict[str, str] | None
) -> ProcessTree:
    """Start the command with the open files that a shell would pass on to it."""
    return ProcessTree(
        list(argv), own_group=True, cwd=directory, stdout=stdout, env=environment, close_fds=False
    )


def _queue_signals(numbers: Sequence[int], stack: ExitStack) -> socket.socket:
    """Return a socket on which each of these signals arrives as a byte, as does `SIGCHLD`.

    A handler would not do: one that another thread triggers waits until this thread wakes.
    """
    reader, writer = map(stack.enter_context, socket.socketpair())
    writer.setblocking(False)
    stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno()))
    heeded = [n for n in numbers if signal.getsignal(n) != signal.SIG_IGN]  # as under `nohup`
    for number in (*heeded, signal.SIGCHLD):
        _handle(number, lambda *_: None, stack)
    return reader


def _handle(number: int, handler: Callable[..., None] | int, stack: ExitStack) -> None:
    stack.callback(signal.signal, number, signal.signal(number, handler))


def _cannot_start(program: str, error: OSError) -> int:
    print(f"scopegate: cannot run {program!r}: {error.strerror}.", file=sys.stderr)
    return 127 if isinstance(error, FileNotFoundError) else 126


def _timed_out() -> int:
    print("scopegate: time_budget_exceeded: the command was ended.", file=sys.stderr)
    return TIMED_OUT


def _suspend(group: int, send: Send) -> None:
    send(group, signal.SIGSTOP)
    signal.raise_signal(signal.SIGSTOP)
    send(group, signal.SIGCONT)


def _status(group: int) -> int | None:
    """Return the child's exit code, or None until it has ended.

    If the child has stopped, give it the terminal that it wants, or stop along with it.
    """
    changed, status = os.waitpid(group, os.WUNTRACED | os.WNOHANG)
    if not changed:
        return None
    if not os.WIFSTOPPED(status):
        return os.waitstatus_to_exitcode(status)
    wants_terminal = os.WSTOPSIG(status) in (signal.SIGTTIN, signal.SIGTTOU)
    if not (wants_terminal and _pass_terminal(os.getpgrp(), group)):
        # After Ctrl-Z, or a read of the terminal from the background, stop this process's group
        # too, so that the shell sees a stopped job.
        had_terminal = _pass_terminal(group, os.getpgrp())
        if not (had_terminal or wants_terminal):
            return None
        os.kill(0, signal.SIGTSTP)
        _pass_terminal(os.getpgrp(), group)
    _send(group, signal.SIGCONT)
    return None


def _pass_terminal(holder: int, receiver: int) -> bool:
    """Pass the terminal on if the group `holder` has it. Say whether `receiver` has it now."""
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


def _end(child: subprocess.Popen[bytes], send: Send) -> None:
    send(child.pid, signal.SIGTERM)
    send(child.pid, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_SECONDS
    while (child.poll() is None or _send(child.pid, 0)) and time.monotonic() < deadline:
        time.sleep(0.02)
    _send(child.pid, signal.SIGKILL)
    child.wait()


if sys.platform == "win32":
    _ENDED_BY_CTRL_C = 0xC000013A

    def run_child(
        argv: Sequence[str],
        directory: str,
        seconds: float | None,
        stdout: int | None,
        environment: dict[str, str] | None = None,
        send_inside: Send | None = None,
    ) -> int:
        assert send_inside is None
        try:
            tree = _start(argv, directory, stdout, environment)
        except OSError as error:
            return _cannot_start(argv[0], error)
        # The console gives Ctrl-C to the command too, and the command decides whether to end.
        keys = (signal.SIGINT, signal.SIGBREAK)
        handlers = {number: signal.signal(number, lambda *_: None) for number in keys}
        try:
            status = tree.child.wait(seconds and min(seconds, _LONGEST_WAIT_SECONDS))
            return 128 + signal.SIGINT if status == _ENDED_BY_CTRL_C else min(status, 255)
        except subprocess.TimeoutExpired:
            tree.kill()
            tree.child.wait()
            return _timed_out()
        finally:
            tree.close()
            for number, handler in handlers.items():
                signal.signal(number, handler)
