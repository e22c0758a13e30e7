"""Comments, issues and reviews have the gate job run again, and give no verdict of their own."""

import math

import pytest

from tests.action.changes import TASK, TASK_PATH, UNAPPROVED
from tests.support.github import account
from tests.support.github_server import Fault

COMMAND = "/scopegate approve " + "0" * 32
BLOCK = "```scopegate\nallowed_paths: [src/]\n```"
FORM = "### Scope contract\n\n```yaml\nallowed_paths: [src/]\n```"
HELD = {"conclusion": "action_required", "job_name": None}


@pytest.fixture
def gate_run(github, pull):
    return github.record_workflow_run(pull)


def comment(github, pull, login="maintainer", body=COMMAND, env=None, **change):
    event = pull.comment_event(pull.comment(login, body), **change)
    run = github.run_action("issue_comment", event, env=env)
    assert github.check_runs == []
    return run


def writes(github):
    return [call.path.split("/actions/")[-1] for call in github.calls if call.method != "GET"]


def test_only_the_newest_gate_job_of_this_pull_request_runs_again(github, pull, gate_run):
    newest = github.record_workflow_run(pull)
    github.record_workflow_run(pull, "push")
    github.record_workflow_run(pull, head_branch="same-commit-elsewhere")
    run = comment(github, pull)
    assert (run.exit_code, run.outputs) == (0, {})
    assert writes(github) == [f"jobs/{newest['id']}0/rerun"]
    assert not any(call.is_git for call in github.calls)


def test_a_renamed_gate_job_runs_again_with_its_workflow(github, pull, gate_run):
    gate_run["job_name"] = "scope"
    assert comment(github, pull).exit_code == 0
    assert writes(github) == [f"runs/{gate_run['id']}/rerun"]


def test_an_approval_edited_into_something_else(github, pull, gate_run):
    comment(github, pull, body="Never mind.", action="edited", before=f"\n {COMMAND}")
    assert gate_run["run_attempt"] == 2


@pytest.mark.parametrize(
    ("login", "body"),
    [
        ("reader", COMMAND),
        ("stranger", COMMAND),
        ("helper[bot]", COMMAND),
        ("maintainer", f"Should I post {COMMAND}?"),
        ("maintainer", f"> {COMMAND}"),
        ("maintainer", f"```\n{COMMAND}\n```"),
        ("maintainer", f"<!--\n{BLOCK}\n-->"),
        ("maintainer", f"<!-- scopegate report -->\n\n{COMMAND}"),
        ("reader", BLOCK),
    ],
)
def test_other_comments_start_nothing(github, pull, gate_run, login, body):
    run = comment(github, pull, login, body)
    assert (run.exit_code, writes(github)) == (0, [])
    assert "Nothing to do" in run.log


def test_a_closed_pull_request(github, pull, gate_run):
    pull.state = "closed"
    assert (comment(github, pull).exit_code, writes(github)) == (0, [])


def test_a_failed_permission_lookup_leaves_the_decision_to_the_gate(github, pull, gate_run):
    github.inject(Fault(on="/permission", times=math.inf))
    comment(github, pull, action="deleted")
    assert gate_run["run_attempt"] == 2


def test_a_run_in_progress_is_waited_for(github, pull, gate_run):
    gate_run["status"] = "in_progress"
    finish = lambda: gate_run.update(status="completed")  # noqa: E731
    github.inject(Fault(None, on=r"GET .*/runs/\d+$", nth=2, meanwhile=finish))
    assert comment(github, pull).exit_code == 0
    assert (gate_run["run_attempt"], len(writes(github))) == (2, 1)


def test_the_wait_is_bounded(github, pull, gate_run):
    gate_run["status"] = "in_progress"
    run = comment(github, pull, env={"SCOPEGATE_TIMEOUT": "0.2"})
    assert (run.exit_code, writes(github)) == (2, [])
    assert "has not finished" in run.log


def test_a_run_that_has_not_started_will_see_the_comment(github, pull, gate_run):
    gate_run["status"] = "queued"
    assert (comment(github, pull).exit_code, writes(github)) == (0, [])


