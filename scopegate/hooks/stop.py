"""The hook when an agent stops, which may send it back to put something right."""

from scopegate.agents.common import Event
from scopegate.guard.invocation import Invocation
from scopegate.guard.scope import Scope
from scopegate.render.saved_work import stash_at_stop
from scopegate.state.stashes import LeftStashes


def answer(invocation: Invocation, scope: Scope, event: Event, via: str) -> str | None:
    """Return what the agent must deal with before it stops, or None to let it stop."""
    invocation.session.forget_switches()
    advice = invocation.advisor.send_back(scope, event.sent_back)
    stashes = [] if event.sent_back else LeftStashes(scope.state).mention(invocation.name)
    if not stashes:
        return advice
    return "\n".join(filter(None, [advice, stash_at_stop(stashes)]))
