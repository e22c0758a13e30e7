"""Choose which scopes posted in issues and comments judge a pull request.

This also says who vouches for each, and warns of each scope that was not read.
"""

from collections.abc import Iterator
from typing import NamedTuple

from scopegate.core.approvers import unlisted
from scopegate.core.comments import WRITERS, Comment, objection
from scopegate.core.contract import Contract
from scopegate.core.errors import failure
from scopegate.core.finding import Finding
from scopegate.core.posts import Issue, Post, Postings, Role, Text, Tie
from scopegate.core.text import plural

_POST_A_BLOCK = "A maintainer can post the scope as a `scopegate` block, in a new comment."


class PostedTask(NamedTuple):
    """A scope that was posted in an issue or a comment, ready to be loaded as a contract."""

    id: str
    title: str
    block: str
    where: str
    vouched_by: str | None
    issue: int  # the one that it is for, or 0
    time: str  # when it was posted
    is_on_pull: bool
    role: Role = "task"
    is_list: bool = False
    changed_at: str = ""  # later than `time` if only its list of forbidden paths was edited
    text_id: str = ""  # of the body or the comment that states it
    ban: str = ""  # as in `PostedScope`


class Choice(NamedTuple):
    """The posted scopes that apply to a pull request, and what to say of the others."""

    task: PostedTask | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    since: str = ""  # a review from before this did not see the choice
    bans: tuple[PostedTask, ...] = ()  # each adds to whichever task is in force
    guess: PostedTask | None = None  # for a change whose paths no task limits
    warnings: tuple[Finding, ...] = ()  # of each scope that was not read
    has_block: bool = False  # lists alone never make a person's change judged
    if_unjudged: tuple[Finding, ...] = ()  # the further warnings for such a change
    had_task: bool = False  # some task has judged an earlier run

    @property
    def makes_judged(self) -> bool:
        """Whether the change is judged in full, whoever made it."""
        return self.has_block or self.had_task

    @property
    def scopes(self) -> list[PostedTask]:
        return [scope for scope in (self.task, *self.bans, self.guess) if scope]


def choose(postings: Postings, policy: Contract | None, change_author: str | None) -> Choice:
    """Choose the newest task and every ban, or else the newest guess at the paths."""
    counted, warnings, notes = _posts_that_count(postings)
    tasks = [post for post in counted if post.scope.role == "task"]
    bans = [post for post in counted if post.scope.role == "ban"]
    if tasks and tasks[-1].scope.is_list:  # that task holds its own text's list already
        bans = [ban for ban in bans if not (ban.scope.is_list and ban.text is tasks[-1].text)]
    guesses = [post for post in counted if post.scope.role == "guess"]
    guesses.sort(key=lambda post: _tie(post.text) == Tie.CLOSES)
    binding = [*tasks[-1:], *bans]
    holders = sorted({post.text.issue for post in tasks if post.text.issue})
    own_issue = holders[0] if holders else _closest(postings.issues)
    if len(holders) > 1 and tasks[-1].text.issue is None:
        # It is the pull request's own task, so nothing that one issue allows can widen it.
        numbers = ", ".join(f"#{issue.number}" for issue in holders)
        where = _where(tasks[-1].text, postings)
        notes.append(f"The task in {where} takes the place of those in issues {numbers}.")
        holders, own_issue = [], None

    def posted(post: Post) -> PostedTask:
        text, where = post.text, _where(post.text, postings)
        issue = text.issue or own_issue
        vouched_by = None
        if post.scope.role != "guess":
            doubt = _why_unvouched(text, policy, change_author)
            if doubt:
                notes.append(f"The task in {where} needs an approval: {doubt}.")
            else:
                vouched_by = text.writers()[-1].author
        if text.passed_over:
            count = plural(text.passed_over, "item")
            notes.append(f"The scope in {where} was read without {count} that named no path.")
        return PostedTask(
            id=f"issue-{issue.number}" if issue else f"pull-{postings.number}",
            title=issue.title if issue else postings.title,
            block=post.scope.blocks[-1],
            where=where,
            vouched_by=vouched_by,
            issue=issue.number if issue else 0,
            time=post.time,
            is_on_pull=text.issue is None,
            role=post.scope.role,
            is_list=post.scope.is_list,
            changed_at=post.changed_at,
            text_id=text.id,
            ban=post.scope.ban,
        )

    choice = Choice(
        task=posted(tasks[-1]) if tasks else None,
        bans=tuple(map(posted, bans)),
        guess=posted(guesses[-1]) if guesses and not tasks else None,
        findings=tuple(_ambiguities(holders, tasks, postings)),
        since=max((max(post.time, postings.linked_at) for post in binding), default=""),
        warnings=tuple(dict.fromkeys([*warnings, *_lookalike_warnings(postings)])),
        has_block=any(not post.scope.is_list for post in counted),
        if_unjudged=tuple(dict.fromkeys(_left_out(post, postings) for post in binding)),
    )
    return choice._replace(notes=tuple(dict.fromkeys(notes)))


