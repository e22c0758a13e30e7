"""At the agent's stop: make a checkpoint, and send it back once for what it did and can resolve."""

import os

from scopegate.core.decide import for_the_agent
from scopegate.core.digest import digest
from scopegate.core.errors import CheckError
from scopegate.core.report import Finding, error_report
from scopegate.guard.advice import at_stop
from scopegate.guard.scope import Scope
from scopegate.guard.visit import Visit
from scopegate.hooks.event import Event
from scopegate.render import briefing
from scopegate.state.local_state import LocalState
from scopegate.state.session import Session


def send_back(visit: Visit, scope: Scope, event: Event) -> str | None:
    findings, undoing = [], []
    visit.session.may_switch, visit.state.ledger(scope.tree).lent = False, None
    for root in filter(os.path.isdir, list(visit.session.changed_in)):
        if (holder := scope.holding(root)) and holder.tree.root == root:
            found, commands = at_stop(holder, visit.name)
            findings += found
            undoing += commands
    # An edit that has not happened by now was refused, and the person may be about to make it.
    ledger = visit.state.ledger(scope.tree)
    ledger.edits = {p: edit for p, edit in ledger.edits.items() if edit["session"] != visit.name}
    return _once(visit.session, event, findings, undoing)


def send_back_for_error(state: LocalState, event: Event, error: CheckError) -> str | None:
    """For a draft or a feature list that the session has left unreadable."""
    findings = for_the_agent(error_report(error))
    if not findings:
        raise error
    with state:
        state.settle_edits(state.tree, reported=state.ledger(state.tree).edits)
        written = state.ledger(state.tree).written_by(state.tree, event.session)
        own = [finding for finding in findings if finding.source and finding.source.file in written]
        return _once(state.session(event.session), event, own, [])


def _once(
    session: Session, event: Event, findings: list[Finding], undoing: list[str]
) -> str | None:
    mark = digest([finding.reason for finding in findings])
    # Not every agent says that a turn was forced, and one stop can arrive twice.
    repeated, session.sent_back_for = session.sent_back_for == mark, mark
    if repeated or event.sent_back or not findings:
        return None
    return briefing.send_back(findings, undoing)
