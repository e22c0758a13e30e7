"""An Approve review approves what was approvable at the commit reviewed."""

import math
import re

import pytest

from tests.action.changes import POLICY, TASK, TASK_PATH, UNAPPROVED, line_to_paste
from tests.support.github_server import Fault

BY_REVIEW = f"""{POLICY}\
approve_by_review: true
allow_overrides: true
approvals_required: [{{name: schema, paths: [src/schema.sql]}}]
"""
WIDER = TASK.replace("[src/app.py]", "[src/]")


@pytest.fixture
def pull(repo, github):
    repo.begin(BY_REVIEW, {"src/app.py": "timeout = 5\n"})
    repo.commit({"src/app.py": "timeout = 30\n", TASK_PATH: TASK})
    return github.open_pull()


def test_later_commits_keep_the_tasks_approval_and_a_wider_task_loses_it(repo, github, pull):
    pull.review("maintainer")
    pull.review("maintainer", "COMMENTED")
    assert github.run_gate(pull).exit_code == 0
    assert "maintainer" in pull.report
    repo.git("commit", "-q", "--amend", "-m", "anew")
    repo.commit({"src/app.py": "timeout = 60\n"})
    assert github.run_gate(pull).exit_code == 0
    repo.commit({TASK_PATH: WIDER})
    assert github.run_gate(pull).reasons == UNAPPROVED
    assert "has changed since" in pull.report


def test_a_sign_off_holds_for_the_content_that_was_reviewed(repo, github, pull):
    repo.commit({TASK_PATH: WIDER, "src/schema.sql": "create\n"})
    pull.review("maintainer")
    repo.commit({"src/app.py": "timeout = 60\n"})
    assert github.run_gate(pull).exit_code == 0
    repo.commit({"src/schema.sql": "drop\n"})
    assert github.run_gate(pull).reasons == ["approval_required:schema"]


def test_reviews_that_count_for_nothing(repo, github, pull):
    github.page_size = 2
    logins = ("dismissed", "superseded", "commenter", "drafter", "gone", "early", "helper[bot]")
    github.permissions |= dict.fromkeys(logins, "admin")
    pull.review("early")
    pull.retarget("main")
    for login in ("author", "reader", "helper[bot]", "superseded"):
        pull.review(login)
    pull.review("dismissed").state = "DISMISSED"
    pull.review("commenter", "COMMENTED")
    pull.review("drafter", "PENDING")
    pull.review("gone").commit = "f" * 40
    pull.review("superseded", "CHANGES_REQUESTED")
    assert github.run_gate(pull).reasons == UNAPPROVED
    pull.review("superseded")
    assert github.run_gate(pull).exit_code == 0


@pytest.mark.parametrize("policy", [POLICY, f"{BY_REVIEW}approvers: [another]\n"])
def test_the_policy_says_whose_review_counts(repo, github, pull, policy):
    repo.on_main({".scopegate/policy.yml": policy})
    pull.review("maintainer")
    assert github.run_gate(pull).reasons == UNAPPROVED


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        (".scopegate/policy.yml", POLICY, "path_protected"),
        (".scopegate/approved/any.yml", "allowed_paths: ['**']\n", "path_protected"),
        ("billing/pay.py", "fee = 2\n", "path_forbidden"),
    ],
)
def test_rules_and_overrides_still_take_a_digest(repo, github, pull, path, text, reason):
    repo.commit({path: text})
    pull.review("maintainer")
    run = github.run_gate(pull)
    assert run.exit_code == 1
    assert f"{reason}:{path}" in run.reasons
    digests = " ".join(dict.fromkeys(re.findall(r"\b[0-9a-f]{32}\b", pull.report)))
    pull.comment("maintainer", f"/scopegate approve {digests} agreed with billing")
    assert github.run_gate(pull).exit_code == 0


def test_a_digest_in_a_review_approves_only_what_it_names(repo, github, pull):
    github.run_gate(pull)
    line = line_to_paste(pull)
    pull.review("maintainer", body=line)
    assert github.run_gate(pull).exit_code == 0
    repo.commit({TASK_PATH: WIDER})
    pull.review("maintainer", body=line)
    assert github.run_gate(pull).reasons == UNAPPROVED


@pytest.mark.parametrize("on", ["/graphql", "/permission"])
def test_a_review_that_cannot_be_read_approves_nothing(github, pull, on):
    pull.review("maintainer")
    github.inject(Fault(on=on, times=math.inf))
    assert github.run_gate(pull, env={"SCOPEGATE_TIMEOUT": "1"}).reasons == UNAPPROVED


@pytest.mark.parametrize("withdrawal", ["CHANGES_REQUESTED", "DISMISSED"])
def test_a_digest_outlives_a_later_approval_until_it_is_withdrawn(repo, github, pull, withdrawal):
    repo.commit({TASK_PATH: TASK.replace("[src/app.py]", "[src/, billing/]")})
    repo.commit({"billing/pay.py": "fee = 2\n"})
    github.run_gate(pull)
    digests = " ".join(dict.fromkeys(re.findall(r"\b[0-9a-f]{32}\b", pull.report)))
    pull.review("maintainer", body=f"/scopegate approve {digests} agreed with billing")
    repo.commit({"src/app.py": "timeout = 60\n"})
    pull.review("maintainer", body="LGTM")
    assert github.run_gate(pull).exit_code == 0
    assert "agreed with billing" in pull.report
    pull.review("maintainer", withdrawal)
    pull.review("maintainer", body="LGTM")
    assert github.run_gate(pull).reasons == ["path_forbidden:billing/pay.py"]


@pytest.mark.parametrize(
    ("policy", "state", "why"),
    [
        (BY_REVIEW, "COMMENTED", "a review that does not approve"),
        (BY_REVIEW, "CHANGES_REQUESTED", "a review that does not approve"),
        (POLICY, "COMMENTED", "`approve_by_review` is off"),
        (POLICY, "APPROVED", "`approve_by_review` is off"),
    ],
)
def test_a_line_in_a_review_that_cannot_approve_gets_a_note(repo, github, pull, policy, state, why):
    repo.on_main({".scopegate/policy.yml": f"{policy}# as it stands\n"})
    github.run_gate(pull)
    line = line_to_paste(pull)
    pull.review("maintainer", state, line)
    run = github.run_gate(pull)
    assert run.reasons == UNAPPROVED
    assert f"{why}; post it as a comment" in run.summary
    pull.comment("maintainer", line)
    run = github.run_gate(pull)
    assert (run.exit_code, why in run.summary) == (0, False)


def test_a_digest_in_an_edited_review_gets_a_note(repo, github, pull):
    repo.commit({"billing/pay.py": "fee = 2\n"})
    github.run_gate(pull)
    digests = " ".join(dict.fromkeys(re.findall(r"\b[0-9a-f]{32}\b", pull.report)))
    review = pull.review("maintainer", body=f"/scopegate approve {digests} agreed with billing")
    review.edited_at = github.tick()
    pull.review("maintainer", body="LGTM")
    assert "path_forbidden:billing/pay.py" in github.run_gate(pull).reasons
    assert "a review that was edited" in pull.report