def _posts_that_count(postings: Postings) -> tuple[list[Post], list[Finding], list[str]]:
    """Return the posts that count, oldest first, then warnings and notes on the others."""
    counted: list[Post] = []
    warnings: list[Finding] = []
    notes: list[str] = []
    # Of two from the same second, the one further down the page is the newer.
    for post in sorted(postings.posts, key=lambda post: post.time)[::-1]:
        text, scope = post.text, post.scope
        is_mentioned = _tie(text) == Tie.MENTIONS
        if scope.role == "task" and not is_mentioned and _is_settled(counted, postings):
            continue
        if is_mentioned:
            if scope.role != "guess" and _is_worth_a_warning(text):
                warnings.append(_only_mentioned(text, post.line, postings))
        elif _is_replaced(post, counted, postings):
            continue
        elif scope.is_list and not _is_by_writers(text):
            if not _is_a_bots_comment(text):
                cause = "someone with no write permission wrote or edited the list"
                warnings.append(_unread_warning(text, post.line, cause, _POST_A_BLOCK, postings))
        elif text.is_comment and not _is_by_writers(text):
            where = _where(text, postings)
            notes.append(f"A task in {where} is ignored: its author has no write permission.")
        else:
            counted.insert(0, post)

    holders = (post.text.issue for post in counted if post.scope.role == "task")
    if any(issue and issue.tie == Tie.CLOSES for issue in holders):
        outranked = [post for post in counted if _tie(post.text) == Tie.RELATES]
        counted = [post for post in counted if post not in outranked]
        cause = "the issue that the pull request closes has a task, which outranks it"
        fix = "To enforce both, post one block that covers them on the pull request."
        for post in outranked:
            if post.scope.role != "guess":
                warnings.append(_unread_warning(post.text, post.line, cause, fix, postings))
    return counted, warnings, notes


def _is_settled(newer: list[Post], postings: Postings) -> bool:
    """Whether no older task can matter, so that its writers need not be looked up."""
    tied = [issue for issue in postings.issues if issue.tie != Tie.MENTIONS]
    has_block = any(post.scope.role == "task" and not post.scope.is_list for post in newer)
    return has_block and len(tied) <= 1


def _is_replaced(post: Post, newer: list[Post], postings: Postings) -> bool:
    """Whether a newer task leaves this post no part to play. That saves asking who wrote it."""
    if post.scope.role == "ban":
        return False
    tasks = [one for one in newer if one.scope.role == "task"]
    if not post.scope.is_list:  # it has a person's change judged, as no newer list does
        tasks = [one for one in tasks if not one.scope.is_list]
    own_issues = {issue for issue in postings.issues if issue.tie != Tie.MENTIONS}
    if post.text.issue and len(own_issues) > 1:  # it may be a rival to another issue's task
        tasks = [one for one in tasks if one.text.issue == post.text.issue]
    return bool(tasks)


