"""The hook before a call: a denial, a question or nothing."""

from scopegate.agents.common import Event
from scopegate.guard import calls
from scopegate.guard.judge import Action
from scopegate.guard.scope import Scope
from scopegate.guard.visit import Visit
from scopegate.hooks.question import Question
from scopegate.render.briefing import question


def answer(visit: Visit, scope: Scope, event: Event, via: str) -> str | None:
    action = Action(
        cwd=event.cwd,
        command=event.command,
        written=event.written,
        removed=event.removed,
        moves=event.moves,
        urls=event.urls,
        message=event.message,
        may_ask=event.may_ask,
        shell=event.shell,
    )
    if action.command is None and action.urls is None:
        verdict = calls.admit(visit, scope, action, "")
        if not verdict.blocks:
            calls.expect_edit(visit, scope, action)
        return calls.refusal(scope, action, verdict)
    subject = action.command or " ".join(action.urls or ())
    call, is_first = visit.session.arrive(subject, via, event.call_id)
    if is_first:
        verdict = calls.admit(visit, scope, action, call["id"])
        visit.session.answer(call, calls.refusal(scope, action, verdict), verdict.needs_a_yes)
        visit.state.ledger(scope.tree).set_asked(verdict.needs_a_yes)
        if verdict.line and not verdict.blocks:
            calls.expect_command(visit, scope, verdict, call)
    if call["asks"]:
        return Question(question(scope.record.task, subject))
    return call["refusal"]
