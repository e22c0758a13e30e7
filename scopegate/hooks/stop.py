"""The hook when an agent stops: a sending back or nothing."""

from scopegate.agents.common import Event
from scopegate.guard.scope import Scope
from scopegate.guard.visit import Visit
from scopegate.render.saved_work import stash_at_stop
from scopegate.state.stashes import LeftStashes


def answer(visit: Visit, scope: Scope, event: Event, via: str) -> str | None:
    visit.session.forget_switches()
    advice = visit.advisor.send_back(scope, event.sent_back)
    stashes = [] if event.sent_back else LeftStashes(scope.state).mention(visit.name)
    if not stashes:
        return advice
    return "\n".join(filter(None, [advice, stash_at_stop(stashes)]))
