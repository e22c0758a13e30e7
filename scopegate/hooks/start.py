"""The hook at a session's start, which briefs the agent on its rules."""

from scopegate.agents.common import Event
from scopegate.guard.invocation import Invocation
from scopegate.guard.scope import Scope
from scopegate.render.briefing import briefing


def answer(invocation: Invocation, scope: Scope, event: Event, via: str) -> str | None:
    state = scope.state
    state.forget_old_sessions()
    main = state.record_on(scope.tree.main_checkout())
    elsewhere = main.task if main and main.is_frozen and main is not scope.record else None
    return briefing(scope.contracts, scope.compiled.problems, elsewhere)
