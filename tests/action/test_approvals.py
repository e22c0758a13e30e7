"""A task travels with its pull request, and counts once a person has approved it."""

import math

import pytest

from tests.action.changes import TASK, TASK_PATH, UNAPPROVED, line_to_paste
from tests.support.github_server import Fault


@pytest.fixture
def approval(repo, github, pull):
    """The line that the first run asks a maintainer to paste."""
    repo.commit({TASK_PATH: TASK})
    assert github.run_gate(pull).reasons == UNAPPROVED
    return line_to_paste(pull)


def comment_then_gate(github, event):
    assert github.run_action("issue_comment", event).exit_code == 0
    return github.run_requested_rerun()


def test_blocked_approved_passed_widened_and_blocked_again(repo, github, pull, approval):
    for readable in ("Raise the checkout timeout", "src/app.py", "Revert the commit"):
        assert readable in pull.report

    comment = pull.comment("maintainer", approval)
    assert comment_then_gate(github, pull.comment_event(comment)).exit_code == 0
    assert "maintainer" in pull.report.split("First blocked report")[0]

    repo.commit({TASK_PATH: TASK.replace("[src/app.py]", "[src/]")})
    assert github.run_gate(pull).reasons == UNAPPROVED
    assert line_to_paste(pull) != approval


def test_deleting_an_approval_blocks_again(github, pull, approval):
    comment = pull.comment("maintainer", approval)
    assert comment_then_gate(github, pull.comment_event(comment)).exit_code == 0
    pull.comments.remove(comment)
    assert comment_then_gate(github, pull.comment_event(comment, "deleted")).reasons == UNAPPROVED


def test_comments_that_do_not_count_and_why(github, pull, approval):
    others = ("editor", "quoter", "app-user", "helper[bot]")
    github.permissions |= dict.fromkeys(others, "admin")
    for login in ("author", "reader", "reader", "stranger", "helper[bot]"):
        pull.comment(login, approval)
    pull.comment("app-user", approval, performed_via_github_app={"slug": "agent"})
    pull.edit(pull.comment("editor", "Looks fine."), approval)
    pull.comment("quoter", f"> {approval}\n\nIs this right?")
    github.calls.clear()

    assert github.run_gate(pull).reasons == UNAPPROVED
    shown = pull.report.split("First blocked report")[0].splitlines()
    for login, why in {
        "author": "pull request's author",
        "reader": "no write permission",
        "stranger": "no write permission",
        "helper[bot]": "a bot",
        "app-user": "through an app",
        "editor": "edited",
        "quoter": "quotes the command",
    }.items():
        assert any(login in line and why in line for line in shown), login
    assert "github-actions" not in pull.report
    lookups = [call.path for call in github.api_calls if call.path.endswith("/permission")]
    assert len(lookups) == len(set(lookups)) == 6


def test_a_failed_permission_lookup_does_not_count(github, pull, approval):
    pull.comment("maintainer", approval)
    github.inject(Fault(on="/permission", times=math.inf))
    assert github.run_gate(pull).reasons == UNAPPROVED
    assert "could not be looked up" in pull.report


def test_without_the_comments_no_approval_counts(github, pull, approval):
    pull.comment("maintainer", approval)
    github.inject(Fault(on="GET .*/comments", times=math.inf))
    run = github.run_gate(pull)
    assert (run.exit_code, run.reasons) == (1, UNAPPROVED)
    assert "no approval counts" in run.log
    assert f"a maintainer comments:\n  {approval}\n" in run.log
    assert len(pull.comments) == 2


def test_a_report_posted_with_a_maintainers_own_token_approves_nothing(repo, github, pull):
    github.token_login = "maintainer"
    repo.commit({TASK_PATH: TASK})
    assert [github.run_gate(pull).reasons for _ in range(2)] == [UNAPPROVED] * 2
    (report,) = pull.comments
    assert "Nothing to do" in github.run_action("issue_comment", pull.comment_event(report)).log


def test_the_queue_honours_the_pull_requests_approval(repo, github, pull, approval):
    pull.comment("maintainer", approval)
    assert github.run_action("merge_group", pull.queue_event("b" * 40)).exit_code == 0


def test_only_githubs_own_record_says_that_a_comment_was_edited(github, pull, approval):
    within_the_second = pull.comment("maintainer", "Looks fine.")
    pull.edit(within_the_second, approval)
    within_the_second["updated_at"] = within_the_second["created_at"]
    assert github.run_gate(pull).reasons == UNAPPROVED
    pull.comment("maintainer", approval, updated_at="2031-01-01T00:00:00Z")
    assert github.run_gate(pull).exit_code == 0


def test_the_command_counts_on_any_line_that_is_not_quoted_or_code(github, pull, approval):
    for text in (f"```\n{approval}\n```", f"`{approval}`", f"<!--\n{approval}\n-->"):
        pull.comment("maintainer", text)
    assert github.run_gate(pull).reasons == UNAPPROVED
    pull.comment("maintainer", f"> Is this right?\r\n\r\nYes.\r\n{approval}\r\nThanks.")
    assert github.run_gate(pull).exit_code == 0
