"""`scopegate run`: refuse a command, or run and record it."""

import shlex
import sys
from collections.abc import Sequence

from scopegate.commands.child import run_child
from scopegate.commands.terminal import parser_for
from scopegate.core.errors import failure
from scopegate.guard.calls import admit, is_acceptance
from scopegate.guard.judge import Action
from scopegate.guard.visit import Visit, governing_state
from scopegate.state.local_state import LocalState
from scopegate.state.session import new_id


def run(argv: list[str]) -> int:
    command = argv[1:] if argv[:1] == ["--"] else argv
    if not command or (command is argv and command[0].startswith("-")):
        parser = parser_for(
            "run",
            "Refuse a command (exit 126), or run and record it. At the time budget it is ended"
            " (exit 124).",
            "run -- pytest -q",
        )
        parser.add_argument("command", nargs="+", metavar="-- COMMAND")
        command = parser.parse_args(argv).command
    return run_recorded(governing_state("."), shlex.join(command), command, ".")


REFUSED = 126


def run_recorded(
    state: LocalState | None,
    command: str,
    argv: Sequence[str],
    directory: str,
    stdout: int | None = None,
) -> int:
    """`command` is the line that is judged and logged; `argv` is how it is started."""
    call_id = new_id()
    if state is None:
        raise _no_contract()
    with state:
        scope = (visit := Visit(state)).arrive()
        if scope is None:
            raise _no_contract()
        verdict = admit(visit, scope, Action(directory, command), call_id)
        line, left, key = verdict.line, scope.seconds_left(), scope.record.key
        assert line
        scope.record.worked |= not (verdict.blocks or state.ledger(scope.tree).lent)
        sealed = {}
        if not verdict.blocks and any(act.kind == "commit" for act in line.git_acts):
            from scopegate.guard.seal import seal_scope

            sealed = seal_scope(scope)
    if verdict.blocks:
        from scopegate.render.briefing import denial

        print(denial(verdict.blocks, scope.contracts), file=sys.stderr)
        return REFUSED
    # What is admitted with no time left only saves the work, and must not be cut short.
    status = run_child(argv, directory, left if left and left > 0 else None, stdout)
    with state:
        visit, record, digests = Visit(state), state.record(key), None
        if sealed:
            from scopegate.guard.seal import withdraw

            withdraw(state.tree, sealed)
        if status == 0 and is_acceptance(scope, line) and (scope := visit.arrive()):
            from scopegate.guard.advice import change_digests

            digests = change_digests(scope)
        if record and record.runs:
            visit.log(record, "result", id=call_id, exit_code=status, change_digests=digests)
    return status


def _no_contract() -> Exception:
    fix = "Run `scopegate init` and commit it, or start a task."
    return failure("contract_missing", "There is no contract to run this under.", fix)
