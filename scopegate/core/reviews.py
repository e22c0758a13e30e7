"""Read Approve reviews. One approves what could be approved at the commit that was reviewed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from scopegate.core import layout
from scopegate.core.approvers import unlisted
from scopegate.core.comments import Approval, Comment, digests_in, objection
from scopegate.core.report import ApprovalNeeded, IgnoredApproval, Report


class Review(NamedTuple):
    """An Approve review, and the commit that it was given on."""

    comment: Comment
    commit: str | None
    time: str
    before_retarget: bool = False


class Since(NamedTuple):
    """The times after which a review must be given, to have seen changes that no commit shows."""

    posted: str = ""  # the posted task
    lost: str = ""  # the loss of a task


def read_reviews(
    reviews: Iterable[Review],
    report: Report,
    report_at: Callable[[str], Report | None],
    since: Since,
    change_author: str | None,
) -> tuple[list[Approval], list[IgnoredApproval]]:
    """Return the approvals that the reviews give, and those that did not count.

    `report` is the verdict on the head without the reviews. `report_at` gives the verdict on an
    earlier commit, or None if that commit is gone.
    """
    policy = report.policy
    unmet = list(report.approvals_needed)
    approvals: list[Approval] = []
    ignored: list[IgnoredApproval] = []
    for review in sorted(reviews, key=lambda review: review.time, reverse=True):
        author = review.comment.author
        why = objection(review.comment, policy, change_author)
        if why:
            ignored.append(IgnoredApproval(author, why))
            continue
        named = digests_in(review.comment)
        if named:  # it says exactly what it approves
            approvals += named
            continue
        # Who may approve one thing need not hear that another is someone else's to approve.
        own = [need for need in unmet if not unlisted(review.comment, policy, need.approvers)]
        for need in own or list(unmet):
            why = (
                unlisted(review.comment, policy, need.approvers)
                or _why_no_review_counts(need, report)
                or _why_unseen(need, review, report, since)
                or _why_outdated(need, review, report_at)
            )
            if why:
                ignored.append(IgnoredApproval(author, why))
            else:
                approvals.append(Approval(need.digest, author, roster=review.comment.roster))
                unmet.remove(need)
    if not unmet:
        return approvals, []
    return approvals, ignored


def open_to_review(report: Report) -> list[ApprovalNeeded]:
    """Return the approvals that an Approve review of this commit would give."""
    policy = report.policy
    if policy is None or not policy.approve_by_review:
        return []
    return [need for need in report.approvals_needed if not _why_no_review_counts(need, report)]


def _why_no_review_counts(need: ApprovalNeeded, report: Report) -> str | None:
    if need.override:
        return "an override takes its digest and a reason, not a review"
    rules = {applied.contract.path for applied in report.applied_contracts}
    paths = (
        finding.subject or ""
        for finding in report.findings
        if finding.code == need.code == "path_protected" and finding.approvers == need.approvers
    )
    if any(f"/{layout.HOME}" in f"/{path.lower()}/" or path in rules for path in paths):
        return "an edit to the rules takes its digest, not a review"
    return None


def _why_unseen(need: ApprovalNeeded, review: Review, report: Report, since: Since) -> str | None:
    """Return what has changed since the review while the commit stayed the same, if anything."""
    if review.before_retarget:
        return "the review is from before the base branch was changed"
    posted = {
        applied.contract.id for applied in report.applied_contracts if "posted" in applied.origins
    }
    if need.code == "task_missing" and review.time <= since.lost:
        return "the review is from before the task was found to be gone"
    if need.subject in posted and review.time <= since.posted:
        return "the posted task, or the link to it, has changed since the review"
    return None


def _why_outdated(
    need: ApprovalNeeded, review: Review, report_at: Callable[[str], Report | None]
) -> str | None:
    then = report_at(review.commit) if review.commit else None
    if then is None:
        return "the commit that was reviewed cannot be checked; review again"
    if need not in then.approvals_needed:
        return "what needs an approval has changed since the commit that was reviewed"
    return None
