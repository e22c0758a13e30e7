"""Who may approve, and which comments do."""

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
    author: str
    body: str  # in its author's own words: less what is quoted, hidden or in a code block
    permission: str | None  # GitHub's word for it; None where the lookup failed
    edited: bool = False
    by_bot: bool = False
    via_app: bool = False
    roster: Roster = NO_ROSTER


class Approval(NamedTuple):
    digest: str
    by: str
    reason: str = ""
    roster: Roster = NO_ROSTER


def read_approvals(
    comments: Iterable[Comment], policy: Contract | None, change_author: str | None
) -> tuple[list[Approval], list[IgnoredApproval]]:
    """Each of these comments mentions the command."""
    approvals: list[Approval] = []
    ignored: list[IgnoredApproval] = []
    for comment in comments:
        why = objection(comment, policy, change_author)
        if not why and not re.search(f"(?m)^{COMMAND}", comment.body):
            why = "it quotes the command, or no line starts with it"
        if not why and (named := digests_in(comment)):
            approvals += named
        else:
            ignored.append(IgnoredApproval(comment.author, why or "it names no valid digest"))
    return approvals, ignored


def digests_in(comment: Comment) -> list[Approval]:
    return [
        Approval(digest, comment.author, reason.strip().lstrip(":-").strip(), comment.roster)
        for digests, reason in re.findall(_APPROVAL, comment.body)
        for digest in digests.split()
    ]


def objection(comment: Comment, policy: Contract | None, change_author: str | None) -> str | None:
    """Why these words can neither approve anything nor vouch for a task."""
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