def _lookalike_warnings(postings: Postings) -> Iterator[Finding]:
    """Yield a warning for each place that only looks like a scope, or is out of reach."""
    for text in postings.texts:
        if text.unread and _is_worth_a_warning(text):
            for place in text.unread:
                yield _unread_warning(text, place.line, place.cause, place.cure, postings)
    for issue in postings.elsewhere:
        yield Finding(
            "scope_unread",
            subject=issue,
            severity="warning",
            message="The scope in this issue was not read: it is in another repository.",
            advice=_POST_A_BLOCK,
        )


def _is_worth_a_warning(text: Text) -> bool:
    if text.issue and text.issue.tie == Tie.MENTIONS and not text.issue.is_open:
        return False
    return not text.is_comment or _is_by_writers(text)


def _only_mentioned(text: Text, line: int, postings: Postings) -> Finding:
    assert text.issue
    fix = f"If the change is for it, write `Closes #{text.issue.number}` in the description."
    return _unread_warning(text, line, "the pull request only mentions that issue", fix, postings)


def _left_out(post: Post, postings: Postings) -> Finding:
    cause = "a list does not make a person's change judged"
    return _unread_warning(post.text, post.line, cause, _POST_A_BLOCK, postings)


def _unread_warning(text: Text, line: int, cause: str, fix: str, postings: Postings) -> Finding:
    return Finding(
        "scope_unread",
        subject=f"issue-{text.issue.number}" if text.issue else f"pull-{postings.number}",
        severity="warning",
        message=f"The scope at line {line} of {_where(text, postings)} was not read: {cause}.",
        advice=fix,
    )


def _tie(text: Text) -> Tie:
    return text.issue.tie if text.issue else Tie.CLOSES


def _closest(issues: tuple[Issue, ...]) -> Issue | None:
    """Return the issue that the pull request is most closely tied to."""
    own = [issue for issue in issues if issue.tie != Tie.MENTIONS]
    return min(own, key=lambda issue: (issue.tie, issue.number), default=None)


def _writers(text: Text) -> tuple[Comment, ...]:
    """Return a text's author and editors. Fail if a permission could not be looked up."""
    writers = text.writers()
    if any(writer.permission is None for writer in writers):
        cause = "The permission of someone who posted a task could not be looked up."
        raise failure("github_error", cause, "Run the job again.")
    return writers


def _is_by_writers(text: Text) -> bool:
    return all(writer.permission in WRITERS for writer in _writers(text))


def _is_a_bots_comment(text: Text) -> bool:
    """Bots list files as they report on a change, and mean no scope by it."""
    return text.is_comment and text.writers()[0].by_bot


def _where(text: Text, postings: Postings) -> str:
    number = text.issue.number if text.issue else postings.number
    if text.is_comment:
        return f"a comment on #{number}"
    return f"issue #{number}"


def _why_unvouched(text: Text, policy: Contract | None, change_author: str | None) -> str | None:
    """Return why nobody vouches for this text, or None if its writers do."""
    if text.issue and not text.issue.is_open:
        return "the issue is closed"
    if _tie(text) == Tie.RELATES:
        return "the pull request refers to the issue, and does not close it"
    if not text.has_all_edits:
        return "GitHub no longer lists all of its edits; post it again, as a comment"
    for position, writer in enumerate(_writers(text)):  # the author, then the editors
        why = objection(writer, policy, change_author) or unlisted(writer, policy)
        if why and position > 0:
            return f"an edit to it does not count, as {why}"
        if why:
            return why
    return None


def _ambiguities(holders: list[Issue], tasks: list[Post], postings: Postings) -> list[Finding]:
    if len(holders) > 1:
        message = "The pull request is for more than one issue that has a task"
        advice = (
            "Have a maintainer post one block that covers them on the pull request, or close one"
            " such issue with each pull request."
        )
        details = tuple(f"issue-{issue.number}" for issue in holders)
    elif tasks and len(tasks[-1].scope.blocks) > 1:
        message = "One post holds more than one task"
        advice = "Post one block, in a new comment."
        details = (_where(tasks[-1].text, postings),)
    else:
        return []
    return [Finding("task_ambiguous", message=message, details=details, advice=advice)]
