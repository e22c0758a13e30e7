"""`scopegate run`: refuse a command, or run and record it."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from scopegate.agents.common import Agent
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.child import run_child
from scopegate.commands.terminal import parser_for
from scopegate.core.errors import failure
from scopegate.guard.calls import acceptance_passed, admit, is_acceptance, refusal, withdraw
from scopegate.guard.judge import Action
from scopegate.guard.scope import Scope
from scopegate.guard.seal import seal_scope
from scopegate.guard.visit import Visit, governing_state
from scopegate.state.local_state import LocalState
from scopegate.state.session import new_id

CONFINE_HELP = "have the operating system hold it to the paths and hosts"
REFUSED = 126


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
    with _runner(state, confine=True, agent=agent) as start:
        with state:
            scope = Visit(state).arrive()
        if scope is None:
            raise _no_contract()
        return start(scope, argv, ".", None)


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
    with _runner(state, confine) as start:
        return _recorded(
            state, command, directory, lambda scope: start(scope, argv, directory, stdout)
        )


@contextmanager
def _runner(
    state: LocalState, confine: bool, agent: Agent | None = None
) -> Iterator[Callable[[Scope, Sequence[str], str, int | None], int]]:
    """A sandbox's engine loads while the command is still being judged."""
    with ExitStack() as stack:
        supervisor = None
        if confine:
            from scopegate.confine.supervisor import Supervisor, is_confined

            supervisor = None if is_confined(state) else Supervisor(state, agent, stack)

        def start(scope: Scope, argv: Sequence[str], directory: str, stdout: int | None) -> int:
            # What is admitted with no time left only saves the work, and must not be cut short.
            seconds = left if (left := scope.seconds_left()) and left > 0 else None
            if supervisor:
                return supervisor.run(scope, argv, directory, seconds, stdout)
            return run_child(argv, directory, seconds, stdout)

        yield start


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
