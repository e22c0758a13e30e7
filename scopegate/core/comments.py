"""Read `/scopegate approve` comments, and decide whose comments count."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from scopegate.core.contract import Contract
from scopegate.core.report import IgnoredApproval
from scopegate.core.roster import NO_ROSTER, Roster

COMMAND = "/scopegate approve"
CALLER = "the caller"  # stands for the approver where the caller passes a digest
STARTED = "scopegate start"  # and for the approver of a task that a person has started
WRITERS = ("admin", "maintain", "write")
# The digests, and the reason: all that follows, up to the next command.
_APPROVAL = rf"(?ms)^{COMMAND}((?:\s+[0-9a-f]{{32}}(?![0-9a-z]))+)(.*?)(?=^/scopegate\s|\Z)"


class Comment(NamedTuple):
    """A comment or a review, with what GitHub says of its author."""

    author: str
    body: str  # in its author's own words: less what is quoted, hidden or in a code block
    permission: str | None  # GitHub's word for it; None where the lookup failed
    edited: bool = False
    by_bot: bool = False
    via_app: bool = False
    roster: Roster = NO_ROSTER


class Approval(NamedTuple):
    """One digest that a person has approved."""

    digest: str
    by: str
    reason: str = ""
    roster: Roster = NO_ROSTER


def read_approvals(
    comments: Iterable[Comment], policy: Contract | None, change_author: str | None
) -> tuple[list[Approval], list[IgnoredApproval]]:
    """Return the approvals in comments that mention the command, and the failed attempts."""
    approvals: list[Approval] = []
    ignored: list[IgnoredApproval] = []
    for comment in comments:
        why = objection(comment, policy, change_author)
        if not why and not re.search(f"(?m)^{COMMAND}", comment.body):
            why = "it quotes the command, or no line starts with it"
        named = [] if why else digests_in(comment)
        if named:
            approvals += named
        else:
            ignored.append(IgnoredApproval(comment.author, why or "it names no valid digest"))
    return approvals, ignored


def digests_in(comment: Comment) -> list[Approval]:
    """Return an approval for each digest that a comment quotes, whoever wrote it."""
    approvals = []
    for digests, rest in re.findall(_APPROVAL, comment.body):
        reason = rest.strip().lstrip(":-").strip()
        for digest in digests.split():
            approvals.append(Approval(digest, comment.author, reason, comment.roster))
    return approvals


def objection(comment: Comment, policy: Contract | None, change_author: str | None) -> str | None:
    """Return why a comment can neither approve nor vouch for a task, or None if it can."""
    login = comment.author.lower()
    if comment.by_bot:
        return "it comes from a bot"
    if comment.via_app:
        return "it was posted through an app"
    if comment.edited:
        return "it was edited; post a new comment"
    if login == (change_author or "").lower() and not (policy and policy.allow_self_approval):
        return "it comes from the pull request's author, and `allow_self_approval` is off"
    if comment.permission is None:
        return "its author's permission could not be looked up; run the job again"
    if comment.permission not in WRITERS:
        return "its author has no write permission"
    return None
