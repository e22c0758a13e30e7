"""`run` and `verify`: refuse a command, or run and record it."""

import sys
from collections.abc import Sequence

from scopegate.app.guard.actions import seconds_left
from scopegate.app.guard.calls import new_record_id
from scopegate.app.guard.commands import admit
from scopegate.app.guard.session import Session
from scopegate.app.task.child import run_child
from scopegate.core.errors import failure
from scopegate.store.branch import BranchStore

REFUSED = 126


def run_recorded(
    store: BranchStore | None,
    command: str,
    argv: Sequence[str],
    directory: str,
    stdout: int | None = None,
) -> int:
    """`command` is the line that is judged and logged; `argv` is how it is started."""
    record_id = new_record_id()
    if store is None:
        raise _no_contract()
    with Session(store) as session:
        if not session.layers:
            raise _no_contract()
        refusal = admit(session, command, directory, record_id)
        left = seconds_left(session)
    if refusal:
        from scopegate.render.briefing import denial

        print(denial(refusal, session.contracts), file=sys.stderr)
        return REFUSED
    # What is admitted with no time left only saves the work, and must not be cut short.
    status = run_child(argv, directory, left if left and left > 0 else None, stdout)
    with Session(store) as session:
        if session.layers:
            session.record("result", id=record_id, exit_code=status)
    return status


def _no_contract() -> Exception:
    fix = "Run `scopegate init` and commit it, or start a task."
    return failure("contract_missing", "There is no contract to run this under.", fix)
