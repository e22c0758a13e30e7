"""Which posted task judges a pull request, and who vouches for it."""

from collections.abc import Callable
from typing import NamedTuple

from scopegate.core.comments import WRITERS, Comment, objection, unlisted
from scopegate.core.contract import Contract
from scopegate.core.errors import failure
from scopegate.core.report import Finding


class Issue(NamedTuple):
    number: int
    title: str
    is_open: bool


class Post(NamedTuple):
    """An issue's body, or a comment, that holds a task."""

    issue: Issue | None  # None: it is on the pull request
    blocks: tuple[str, ...]
    time: str  # since when it has held them; ISO 8601 in UTC, so times compare as text
    # A comment itself, or a body's author and editors. Asking costs calls.
    writers: Callable[[], tuple[Comment, ...]]
    is_comment: bool


class Postings(NamedTuple):
    number: int  # the pull request's
    title: str
    issues: tuple[Issue, ...] = ()  # those that it closes
    posts: tuple[Post, ...] = ()
    linked_at: str = ""  # the last time that its links may have changed


class PostedTask(NamedTuple):
    id: str
    title: str
    block: str
    where: str
    vouched_by: str | None
    issue: int  # the one that it is for, or 0
    time: str  # when it was posted
    is_on_pull: bool


class Choice(NamedTuple):
    task: PostedTask | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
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
    task = None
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
            issue=issue.number if issue else 0,
            time=newest.time,
            is_on_pull=newest.issue is None,
        )
        since = max(newest.time, postings.linked_at)
    return Choice(task, tuple(findings), tuple(dict.fromkeys(notes)), since)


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