@pytest.mark.parametrize(
    "fault", [Fault(502), Fault("drop", takes_effect=True), Fault(403, takes_effect=True)]
)
def test_a_lost_request_a_lost_answer_or_a_rival_job_gives_one_rerun(github, pull, gate_run, fault):
    fault.on = "POST"
    github.inject(fault)
    assert (comment(github, pull).exit_code, gate_run["run_attempt"]) == (0, 2)


def test_a_missing_permission_is_named(github, pull, gate_run):
    github.may_write.remove("actions")
    run = comment(github, pull)
    assert run.exit_code == 2
    assert "actions: write" in run.log


def test_no_run_to_repeat(github, pull):
    run = comment(github, pull)
    assert run.exit_code == 2
    for words in ("has no run", "GITHUB_TOKEN", "edit the pull request's description"):
        assert words in run.log


def test_a_run_past_githubs_limits_names_the_cure(github, pull, gate_run):
    github.inject(Fault(403, on="POST", times=math.inf))
    run = comment(github, pull)
    assert run.exit_code == 2
    assert "edit the pull request's description" in run.log
    assert "30 days or 50 re-runs" in run.log


@pytest.mark.parametrize("held", [HELD, HELD | {"conclusion": "cancelled"}])
def test_a_hold_is_never_released(github, pull, held):
    github.record_workflow_run(pull, **held)
    run = comment(github, pull)
    assert (run.exit_code, writes(github)) == (0, [])
    assert "a writer must approve" in run.log

    released = github.record_workflow_run(pull)
    github.record_workflow_run(pull, **held)
    run = comment(github, pull)
    assert (run.exit_code, writes(github)) == (0, [f"jobs/{released['id']}0/rerun"])
    assert "is held" in run.log
    assert "will run again" not in run.log


@pytest.mark.parametrize("newest", [{"conclusion": "success"}, {"status": "queued"}])
def test_every_failed_run_of_the_head_runs_again(github, pull, newest):
    endings = ("failure", "success", "cancelled")
    older = [github.record_workflow_run(pull, conclusion=ending) for ending in endings]
    older.append(github.record_workflow_run(pull, **HELD))
    last = github.record_workflow_run(pull, **newest)
    run = comment(github, pull)
    assert (run.exit_code, last["status"]) == (0, "queued")
    assert [one["run_attempt"] for one in older] == [2, 1, 2, 1]
    assert "is held" not in run.log


@pytest.mark.parametrize("branch", ["work", "main"])
@pytest.mark.parametrize("has_run_name", [True, False])
def test_a_run_attached_to_the_base_commit_is_found(github, pull, branch, has_run_name):
    def record(title, branch):
        return github.record_workflow_run(
            pull, head_sha=github.tip("main"), head_branch=branch, display_title=title
        )

    name = f"Pull request {pull.number} at {pull.head_commit}"
    wanted = record(name if has_run_name else pull.title, branch)
    record(f"Pull request {pull.number} at {'0' * 40}", branch)
    record(f"Pull request 99 at {pull.head_commit}", branch)
    record("Another change", "main")
    record(pull.title, "another-branch")
    assert comment(github, pull).exit_code == 0
    assert writes(github) == [f"jobs/{wanted['id']}0/rerun"]


@pytest.mark.parametrize("body", [f"Looks right.\r\n{COMMAND}", BLOCK, FORM])
def test_a_command_on_any_line_or_a_task(github, pull, gate_run, body):
    comment(github, pull, body=body)
    assert gate_run["run_attempt"] == 2


@pytest.fixture
def issue(github, pull):
    issue = github.open_issue(author="reader")
    pull.link(issue)
    return issue


@pytest.mark.parametrize(
    ("login", "action", "body", "before", "attempts"),
    [
        ("maintainer", "created", BLOCK, None, 2),
        ("maintainer", "edited", "Never mind.", BLOCK, 2),
        ("maintainer", "deleted", FORM, None, 2),
        ("maintainer", "created", COMMAND, None, 1),
        ("reader", "created", BLOCK, None, 1),
    ],
)
def test_a_comment_on_the_issue(github, issue, gate_run, login, action, body, before, attempts):
    event = issue.comment_event(issue.comment(login, body), action, before)
    assert github.run_action("issue_comment", event).exit_code == 0
    assert gate_run["run_attempt"] == attempts


