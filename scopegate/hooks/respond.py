"""What scopegate has to say to an event: a denial, a briefing, a sending back, or nothing."""

import time

from scopegate.app.guard.actions import guard_edit, guard_fetch
from scopegate.app.guard.session import Session, governing_store
from scopegate.app.guard.targets import removed_file, written_file
from scopegate.core import layout
from scopegate.core.errors import CheckError
from scopegate.core.report import Finding
from scopegate.hooks.event import Event
from scopegate.store.branch import BranchStore


def respond(event: Event, via: str) -> str | None:
    acts = event.command or event.written or event.removed or event.message
    if event.stage is None or not (
        acts or event.urls is not None or event.stage in ("start", "stop")
    ):
        return None
    store = governing_store(event.cwd, *event.projects, ".")
    if store is None:
        return None
    if event.stage == "stop":
        from scopegate.hooks.stop import at_stop

        return at_stop(store, event)
    try:
        with Session(store, event.session) as session:
            return _in_session(session, event, via) if session.layers else None
    except CheckError as error:
        if _mends_its_draft(store, event, error):
            return None
        raise


def _in_session(session: Session, event: Event, via: str) -> str | None:
    # To the minute, so that an edit seldom has anything to write.
    session.totals["hook"] = [via, time.time() // 60 * 60]
    if event.stage == "start":
        from scopegate.render.briefing import briefing

        return briefing(session.contracts, session.compiled["problems"])
    if event.command is None and event.urls is None:
        return _denial(session, _judge_at_once(session, event))
    from scopegate.app.guard.calls import Calls

    calls = Calls(session.totals, via, event.call_id)
    subject = event.command or " ".join(event.urls or ())
    if event.stage == "after":
        if event.command and (record := calls.end(subject)):
            # A gap this long is a permission prompt: agents time their commands out sooner.
            session.record("result", may_have_waited=True, id=record, exit_code=event.exit_code)
        return None
    call, is_first = calls.arrive(subject)
    if is_first:
        call["refusal"] = _denial(session, _judge_and_record(session, event, call["record"]))
    refusal: str | None = call["refusal"]
    return refusal


def _judge_at_once(session: Session, event: Event) -> Finding | None:
    if event.message is None:
        written = [written_file(path, event.cwd) for path in event.written]
        return guard_edit(
            session, written, [removed_file(path, event.cwd) for path in event.removed]
        )
    if "/scopegate approve" in event.message:
        advice = "Stop and ask a person to approve."
        return Finding(
            "command_not_allowed",
            "/scopegate approve",
            "block",
            "Only a person approves.",
            advice=advice,
        )
    return None


def _judge_and_record(session: Session, event: Event, record_id: str) -> Finding | None:
    if event.command is None:
        return guard_fetch(session, event.urls or ())
    from scopegate.app.guard.commands import admit

    return admit(session, event.command, event.cwd, record_id)


def _denial(session: Session, refusal: Finding | None) -> str | None:
    if refusal is None:
        return None
    from scopegate.render.briefing import denial

    return denial(refusal, session.contracts)


def _mends_its_draft(store: BranchStore, event: Event, error: CheckError) -> bool:
    """A draft that doesn't load stops everything else, so the edit that fixes it must pass."""
    files = {problem.source.file for problem in error.problems if problem.source}
    drafts = {written_file(file, store.root) for file in files if file.startswith(layout.TASKS)}
    touched = {written_file(path, event.cwd) for path in (*event.written, *event.removed)}
    return bool(touched) and touched <= drafts
