"""At the agent's stop: make a checkpoint, and send it back once for what it can resolve."""

from scopegate.app.guard.session import Session
from scopegate.app.task.checkpoint import checkpoint
from scopegate.core.digest import digest
from scopegate.core.errors import CheckError
from scopegate.core.report import error_report
from scopegate.core.resolvable import for_the_agent
from scopegate.hooks.event import Event
from scopegate.render.briefing import send_back
from scopegate.store.branch import BranchStore
from scopegate.store.counter import Counter


def at_stop(store: BranchStore, event: Event) -> str | None:
    base = None
    try:
        with Session(store, event.session) as session:
            if not session.layers:
                return None
            base = session.compiled["base"]
        findings = for_the_agent(checkpoint(store, "stop"))
    except CheckError as error:
        findings = for_the_agent(error_report(error))
        if not findings:
            raise
    mark = digest([event.session, [finding.reason for finding in findings]])
    with Counter(store) as totals:
        # Not every agent says that a turn was forced, and one stop can arrive twice.
        repeated, totals["sent_back"] = totals.get("sent_back") == mark, mark
    return send_back(findings, base) if findings and not (repeated or event.sent_back) else None
