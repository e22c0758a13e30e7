"""`scopegate run`: refuse a command, or run and record it."""

import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from scopegate.agents.common import Agent
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.child import run_child
from scopegate.commands.terminal import parser_for
from scopegate.core.errors import failure
from scopegate.guard import saving
from scopegate.guard.calls import admit, is_acceptance, refusal
from scopegate.guard.invocation import Invocation, governing_state
from scopegate.guard.judge import Action
from scopegate.guard.outcome import lost_by_command, withdraw
from scopegate.guard.scope import Scope
from scopegate.guard.seal import seal_scope
from scopegate.guard.writes import credit_call
from scopegate.state.local_state import LocalState
from scopegate.state.session import new_id

if TYPE_CHECKING:
    from scopegate.confine.supervisor import Supervisor

CONFINE_HELP = "have the operating system hold it to the paths and hosts"
REFUSED = 126
_SESSION = "scopegate run"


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
            return _run_agent(_state(), agent_named(args.agent), command)
    return run_recorded(_state(), shlex.join(command), command, ".", confine=confine)


def _state() -> LocalState:
    if state := governing_state("."):
        return state
    raise _no_contract()


def _run_agent(state: LocalState, agent: Agent, argv: Sequence[str]) -> int:
    """Run an agent inside the sandbox, and return its exit status.

    Starting it is not judged or logged. The agent's hooks do that for the commands that it runs.
    """
    with ExitStack() as stack:
        supervisor = _supervisor(state, agent, stack)
        with state:
            scope = Invocation(state).find_scope()
        if scope is None:
            raise _no_contract()
        deadline = _deadline(scope)
        if supervisor:
            foreseen = (line for c in scope.contracts for line in c.acceptance_criteria)
            supervisor.assign(scope, " ".join(foreseen), ".")
            supervisor.prepare()
        status = _start(supervisor, deadline, argv, ".", None)
    if supervisor:
        with state:
            supervisor.name_strays()
    return status


def run_recorded(
    state: LocalState,
    command: str,
    argv: Sequence[str],
    directory: str,
    stdout: int | None = None,
    confine: bool = False,
) -> int:
    """Judge a command, run and log it if it is allowed, and return its exit status or `REFUSED`.

    `command` is the line that is judged and logged; `argv` is how it is started.
    """
    call_id = new_id()
    with ExitStack() as stack:
        # First, so that the sandbox's engine loads while the line is judged.
        supervisor = _supervisor(state, None, stack) if confine else None
        with state:
            scope = (invocation := Invocation(state)).find_scope()
            if scope is None:
                raise _no_contract()
            tree, ledger = scope.tree, state.ledger(scope.tree)
            action = Action(directory, command, may_ask=ledger.asked)
            if supervisor:
                supervisor.assign(scope, command, directory)
                action = action._replace(is_read_only=supervisor.is_read_only)
            deadline = _deadline(scope)
            verdict = admit(invocation, scope, action, call_id)
            if refused := refusal(scope, action, verdict):
                print(refused, file=sys.stderr)
                return REFUSED
            line, key = verdict.line, scope.record.key
            assert line
            under_a_hook = ledger.calling_session is not None
            if not under_a_hook:
                scope.record.note_work()
            sealed = seal_scope(scope) if any(a.kind == "commit" for a in line.git_acts) else {}
            if supervisor:
                supervisor.prepare()
            watches = line.may_write and not under_a_hook
            if watches:
                saving.save_before_command(scope, call_id, line, [tree])
                ledger.begin_call(call_id, _SESSION)
            elif line.may_write:  # the hook's call may never have run, and this be a person's
                saving.save_work_tree(state, tree)
            began = state.now()
        status = _start(supervisor, deadline, argv, directory, stdout)
    with state:
        invocation, record, digests = Invocation(state), state.record(key), None
        if sealed:
            withdraw(state.tree, sealed)
        if watches:  # or its strays would pass for a person's work, which no command may remove
            acts = [act.kind for act in line.git_acts]
            writes = credit_call(state, tree, call_id, _SESSION, began, acts, runs_tests=True)
            for said in lost_by_command(scope, _SESSION, call_id, acts, writes.carried):
                print(said, file=sys.stderr)
        if supervisor:
            supervisor.name_strays()
        if status == 0 and is_acceptance(scope, line) and (scope := invocation.find_scope()):
            digests = invocation.advisor.change_digests(scope)
        if record and record.runs:
            invocation.log(record, "result", id=call_id, exit_code=status, change_digests=digests)
    return status


def _supervisor(state: LocalState, agent: Agent | None, stack: ExitStack) -> "Supervisor | None":
    from scopegate.confine.supervisor import Supervisor, is_confined  # only `--confine` needs it

    return None if is_confined(state) else Supervisor(state, agent, stack)


def _deadline(scope: Scope) -> float | None:
    """Return when the time budget ends on the monotonic clock, or None if it is unset or spent.

    A command that is allowed with no time left only saves the work, and must not be cut short.
    """
    return time.monotonic() + left if (left := scope.seconds_left()) and left > 0 else None


def _start(
    supervisor: "Supervisor | None",
    deadline: float | None,
    argv: Sequence[str],
    directory: str,
    stdout: int | None,
) -> int:
    seconds = deadline and max(deadline - time.monotonic(), 0)
    if supervisor:
        return supervisor.run(argv, directory, seconds, stdout)
    return run_child(argv, directory, seconds, stdout)


def _no_contract() -> Exception:
    fix = "Run `scopegate init` and commit it, or start a task."
    return failure("contract_missing", "There is no contract to run this under.", fix)
