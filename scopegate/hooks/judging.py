"""Judge a call that has arrived for the first time, and get ready for it if it may go ahead."""

from scopegate.agents.common import Event
from scopegate.core.command_line import CommandLine, Place
from scopegate.guard import calls
from scopegate.guard.invocation import Invocation
from scopegate.guard.judge import Action
from scopegate.guard.scope import Scope
from scopegate.state.session import AgentCall


def judge_edit(invocation: Invocation, scope: Scope, event: Event) -> str | None:
    """Judge an edit, or a message that a tool would send. Return the refusal, if any."""
    action = _action(event)
    verdict = calls.admit(invocation, scope, action, "")
    if not verdict.blocks:
        calls.expect_edit(invocation, scope, action)
    return calls.refusal(scope, action, verdict)


def judge_call(
    invocation: Invocation,
    scope: Scope,
    event: Event,
    call: AgentCall,
    reading: tuple[CommandLine, Place] | None,
) -> None:
    """Judge a command or a fetch, and store the answer in `call`."""
    action = _action(event)._replace(reading=reading)
    verdict = calls.admit(invocation, scope, action, call["id"])
    invocation.session.answer(call, calls.refusal(scope, action, verdict), verdict.needs_a_yes)
    invocation.state.ledger(scope.tree).set_asked(verdict.needs_a_yes)
    if verdict.line and not verdict.blocks:
        calls.expect_command(invocation, scope, verdict, call)


def _action(event: Event) -> Action:
    return Action(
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
