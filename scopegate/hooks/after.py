"""The hook after a call: advice or nothing."""

from scopegate.agents.common import Event
from scopegate.guard.outcome import finish_command, finish_edit
from scopegate.guard.scope import Scope
from scopegate.guard.visit import Visit


def answer(visit: Visit, scope: Scope, event: Event, via: str) -> str | None:
    if event.command is None:
        told = finish_edit(visit, scope, scope.edited(event.cwd, event.written, event.removed))
    else:
        call = visit.session.end(event.command, via, event.call_id)
        told = finish_command(visit, scope, call, event.exit_code) if call else []
    return "\n".join(told) or None
