"""What an Approve review approves, as a table."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.comments import Comment
from scopegate.core.contract import AppliedContract
from scopegate.core.finding import Finding
from scopegate.core.report import ApprovalNeeded, Report
from scopegate.core.reviews import Review, Since, open_to_review, read_reviews

DIGEST, OTHER = "a" * 32, "b" * 32
POLICY = b"approve_by_review: true\napprovers: [mia, author]"
LAYERS = (
    AppliedContract(load_contract(POLICY, ".scopegate/policy.yml", "policy")),
    AppliedContract(load_contract(b"allowed_paths: [a]", "ci/T.yml", "task"), origins=("file",)),
    AppliedContract(
        load_contract(b"allowed_paths: [a]", "issue-1.yml", "task"), origins=("posted",)
    ),
)


def needing(code, subject=None, **more):
    need = ApprovalNeeded(code, DIGEST, subject if code == "contract_unapproved" else None, **more)
    return Report((Finding(code, "", subject),), applied_contracts=LAYERS, approvals_needed=(need,))


def review(author="mia", permission="write", body="", commit="head", time="5", **more):
    return Review(Comment(author, body, permission), commit, time, **more)


def read(report, one, since):
    at = {"head": report, "same": report, "other": Report()}
    approvals, ignored = read_reviews([one], report, at.get, since, "author")
    return [approval.digest for approval in approvals], " ".join(x.why for x in ignored)


TASK = needing("contract_unapproved", "T")
POSTED = needing("contract_unapproved", "issue-1")
LOSS = needing("task_missing")


@pytest.mark.parametrize(
    ("report", "one", "since", "why_not"),
    [
        (TASK, review(), Since("9", "9"), ""),
        (TASK, review(commit="same"), Since(), ""),
        (TASK, review(commit="other"), Since(), "has changed since the commit"),
        (TASK, review(commit="gone"), Since(), "cannot be checked"),
        (TASK, review(commit=None), Since(), "cannot be checked"),
        (TASK, review("author"), Since(), "the pull request's author"),
        (TASK, review("sam"), Since(), "not in `approvers`"),
        (TASK, review(permission="read"), Since(), "no write permission"),
        (TASK, review(before_retarget=True), Since(), "base branch was changed"),
        (POSTED, review(), Since("4", "9"), ""),
        (POSTED, review(), Since("5", ""), "the posted task"),
        (LOSS, review(), Since("9", "4"), ""),
        (LOSS, review(), Since("", "5"), "found to be gone"),
        (needing("path_forbidden", "a", override=True), review(), Since(), "an override"),
        (needing("approval_required", approvers=("sam",)), review(), Since(), "for this"),
        (needing("approval_required", approvers=("sam",)), review("sam"), Since(), ""),
    ],
)
def test_when_a_review_counts(report, one, since, why_not):
    digests, why = read(report, one, since)
    assert digests == ([] if why_not else [DIGEST])
    assert why_not in why


@pytest.mark.parametrize(
    ("path", "is_open"),
    [
        (".github/workflows/ci.yml", True),
        ("ci/other.yml", True),
        ("ci/T.yml", False),
        (".scopegate/approved/U.yml", False),
        ("shop/.ScopeGate/policy.yml", False),
    ],
)
def test_no_review_approves_an_edit_to_the_rules_wherever_they_lie(path, is_open):
    report = needing("path_protected", path)
    assert bool(read(report, review(), Since())[0]) == is_open
    assert bool(open_to_review(report)) == is_open


def test_a_review_that_names_digests_approves_only_those():
    assert read(TASK, review(body=f"/scopegate approve {OTHER}"), Since()) == ([OTHER], "")
