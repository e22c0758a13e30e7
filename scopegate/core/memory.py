"""Which tasks judged a pull request's earlier runs, and whether one of them is lost."""

from collections.abc import Sequence
from typing import NamedTuple

from scopegate.core.posted import Choice, PostedTask
from scopegate.core.report import Finding

_NEVER = "9999"


class Mark(NamedTuple):
    """Tells one posted task from another."""

    issue: int  # the one that was linked, or 0
    posted: str


class Memory(NamedTuple):
    """What one run found, kept where the pull request cannot erase it."""

    task: Mark | None
    lost: Mark | None  # an earlier run judged by it, and it is gone


def recall(choice: Choice, earlier: Sequence[tuple[str, Memory]]) -> tuple[Choice, Memory | None]:
    task, findings, since = choice.task, choice.findings, choice.since
    mark = Mark(task.issue, task.time) if task else None
    # A task that only stood in for a lost one is not missed when that one is back.
    owed = filter(None, (memory.lost or memory.task for _, memory in earlier))
    gone = (one for one in owed if not _holds(one, task))
    if lost := max(gone, key=lambda one: one.posted, default=None):
        findings += (_lost(lost, task),)
        since = _NEVER
    memory = Memory(mark, lost) if mark or lost else None
    # A reviewer saw this choice only if every run since has made it too.
    for time, one in reversed(earlier):
        if one != memory:
            break
        since = min(since, time)
    return choice._replace(findings=findings, since=since), memory


def _holds(judged: Mark, task: PostedTask | None) -> bool:
    """Only a post that is no older, and meant for the same work, may follow one that judged."""
    if task is None or task.time < judged.posted:
        return False
    return task.is_on_pull or task.issue == judged.issue


def _lost(lost: Mark, now: PostedTask | None) -> Finding:
    where = f"issue #{lost.issue}" if lost.issue else "this pull request"
    instead = f"the task in {now.where}" if now else "no posted task"
    return Finding(
        "task_missing",
        message="The posted task that judged an earlier run has lost its link or its block",
        details=(f"it was for {where}", f"and {instead} applies now"),
        advice="Restore the link, or have a maintainer post the task on this pull request.",
        approvable=True,
    )
