"""Which pull request comments count as approvals."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from scopegate.core.contract import Contract
from scopegate.core.report import IgnoredApproval

COMMAND = "/scopegate approve"
CALLER = "the caller"  # stands for the approver where the caller passes a digest
_APPROVAL = "(?s)" + COMMAND + r"((?:\s+[0-9a-f]{32}(?![0-9a-z]))+)(.*)"


class Comment(NamedTuple):
    author: str
    body: str
    permission: str | None  # GitHub's word for it; None where the lookup failed
    edited: bool = False
    by_bot: bool = False
    via_app: bool = False


class Approval(NamedTuple):
    digest: str
    by: str
    reason: str = ""


def read_approvals(
    comments: Iterable[Comment], policy: Contract | None, change_author: str | None
) -> tuple[list[Approval], list[IgnoredApproval]]:
    approvals: list[Approval] = []
    ignored: list[IgnoredApproval] = []
    for comment in comments:
        if COMMAND not in comment.body:
            continue
        parsed = re.match(_APPROVAL, comment.body.strip())
        why = _objection(comment, policy, change_author)
        if parsed and not why:
            reason = parsed[2].strip().lstrip(":-").strip()
            approvals += [Approval(digest, comment.author, reason) for digest in parsed[1].split()]
        else:
            ignored.append(IgnoredApproval(comment.author, why or "it names no valid digest"))
    return approvals, ignored


def _objection(comment: Comment, policy: Contract | None, change_author: str | None) -> str | None:
    login = comment.author.lower()
    if comment.by_bot:
        return "it comes from a bot"
    if comment.via_app:
        return "it was posted through an app"
    if comment.edited:
        return "it was edited; post a new comment"
    # Four spaces or a tab in front make a code block, which quotes the command.
    if not re.match(r"[\r\n]* {0,3}" + COMMAND, comment.body):
        return "it quotes the command, or does not start with it"
    if login == (change_author or "").lower() and not (policy and policy.allow_self_approval):
        return "it comes from the pull request's author, and `allow_self_approval` is off"
    if comment.permission is None:
        return "its author's permission could not be looked up; run the job again"
    if comment.permission not in ("admin", "maintain", "write"):
        return "its author has no write permission"
    if policy and policy.approvers is not None and login not in policy.approvers:
        return "its author is not in `approvers`"
    return None
