"""Record on the head commit which tasks a run knew of, so that later runs notice a lost one."""

from contextlib import suppress

from scopegate.core.errors import CheckError, failure
from scopegate.core.memory import Memory, posted_marks
from scopegate.core.posted import Choice
from scopegate.core.report import Report
from scopegate.github.client import ApiError, Client
from scopegate.github.discussion import permission_error
from scopegate.github.memory import MemoryStore

_NOT_WRITTEN = (
    "This run's task could not be recorded, so a later run may not notice its loss."
    " That takes `checks: write`."
)
_NOT_READ = (
    "Earlier runs could not be read, so a task that this pull request has lost would not be"
    " noticed. That takes `checks: write`."
)


def remember(store: MemoryStore, memory: Memory, head: str, report: Report) -> Report:
    """Store the memory, and return the report with a note of whatever could not be done.

    Raises where going on could let a task be lost unnoticed.
    """
    if store.is_refused:
        report = report._replace(notes=(*report.notes, _NOT_READ))
    elif store.history is None and not memory.tasks and report.state == "allowed":
        cause = "GitHub did not say whether a task judged an earlier run, and none applies now."
        raise failure("github_error", cause, "Run the job again.")
    if not (memory.tasks or memory.lost):
        return report
    try:
        store.add(memory, head)
    except ApiError as error:
        # A posted task can be removed without a push, so only this record would show its loss.
        if memory.posts & memory.tasks:
            what = "The posted task could not be recorded."
            raise permission_error("checks: write", what, error) from error
        return report._replace(notes=(*report.notes, _NOT_WRITTEN))
    return report


def carry_over(store: MemoryStore, client: Client, head: str, choice: Choice) -> None:
    """Copy the last memory to this head commit, after a run that reached no verdict.

    That keeps it within reach after a force-push, which may hide the memory on earlier commits.
    """
    with suppress(CheckError):
        if store.history is None:
            store.ask(client)
        last = store.history[-1][1] if store.history else Memory()
        memory = last if last.posts else last._replace(tasks=last.tasks | posted_marks(choice))
        if memory.tasks or memory.lost:
            store.add(memory, head)
