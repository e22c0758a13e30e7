"""The hook before a call, which may deny it or ask the person about it.

A command is read before the rules are loaded, so that `git status` can run while they load.
"""

from scopegate.agents.common import Event
from scopegate.core.command_line import CommandLine, Place
from scopegate.guard.invocation import Invocation
from scopegate.guard.scope import Scope
from scopegate.hooks.question import Question


def answer(invocation: Invocation, scope: Scope, event: Event, via: str) -> str | None:
    """Judge a call. Return a refusal, a `Question` for the person, or None to let it be."""
    if event.command is None and event.urls is None:
        from scopegate.hooks.judging import judge_edit

        return judge_edit(invocation, scope, event)
    subject = event.command or " ".join(event.urls or ())
    call, is_first = invocation.session.begin_call(subject, via, event.call_id)
    if is_first:
        reading = None if event.command is None else _read(scope, event.command, event)
        from scopegate.hooks.judging import judge_call

        judge_call(invocation, scope, event, call, reading)
    if call["asks"]:
        from scopegate.render.briefing import question

        return Question(question(scope.record.task, subject))
    return call["refusal"]


def _read(scope: Scope, command: str, event: Event) -> tuple[CommandLine, Place]:
    from scopegate.guard.reading import read_command

    line, place = read_command(command, event.cwd, scope, event.shell)
    # Before a commit the log is staged, and the look has to come after that.
    if line.may_write and all(act.kind != "commit" for act in line.git_acts):
        scope.state.begin_look(scope.tree)
    return line, place
