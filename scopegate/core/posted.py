"""Which posted task judges a pull request, and who vouches for it."""

from collections.abc import Callable
from typing import NamedTuple

from scopegate.core.comments import WRITERS, Comment, objection, unlisted
from scopegate.core.contract import Contract
from scopegate.core.errors import failure
from scopegate.core.report import Finding

# Times are GitHub's, in ISO 8601 and UTC, so they compare as text.
_NEVER = "9999"


class Issue(NamedTuple):
    number: int
    title: str
    is_open: bool


class Post(NamedTuple):
    """An issue's body, or a comment, that holds a task."""

    issue: Issue | None  # None: it is on the pull request
    blocks: tuple[str, ...]
    time: str  # since when it has held them
    # A comment itself, or a body's author and editors. Asking costs calls.
    writers: Callable[[], tuple[Comment, ...]]
    is_comment: bool


class Mark(NamedTuple):
    """Tells one posted task from another."""

    issue: int  # the one that was linked, or 0
    posted: str


class Memory(NamedTuple):
    """What one run found, kept where the pull request cannot erase it."""

    task: Mark | None
    lost: Mark | None  # an earlier run judged by it, and it is gone


class Postings(NamedTuple):
    number: int  # the pull request's
    title: str
    issues: tuple[Issue, ...] = ()  # those that it closes
    posts: tuple[Post, ...] = ()
    memories: tuple[tuple[str, Memory], ...] = ()  # each with its time, oldest first
    linked_at: str = ""  # the last time that its links may have changed


class PostedTask(NamedTuple):
    id: str
    title: str
    block: str
    where: str
    vouched_by: str | None


class Choice(NamedTuple):
    task: PostedTask | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    memory: Memory | None = None  # what this run has to leave
    since: str = ""  # a review from before this did not see the choice


def choose(postings: Postings, policy: Contract | None, change_author: str | None) -> Choice:
    newest, notes = None, []
    # Of two from the same second, the one further down the page is the newer.
    for post in sorted(postings.posts, key=lambda post: post.time)[::-1]:
        if not _is_from_outside(post):
            newest = post
            break
        where = _where(post, postings)
        notes.append(f"A task in {where} is ignored: its author has no write permission.")
    issues = sorted(postings.issues)
    holders = [issue for issue in issues if len(issues) > 1 and _has_task(issue, postings)]
    findings = _ambiguities(holders, newest, postings)
    task = mark = None
    since = ""
    if newest:
        issue = newest.issue or next(iter(holders or issues), None)
        doubt = _doubt(newest, issue, policy, change_author)
        where = _where(newest, postings)
        notes += [f"The task in {where} needs an approval: {doubt}."] if doubt else []
        task = PostedTask(
            id=f"issue-{issue.number}" if issue else f"pull-{postings.number}",
            title=issue.title if issue else postings.title,
            block=newest.blocks[-1],
            where=where,
            vouched_by=None if doubt else newest.writers()[-1].author,
        )
        mark = Mark(issue.number if issue else 0, newest.time)
        since = max(newest.time, postings.linked_at)
    # A task that only stood in for a lost one is not missed when that one is back.
    owed = filter(None, (memory.lost or memory.task for _, memory in postings.memories))
    gone = (one for one in owed if not _holds(one, newest))
    if lost := max(gone, key=lambda one: one.posted, default=None):
        findings.append(_lost(lost, task))
        since = _NEVER
    memory = Memory(mark, lost) if mark or lost else None
    # A reviewer saw this choice only if every run since has made it too.
    for time, earlier in reversed(postings.memories):
        if earlier != memory:
            break
        since = min(since, time)
    return Choice(task, tuple(findings), tuple(dict.fromkeys(notes)), memory, since)


def _writers(post: Post) -> tuple[Comment, ...]:
    writers = post.writers()
    if any(writer.permission is None for writer in writers):
        cause = "The permission of someone who posted a task could not be looked up."
        raise failure("github_error", cause, "Run the job again.")
    return writers


def _is_from_outside(post: Post) -> bool:
    return post.is_comment and _writers(post)[0].permission not in WRITERS


def _has_task(issue: Issue, postings: Postings) -> bool:
    return any(post.issue == issue and not _is_from_outside(post) for post in postings.posts)


def _where(post: Post, postings: Postings) -> str:
    thread = f"#{post.issue.number if post.issue else postings.number}"
    return f"a comment on {thread}" if post.is_comment else f"issue {thread}"


def _doubt(
    post: Post, issue: Issue | None, policy: Contract | None, change_author: str | None
) -> str | None:
    if post.issue and issue and not issue.is_open:
        return "the issue is closed"
    for place, writer in enumerate(_writers(post)):
        if why := objection(writer, policy, change_author) or unlisted(writer.author, policy):
            return f"an edit to it does not count, as {why}" if place else why
    return None


def _ambiguities(holders: list[Issue], newest: Post | None, postings: Postings) -> list[Finding]:
    if len(holders) > 1:
        message = "The pull request closes more than one issue that has a task"
        advice = "Close one such issue with each pull request."
        details = tuple(f"issue-{issue.number}" for issue in holders)
    elif newest and len(newest.blocks) > 1:
        message = "One post holds more than one task"
        advice = "Post one block, in a new comment."
        details = (_where(newest, postings),)
    else:
        return []
    return [Finding("task_ambiguous", message=message, details=details, advice=advice)]


def _holds(judged: Mark, newest: Post | None) -> bool:
    """Only a post that is no older, and meant for the same work, may follow one that judged."""
    if newest is None or newest.time < judged.posted:
        return False
    return newest.issue is None or newest.issue.number == judged.issue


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
