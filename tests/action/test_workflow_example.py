"""The workflow that users paste, and the page that explains it, agree with the action."""

import yaml

from scopegate.github.comments import MARKER
from tests.support.github_runner import ACTION
from tests.support.scratch import PROJECT

TEXT = (PROJECT / "examples/workflows/scopegate.yml").read_text()
WORKFLOW = yaml.load(TEXT, yaml.BaseLoader)
GATE, COMMENT_JOB = WORKFLOW["jobs"]["scopegate"], WORKFLOW["jobs"]["scopegate-comment"]


def writable(job):
    return {scope for scope, level in job["permissions"].items() if level == "write"}


def test_it_runs_on_retargets_in_the_queue_and_on_withdrawn_approvals():
    events = WORKFLOW["on"]
    assert events.keys() == {"pull_request_target", "merge_group", "issue_comment"}
    assert "edited" in events["pull_request_target"]["types"]
    assert events["issue_comment"]["types"] == ["created", "edited", "deleted"]


def test_each_job_has_the_permissions_that_it_needs_and_no_more(github, pull):
    assert writable(GATE) == {"checks", "pull-requests"}
    assert writable(COMMENT_JOB) == {"actions"}
    github.may_write = writable(GATE)
    github.run_gate(pull)
    github.may_write = writable(COMMENT_JOB)
    github.run_action("issue_comment", pull.comment_event(pull.comment("maintainer", "/scopegate")))
    assert {call.status for call in github.calls} == {200, 201}
    assert github.workflow_runs[0]["run_attempt"] == 2


def test_scopegates_own_comment_cannot_start_the_comment_job():
    prefix = "<!-- scopegate"
    assert MARKER.startswith(prefix)
    for body in ("comment.body", "changes.body.from"):
        assert f"!startsWith(github.event.{body}, '{prefix}')" in COMMENT_JOB["if"]


def test_the_manual_shows_this_workflow_and_every_input_and_output():
    manual = (PROJECT / "docs/github.md").read_text()
    assert TEXT in manual
    names = (*ACTION["inputs"], *ACTION["outputs"])
    assert [name for name in names if f"| `{name}` |" not in manual] == []
