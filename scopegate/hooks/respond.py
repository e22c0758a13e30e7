"""What scopegate has to say to an event: a denial, a briefing, a sending back, or nothing."""

import os
import time

from scopegate.core import layout
from scopegate.core.errors import CheckError
from scopegate.guard import calls
from scopegate.guard.files import written_file
from scopegate.guard.judge import Action, Verdict
from scopegate.guard.scope import Scope
from scopegate.guard.visit import Visit, governing_state
from scopegate.hooks.event import Event
from scopegate.state.local_state import LocalState

# A cloud job's platform commits without a hook, and the job's files vanish after.
_CLOUD_JOBS = ("COPILOT_AGENT_PROMPT", "CLAUDE_CODE_REMOTE", "GITHUB_ACTIONS")


def respond(event: Event, via: str) -> str | None:
    acts = event.command or event.written or event.removed or event.message
    if event.stage is None or not (
        acts or event.urls is not None or event.stage in ("start", "stop")
    ):
        return None
    state = governing_state(event.cwd, *event.projects, ".")
    if state is None:
        return None
    state.may_defer = False  # no later call would write it
    try:
        with state:
            return _in_visit(Visit(state, event.session), event, via)
    except CheckError as error:
        if event.stage == "stop":
            from scopegate.hooks.stop import send_back_for_error

            return send_back_for_error(state, event, error)
        if _mends_its_draft(state, event, error):
            return None
        raise


def _in_visit(visit: Visit, event: Event, via: str) -> str | None:
    state = visit.state
    if event.stage == "start":
        state.compiled(state.tree).edition = []  # also catches what no watched file shows
    scope = visit.arrive(after_command=event.stage == "after" and event.command is not None)
    if scope is None:
        return None
    # To the minute, so that an edit seldom has anything to write.
    scope.totals.last_hook = via, time.time() // 60 * 60
    action = Action(
        event.cwd,
        event.command,
        event.written,
        event.removed,
        event.moves,
        event.urls,
        event.message,
    )
    if event.stage == "start":
        return _briefing(scope)
    if event.stage == "stop":
        from scopegate.hooks.stop import send_back

        said = send_back(visit, scope, event)
    elif event.stage == "before":
        said = _before(visit, scope, action, event, via)
    else:
        said = _after(visit, scope, action, event)
    in_cloud = scope.record.worked and any(map(os.environ.get, _CLOUD_JOBS))
    if state.take_deferred(scope.record, ".seal") or in_cloud:
        from scopegate.guard.seal import seal_scope

        seal_scope(scope)
    if state.take_deferred(scope.record, ".checkpoint"):
        from scopegate.guard.advice import deferred_checkpoint

        deferred_checkpoint(scope)
    return said


def _briefing(scope: Scope) -> str:
    from scopegate.render.briefing import briefing

    state = scope.state
    state.forget_old_sessions()
    main = state.record_on(scope.tree.main_checkout())
    elsewhere = main.task if main and main.is_frozen and main is not scope.record else None
    return briefing(scope.contracts, scope.compiled.problems, elsewhere)


def _before(visit: Visit, scope: Scope, action: Action, event: Event, via: str) -> str | None:
    if action.command is None and action.urls is None:
        verdict = calls.admit(visit, scope, action, "")
        if not verdict.blocks:
            calls.expect_edit(visit, scope, action)
        return _denial(scope, verdict)
    subject = action.command or " ".join(action.urls or ())
    call, is_first = visit.session.arrive(subject, via, event.call_id)
    if is_first:
        verdict = calls.admit(visit, scope, action, call["id"])
        call["refusal"] = _denial(scope, verdict)
        if verdict.line and not verdict.blocks:
            calls.expect_command(visit, scope, verdict, call)
    return call["refusal"]


def _after(visit: Visit, scope: Scope, action: Action, event: Event) -> str | None:
    if action.command is None:
        told = calls.finish_edit(visit, scope, action)
    else:
        call = visit.session.end(action.command, event.call_id)
        told = calls.finish_command(visit, scope, call, event.exit_code) if call else []
    return "\n".join(told) or None


def _denial(scope: Scope, verdict: Verdict) -> str | None:
    if not verdict.blocks:
        return None
    from scopegate.render.briefing import denial

    return denial(verdict.blocks, scope.contracts)


def _mends_its_draft(state: LocalState, event: Event, error: CheckError) -> bool:
    """A draft that doesn't load stops everything else, so the edit that fixes it must pass."""
    files = {problem.source.file for problem in error.problems if problem.source}
    drafts = {written_file(f, state.tree.root) for f in files if f.startswith(layout.TASKS)}
    touched = {written_file(path, event.cwd) for path in (*event.written, *event.removed)}
    return bool(touched) and touched <= drafts
