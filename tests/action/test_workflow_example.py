"""The workflow that users paste, and the page that explains it, agree with the action."""

import re
from functools import reduce

import pytest
import yaml

from scopegate.github.comments import MARKER
from scopegate.inputs.scope_text import _LABELS
from tests.action.changes import TASK, TASK_PATH, UNAPPROVED, line_to_paste
from tests.support.github_runner import ACTION
from tests.support.scratch import PROJECT

TEXT = (PROJECT / "examples/workflows/scopegate.yml").read_text()
REVIEW_TEXT = (PROJECT / "examples/workflows/scopegate-review.yml").read_text()
WORKFLOW = yaml.load(TEXT, yaml.BaseLoader)
GATE, RERUN_JOB = WORKFLOW["jobs"]["scopegate"], WORKFLOW["jobs"]["scopegate-rerun"]
RELEASED = PROJECT / "tests/fixtures/set-up-1.0.0"


def evaluate(expression, event_name, event):
    """As much of GitHub's expression language as the workflows use."""

    def read(path):
        context = {"event_name": event_name, "event": event}
        return reduce(lambda value, key: (value or {}).get(key), path.split("."), context)

    code = re.sub(r"github\.([\w.]+)", r"read('\1')", expression.strip("${} "))
    code = re.sub(r"(?<!<)!(?!=)", " not ", code).replace("&&", "and").replace("||", "or")
    functions = {
        "read": read,
        "format": str.format,
        "contains": lambda text, part: part in (text or "").lower(),
        "startsWith": lambda text, part: (text or "").lower().startswith(part),
    }
    return eval(f"({code})", functions)


def run_job(github, job, event_name, event):
    """With only the permissions that the job asks for."""
    assert evaluate(job["if"], event_name, event)
    github.may_read = set(job["permissions"])
    github.may_write = {scope for scope, level in job["permissions"].items() if level == "write"}
    return github.run_action(event_name, event)


def test_it_runs_on_retargets_in_the_queue_and_on_withdrawals():
    assert {name: spec and spec["types"] for name, spec in WORKFLOW["on"].items()} == {
        "pull_request_target": ["opened", "synchronize", "reopened", "edited"],
        "merge_group": "",
        "issue_comment": ["created", "edited", "deleted"],
        "issues": ["edited", "closed", "reopened"],
        "workflow_run": ["completed"],
    }


def test_reviews_arrive_through_a_workflow_that_can_do_nothing():
    review = yaml.load(REVIEW_TEXT, yaml.BaseLoader)
    assert (PROJECT / "scopegate/commands/templates/review-workflow.yml").read_text() == REVIEW_TEXT
    assert review["on"] == {"pull_request_review": {"types": ["submitted", "edited", "dismissed"]}}
    assert WORKFLOW["on"]["workflow_run"]["workflows"] == [review["name"]]
    assert (review["permissions"], list(review["jobs"])) == ({}, ["reviewed"])
    assert not review["jobs"]["reviewed"].keys() & {"name", "permissions"}


def commented(body, before=None, kind="User"):
    comment = {"body": body, "user": {"type": kind}}
    issue = {"number": 1, "body": "### Allowed paths"}
    return "issue_comment", {
        "issue": issue,
        "comment": comment,
        "changes": {"body": {"from": before}},
    }


def issue_changed(action, body="It crashes.", comments=0, **changes):
    issue = {"number": 1, "body": body, "comments": comments}
    return "issues", {"action": action, "issue": issue, "changes": changes}


def finished(event, conclusion):
    return "workflow_run", {"workflow_run": {"event": event, "conclusion": conclusion}}


