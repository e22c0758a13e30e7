"""The action against what GitHub publishes, so that the loopback server is not the only judge."""

import json
from pathlib import Path

import graphql
import pytest

from scopegate.github.comments import ListedComment
from scopegate.github.pulls import Pull
from tests.action import test_stats
from tests.action.changes import CREEP, CREEP_REASONS, POLICY
from tests.action.tools import example_payloads, octokit_file, run_tool
from tests.support.github import WORKFLOW_BOT
from tests.support.github_schema import EXCERPT, PUBLISHED, excerpt_of, published_schema
from tests.support.scratch import PROJECT

pytestmark = pytest.mark.tools

ACTIONS = ["action.yml", "native/action.yml"]
WORKFLOWS = [*PROJECT.glob(".github/workflows/*.yml"), *PROJECT.glob("examples/workflows/*.yml")]


def make_every_kind_of_call(repo, github, pull):
    repo.commit({f"stray/{number}": "" for number in range(60)})
    github.run_gate(pull)
    pull.comment(WORKFLOW_BOT, pull.report)
    approval = pull.comment("maintainer", "/scopegate approve " + "0" * 32)
    repo.commit(CREEP)
    github.run_gate(pull, {"mode": "observe"})
    for job_name in ("scopegate", "renamed"):
        github.workflow_runs[-1].update(status="completed", job_name=job_name)
        github.run_action("issue_comment", pull.comment_event(approval))
    repo.git("branch", "upper")
    github.run_gate(github.open_pull("upper", "work"))


def post_a_task_on_many_pages(repo, github):
    repo.on_main({".scopegate/policy.yml": "tasks_from_issues: true\napprove_by_review: true\n"})
    block = "```scopegate\nallowed_paths: [src/]\n```"
    issue = github.open_issue(block, "reader", number=7)
    issue.rewrite("reader", f"Please.\n\n{block}")
    repo.git("branch", "claude/issue-7-1")
    pull = github.open_pull("claude/issue-7-1", body="Fixes #7")
    pull.link(github.open_issue())
    pull.link(issue)
    for login in ("reader", "maintainer"):
        issue.comment(login, "Thanks.")
        pull.comment(login, "Thanks.")
        pull.review(login)
    github.page_size = 1
    github.run_gate(pull)
    github.page_size = 100


def test_every_query_fits_the_whole_graphql_schema(repo, github, pull):
    schema = published_schema(octokit_file(PUBLISHED))
    assert EXCERPT.read_text() == excerpt_of(schema)
    make_every_kind_of_call(repo, github, pull)
    post_a_task_on_many_pages(repo, github)
    github.page_size = 1
    assert test_stats.figures(github)["pulls"]
    queries = {call.json["query"] for call in github.api_calls if call.path == "/graphql"}
    assert len(queries) >= 8
    assert graphql.validate(schema, graphql.parse("{ viewer { nickname } }"))
    assert [e for query in queries for e in graphql.validate(schema, graphql.parse(query))] == []


def test_every_request_fits_the_openapi_description(repo, github, pull):
    make_every_kind_of_call(repo, github, pull)
    post_a_task_on_many_pages(repo, github)
    requests = [
        {"method": call.method, "path": call.path, "query": call.query, "body": call.json}
        for call in github.api_calls
        if call.path != "/graphql"
    ]
    assert {request["method"] for request in requests} == {"GET", "POST", "PATCH", "DELETE"}
    assert sum(request["path"].endswith("/rerun") for request in requests) == 2
    # One bad request shows that the validator can fail.
    bad = json.loads(json.dumps(next(r for r in requests if r["path"].endswith("/check-runs"))))
    bad["body"]["output"]["annotations"] *= 2
    done = run_tool(
        "python/bin/python",
        Path(__file__).with_name("validate_requests.py"),
        octokit_file("openapi/generated/api.github.com.deref.json"),
        stdin=json.dumps([bad, *requests]),
    )
    assert done.returncode == 0, done.stderr
    of_the_bad, *faults = json.loads(done.stdout)
    assert of_the_bad
    assert [(r["path"], found) for r, found in zip(requests, faults, strict=True) if found] == []


def test_githubs_example_answers_are_understood():
    description = json.loads(octokit_file("openapi/generated/api.github.com.json").read_text())
    examples = description["components"]["examples"]
    pull = Pull.parse(examples["pull-request"]["value"])
    assert (pull.number, pull.base_branch, pull.default_branch) == (1347, "master", "master")
    assert Pull.parse(examples["pull-request-simple-items"]["value"][0]) == pull
    comment = ListedComment.parse(examples["issue-comment-items"]["value"][0])
    assert (comment.body, comment.via_app) == ("Me too", False)


def test_real_pull_request_payloads(repo, github):
    repo.begin(POLICY)
    head = repo.commit(CREEP)
    repo.git("branch", "master", "main")
    payloads = example_payloads("pull_request")
    assert len(payloads) > 20
    for payload in payloads:
        github.repository = payload["repository"]["full_name"]
        github.open_pull(base="master", number=payload["number"])
        payload["pull_request"]["head"]["sha"] = head  # the example's own commit is not here
        assert github.run_action("pull_request", payload).reasons == CREEP_REASONS


def test_real_merge_group_payloads(github, blocked_pull):
    github.open_pull(number=104)
    payloads = example_payloads("merge_group")
    for payload in payloads:
        assert github.run_action("merge_group", payload).reasons == CREEP_REASONS
    commits = [check["head_sha"] for check in github.check_runs]
    assert commits == [payload["merge_group"]["head_sha"] for payload in payloads] != []


def test_real_comment_payloads(github, pull):
    payloads = example_payloads("issue_comment")
    assert {payload["action"] for payload in payloads} == {"created", "edited", "deleted"}
    for payload in payloads:
        assert "Nothing to do" in github.run_action("issue_comment", payload).log
        # The examples are all on plain issues.
        payload["issue"] |= {"number": pull.number, "pull_request": {"url": ""}}
        payload["comment"]["body"] = "/scopegate approve"
        github.permissions[payload["comment"]["user"]["login"]] = "admin"
        gate_run = github.record_workflow_run(pull)
        assert github.run_action("issue_comment", payload).exit_code == 0
        assert gate_run["run_attempt"] == 2


@pytest.mark.parametrize("event_name", ["issues", "workflow_run"])
def test_real_payloads_that_concern_no_pull_request(github, pull, event_name):
    payloads = example_payloads(event_name)
    payloads = [one for one in payloads if one["action"] in ("edited", "reopened", "completed")]
    assert payloads
    for payload in payloads:
        if "issue" in payload:
            payload["issue"]["number"] = github.open_issue().number
        assert "Nothing to do" in github.run_action(event_name, payload).log


def test_actionlint():
    done = run_tool("conda/bin/actionlint", *WORKFLOWS)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("schema", "files"), [("github-actions", ACTIONS), ("github-workflows", WORKFLOWS)]
)
def test_metadata_schemas(schema, files):
    done = run_tool("python/bin/check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)
    assert done.returncode == 0, done.stdout + done.stderr