@pytest.mark.parametrize(
    ("action", "body", "before", "remark", "attempts"),
    [
        ("edited", BLOCK, None, "", 2),
        ("edited", None, BLOCK, "", 2),
        ("edited", f"Typo.\n{BLOCK}", BLOCK, "", 2),
        ("edited", "No task.", "None.", BLOCK, 1),
        ("closed", BLOCK, None, "", 2),
        ("reopened", None, None, BLOCK, 2),
        ("closed", "No task.", None, "Done.", 1),
    ],
)
def test_a_change_to_the_issue_by_anyone(
    github, issue, gate_run, action, body, before, remark, attempts
):
    issue.body = body
    issue.comment("maintainer", remark)
    event = issue.event(action, before) | {"sender": account("helper[bot]")}
    assert github.run_action("issues", event).exit_code == 0
    assert gate_run["run_attempt"] == attempts


def test_a_new_title_is_a_new_goal(github, issue, gate_run):
    github.run_action("issues", issue.event() | {"changes": {"title": {"from": "Old"}}})
    assert gate_run["run_attempt"] == 2


def test_each_open_pull_request_of_the_issue_runs_though_one_cannot(repo, github, pull, issue):
    issue.body, github.page_size = BLOCK, 1
    runs = []
    for branch, body, state in (
        ("linked", f"Fixes #{issue.number}", "open"),
        (f"claude/issue-{issue.number}-0900", "", "open"),
        (f"claude/issue-{issue.number}0-0900", "", "open"),
        ("given-up", f"Fixes #{issue.number}", "closed"),
    ):
        repo.git("branch", branch)
        other = github.open_pull(branch, body=body)
        other.state = state
        runs.append(github.record_workflow_run(other))
    run = github.run_action("issues", issue.event())
    assert [one["run_attempt"] for one in runs] == [2, 2, 1, 1]
    assert run.exit_code == 2
    assert f"Pull request {pull.number}: scopegate.yml has no run" in run.log


def test_unreadable_links_fail_the_job(github, issue, gate_run):
    issue.body = BLOCK
    github.failing_fields.add("Issue.closedByPullRequestsReferences")
    assert github.run_action("issues", issue.event()).exit_code == 2


def review_finished(github, pull, login="maintainer", **fields):
    """As for a fork, the run names no pull request."""
    run = {"head_sha": pull.head_commit, "head_branch": pull.head, "pull_requests": []}
    event = {"workflow_run": run | {"actor": account(login)} | fields}
    assert github.run_action("workflow_run", event).exit_code == 0


@pytest.mark.parametrize(
    ("login", "fields", "attempts"),
    [
        ("maintainer", {"head_branch": None}, 2),
        ("maintainer", {"head_sha": "0" * 40}, 2),
        ("maintainer", {"head_sha": "0" * 40, "head_branch": "elsewhere"}, 1),
        ("dismisser[bot]", {}, 2),
        ("reader", {}, 1),
    ],
)
def test_whose_review_and_of_what(github, pull, gate_run, login, fields, attempts):
    review_finished(github, pull, login, **fields)
    assert gate_run["run_attempt"] == attempts


def test_with_inits_set_up_a_review_clears_the_gate_and_a_dismissal_blocks(repo, github):
    assert repo.scopegate("init").returncode == 0
    repo.begin((repo.path / ".scopegate/policy.yml").read_text())
    repo.commit({TASK_PATH: TASK, "src/app.py": "timeout = 30\n"})
    pull = github.open_pull()
    assert github.run_gate(pull).reasons == UNAPPROVED
    review = pull.review("maintainer")
    review_finished(github, pull)
    assert github.run_requested_rerun().exit_code == 0
    review.state = "DISMISSED"
    review_finished(github, pull)
    assert github.run_requested_rerun().reasons == UNAPPROVED