@pytest.mark.parametrize(
    ("event", "gates", "reruns"),
    [
        (("pull_request_target", {"changes": {"body": {"from": "scope"}}}), True, False),
        (("merge_group", {"merge_group": {"head_sha": "a"}}), True, False),
        (issue_changed("edited", comments=3), False, False),
        (issue_changed("edited", "**Do not touch:** a/"), False, True),
        (issue_changed("edited", title={"from": "Old"}), False, True),
        (
            ("issues", issue_changed("edited")[1] | {"changes": {"body": {"from": "scope"}}}),
            False,
            True,
        ),
        (issue_changed("closed"), False, False),
        (issue_changed("closed", "### Allowed paths"), False, True),
        (issue_changed("reopened", comments=1), False, True),
        (commented("This is out of scope.", "In scope.", kind="Bot"), False, False),
        (commented("Fine.\n/scopegate approve"), False, True),
        (commented("Never mind.", before="### Scope contract"), False, True),
        (commented("Thanks."), False, False),
        (commented(MARKER, before=MARKER), False, False),
        (finished("pull_request_review", "success"), False, True),
        (finished("pull_request_review", "action_required"), False, True),
        (finished("pull_request_review", "skipped"), False, False),
        (finished("push", "success"), False, False),
    ],
)
def test_which_job_runs_and_no_skipped_job_has_the_required_name(event, gates, reruns):
    assert bool(evaluate(GATE["if"], *event)) == gates
    assert (evaluate(GATE["name"], *event) == "scopegate") == gates
    assert bool(evaluate(RERUN_JOB["if"], *event)) == reruns


@pytest.mark.parametrize("label", _LABELS)
def test_each_label_of_a_scope_starts_the_rerun_job(label):
    text = f"### {label.title()}\n- src/"
    assert evaluate(RERUN_JOB["if"], *commented(text))
    assert evaluate(RERUN_JOB["if"], *commented("Never mind.", before=text))


def test_each_job_has_the_permissions_that_it_needs_and_no_more(repo, github):
    repo.begin("tasks_from_issues: true\n")
    repo.commit({"src/app.py": "timeout = 30\n"})
    issue = github.open_issue("```scopegate\nallowed_paths: [src/]\n```")
    pull = github.open_pull(body=f"Fixes #{issue.number}")
    name = evaluate(WORKFLOW["run-name"], "pull_request_target", pull.event())
    run = github.record_workflow_run(pull, head_sha="", head_branch="main", display_title=name)
    assert run_job(github, GATE, "pull_request_target", pull.event()).exit_code == 0
    assert github.may_write == {"checks", "pull-requests"}
    assert run_job(github, RERUN_JOB, "issues", issue.event("closed")).exit_code == 0
    assert github.may_write == {"actions"}
    assert {call.status for call in github.calls} == {200, 201}
    assert run["run_attempt"] == 2


def test_the_first_releases_workflow_and_policy_still_work(repo, github):
    jobs = yaml.load((RELEASED / "workflow.yml").read_text(), yaml.BaseLoader)["jobs"]
    repo.begin((RELEASED / "policy.yml").read_text())
    repo.commit({TASK_PATH: TASK, "src/app.py": "timeout = 30\n"})
    pull = github.open_pull(body=f"Fixes #{github.open_issue().number}")
    run = github.record_workflow_run(pull)

    def gate():
        run["status"] = "completed"
        return run_job(github, jobs["scopegate"], "pull_request_target", run["payload"])

    def after(event):
        assert run_job(github, jobs["scopegate-comment"], "issue_comment", event).exit_code == 0
        assert run["status"] == "queued"
        return gate()

    assert gate().reasons == UNAPPROVED
    approval = pull.comment("maintainer", line_to_paste(pull))
    assert after(pull.comment_event(approval)).exit_code == 0
    pull.comments.remove(approval)
    assert after(pull.comment_event(approval, "deleted")).reasons == UNAPPROVED


def test_the_manual_links_this_workflow_and_shows_every_input_and_output():
    manual = (PROJECT / "docs/github.md").read_text()
    assert "(../examples/workflows/scopegate.yml)" in manual
    names = (*ACTION["inputs"], *ACTION["outputs"])
    assert [name for name in names if f"| `{name}` |" not in manual] == []
