"""`scopegate run`: refuse a command, or run and record it."""

import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

from scopegate.agents.common import Agent
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.commands.terminal import parser_for
from scopegate.core.errors import failure
from scopegate.guard.calls import acceptance_passed, admit, is_acceptance, refusal, withdraw
from scopegate.guard.judge import Action
from scopegate.guard.scope import Scope
from scopegate.guard.seal import seal_scope
from scopegate.guard.visit import Visit, governing_state
from scopegate.state.local_state import LocalState
from scopegate.state.session import new_id

if TYPE_CHECKING:
    from scopegate.confine.supervisor import Sandbox

CONFINE_HELP = "have the operating system hold it to the paths and hosts"
REFUSED = 126
TIMED_OUT = 124
if sys.platform != "win32":
    _FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH)
_GRACE_SECONDS = 2


def run(argv: list[str]) -> int:
    command, confine = argv[1:] if argv[:1] == ["--"] else argv, False
    if not command or (command is argv and command[0].startswith("-")):
        parser = parser_for(
            "run",
            "Refuse a command (exit 126), or run and record it. At the time budget it is ended"
            " (exit 124).",
            "run -- pytest -q",
            "run --confine --agent claude -- claude",
        )
        add = parser.add_argument
        add("--confine", action="store_true", help=CONFINE_HELP)
        add("--agent", choices=AGENTS, help="COMMAND is this agent: add its model and its folders")
        add("command", nargs="+", metavar="-- COMMAND")
        args = parser.parse_args(argv)
        if args.agent and not args.confine:
            parser.error("--agent needs --confine")
        command, confine = args.command, args.confine
        if args.agent:
            return _run_agent(governing_state("."), agent_named(args.agent), command)
    return run_recorded(governing_state("."), shlex.join(command), command, ".", confine=confine)


def _run_agent(state: LocalState | None, agent: Agent, argv: Sequence[str]) -> int:
    """Starting an agent is no command of the work: its hooks judge and record those."""
    if state is None:
        raise _no_contract()
    with ExitStack() as stack:
        start = _starter(state, stack, confine=True, agent=agent)
        with state:
            if (scope := Visit(state).arrive()) is None:
                raise _no_contract()
        return start(scope, argv, ".", None)


def _starter(
    state: LocalState, stack: ExitStack, confine: bool, agent: Agent | None = None
) -> Callable[[Scope, Sequence[str], str, int | None], int]:
    supervisor = None
    if confine:
        from scopegate.confine import supervisor as confining  # a plain `run` does without

        supervisor = (
            None if confining.is_confined(state) else confining.Supervisor(state, agent, stack)
        )

    def start(scope: Scope, argv: Sequence[str], directory: str, stdout: int | None) -> int:
        # What is admitted with no time left only saves the work, and must not be cut short.
        seconds = left if (left := scope.seconds_left()) and left > 0 else None
        child = partial(run_child, directory=directory, seconds=seconds, stdout=stdout)
        return supervisor.run(scope, argv, child) if supervisor else child(argv)

    return start


def run_recorded(
    state: LocalState | None,
    command: str,
    argv: Sequence[str],
    directory: str,
    stdout: int | None = None,
    confine: bool = False,
) -> int:
    """`command` is the line that is judged and logged; `argv` is how it is started."""
    if state is None:
        raise _no_contract()
    with ExitStack() as stack:
        start = _starter(state, stack, confine)
        return _recorded(state, command, directory, lambda x: start(x, argv, directory, stdout))


def _recorded(
    state: LocalState, command: str, directory: str, start: Callable[[Scope], int]
) -> int:
    call_id = new_id()
    with state:
        scope = (visit := Visit(state)).arrive()
        if scope is None:
            raise _no_contract()
        action = Action(directory, command, may_ask=state.ledger(scope.tree).asked)
        verdict = admit(visit, scope, action, call_id)
        refused = refusal(scope, action, verdict)
        line, key = verdict.line, scope.record.key
        assert line
        scope.record.worked |= not (verdict.blocks or state.ledger(scope.tree).lent)
        sealed = {}
        if not verdict.blocks and any(act.kind == "commit" for act in line.git_acts):
            sealed = seal_scope(scope)
    if refused:
        print(refused, file=sys.stderr)
        return REFUSED
    status = start(scope)
    with state:
        visit, record, digests = Visit(state), state.record(key), None
        if sealed:
            withdraw(state.tree, sealed)
        if status == 0 and is_acceptance(scope, line) and (scope := visit.arrive()):
            digests, _ = acceptance_passed(scope)
        if record and record.runs:
            visit.log(record, "result", id=call_id, exit_code=status, change_digests=digests)
    return status


def _no_contract() -> Exception:
    fix = "Run `scopegate init` and commit it, or start a task."
    return failure("contract_missing", "There is no contract to run this under.", fix)


class _OutOfTimeError(Exception):
    pass


def run_child(
    argv: Sequence[str],
    directory: str,
    seconds: float | None,
    stdout: int | None,
    sandbox: "Sandbox | None" = None,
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
        print(f"scopegate: cannot run {argv[0]!r}: {error.strerror}.", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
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
        print("scopegate: time_budget_exceeded: the command was ended.", file=sys.stderr)
        return TIMED_OUT
    finally:
        _pass_terminal(group, os.getpgrp())
        for number, handler in handlers.items():
            signal.signal(number, handler)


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
        argv: Sequence[str], directory: str, seconds: float | None, stdout: int | None
    ) -> int:
        try:
            job = Job(list(argv), cwd=directory, stdout=stdout)
        except OSError as error:
            print(f"scopegate: cannot run {argv[0]!r}: {error.strerror}.", file=sys.stderr)
            return 127 if isinstance(error, FileNotFoundError) else 126
        # The console gives Ctrl-C to the command too, and the command decides whether to end.
        keys = (signal.SIGINT, signal.SIGBREAK)
        handlers = {number: signal.signal(number, lambda *_: None) for number in keys}
        try:
            status = job.child.wait(seconds and min(seconds, 10**6))
            return 128 + signal.SIGINT if status == _ENDED_BY_CTRL_C else min(status, 255)
        except subprocess.TimeoutExpired:
            job.kill()
            job.child.wait()
            print("scopegate: time_budget_exceeded: the command was ended.", file=sys.stderr)
            return TIMED_OUT
        finally:
            job.close()
            for number, handler in handlers.items():
                signal.signal(number, handler)
