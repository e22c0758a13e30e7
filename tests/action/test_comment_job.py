"""The `issue_comment` run has the gate job run again, and gives no verdict of its own."""

import math

import pytest

from tests.support.github_server import Fault

COMMAND = "/scopegate approve " + "0" * 32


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
    assert "has no run" in run.log
