"""The hook after a call, which may give the agent advice."""

from scopegate.agents.common import Event
from scopegate.guard.invocation import Invocation
from scopegate.guard.outcome import finish_command, finish_edit
from scopegate.guard.scope import Scope


def answer(invocation: Invocation, scope: Scope, event: Event, via: str) -> str | None:
    """Record what a finished edit or command did, and return any advice for the agent."""
    if event.command is None:
        told = finish_edit(invocation, scope, scope.edited(event.cwd, event.written, event.removed))
    else:
        call = invocation.session.end_call(event.command, via, event.call_id)
        told = finish_command(invocation, scope, call, event.exit_code) if call else []
    return "\n".join(told) or None
