"""An Approve review approves what was approvable at the commit reviewed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from scopegate.core import layout
from scopegate.core.approvers import unlisted
from scopegate.core.comments import Approval, Comment, digests_in, objection
from scopegate.core.contract import Contract
from scopegate.core.report import ApprovalNeeded, IgnoredApproval, Report


class Review(NamedTuple):
    comment: Comment
    commit: str | None
    time: str
    before_retarget: bool = False


class Since(NamedTuple):
    """A review must be later than these times to have seen what no commit shows."""

    posted: str = ""  # the posted task
    lost: str = ""  # the loss of a task


def read_reviews(
    reviews: Iterable[Review],
    report: Report,
    report_at: Callable[[str], Report | None],
    since: Since,
    change_author: str | None,
) -> tuple[list[Approval], list[IgnoredApproval]]:
    """`report` is the head's, without them. `report_at` gives None for a commit that is gone."""
    policy = _policy(report)
    unmet = list(report.approvals_needed)
    approvals: list[Approval] = []
    ignored: list[IgnoredApproval] = []
    for review in sorted(reviews, key=lambda review: review.time, reverse=True):
        author = review.comment.author
        if why := objection(review.comment, policy, change_author):
            ignored.append(IgnoredApproval(author, why))
        elif named := digests_in(review.comment):  # it says exactly what it approves
            approvals += named
        else:
            for need in list(unmet):
                why = (
                    unlisted(review.comment, policy, need.approvers)
                    or _beyond_any_review(need, report)
                    or _unseen(need, review, report, since)
                )
                if why or (why := _changed_since(need, review, report_at)):
                    ignored.append(IgnoredApproval(author, why))
                else:
                    approvals.append(Approval(need.digest, author, roster=review.comment.roster))
                    unmet.remove(need)
    return approvals, ignored if unmet else []


def open_to_review(report: Report) -> list[ApprovalNeeded]:
    """What an Approve review of this commit would approve."""
    policy = _policy(report)
    needs = report.approvals_needed if policy and policy.approve_by_review else ()
    return [need for need in needs if not _beyond_any_review(need, report)]


def _policy(report: Report) -> Contract | None:
    return next((x.contract for x in report.layers if x.contract.kind == "policy"), None)


def _beyond_any_review(need: ApprovalNeeded, report: Report) -> str | None:
    if need.override:
        return "an override takes its digest and a reason, not a review"
    rules = {layer.contract.path for layer in report.layers}
    paths = (
        finding.subject or ""
        for finding in report.findings
        if finding.code == need.code == "path_protected" and finding.approvers == need.approvers
    )
    if any(f"/{layout.HOME}" in f"/{path.lower()}/" or path in rules for path in paths):
        return "an edit to the rules takes its digest, not a review"
    return None


def _unseen(need: ApprovalNeeded, review: Review, report: Report, since: Since) -> str | None:
    """What can change while the commit stays the same."""
    if review.before_retarget:
        return "the review is from before the base branch was changed"
    posted = {layer.contract.id for layer in report.layers if "posted" in layer.origins}
    if need.code == "task_missing" and review.time <= since.lost:
        return "the review is from before the task was found to be gone"
    if need.subject in posted and review.time <= since.posted:
        return "the posted task, or the link to it, has changed since the review"
    return None


def _changed_since(
    need: ApprovalNeeded, review: Review, report_at: Callable[[str], Report | None]
) -> str | None:
    then = report_at(review.commit) if review.commit else None
    if then is None:
        return "the commit that was reviewed cannot be checked; review again"
    if need not in then.approvals_needed:
        return "what needs an approval has changed since the commit that was reviewed"
    return None
