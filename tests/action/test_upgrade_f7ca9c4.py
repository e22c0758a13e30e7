"""A pull request that commit f7ca9c4 judged carries on. The fixture is what its action posted."""

import json
import re

import pytest

from scopegate.github.comments import read_record
from tests.action.changes import TASK, TASK_PATH, line_to_paste
from tests.support.github import WORKFLOW_BOT
from tests.support.scratch import PROJECT, lines

POLICY = """\
approvers: [maintainer, Dana]
allow_overrides: true
tasks_from_issues: true
folder_policies: [db]
forbidden_paths: [billing/]
max_diff_lines: 20
approvals_required:
  - file_deletion
  - {name: deploy, paths: [deploy/], approvers: [dana]}
"""
BASE = {
    "db/.scopegate/policy.yml": (
        "approvers: [dana]\napprovals_required: [{name: schema, paths: ['*.sql']}]\n"
    ),
    "old.txt": "old\n",
}
BLOCK = "```scopegate\nallowed_paths: [src/]\n```"


def _open(repo, github, files, body=""):
    github.permissions["dana"] = "write"
    repo.begin(POLICY, BASE)
    repo.commit(files)
    return github.open_pull(body=body)


def sign_offs(repo, github):
    protected = {".scopegate/policy.yml": POLICY + "max_files_changed: 9\n"}
    return _open(repo, github, {"db/1.sql": "a\n", "deploy/a": "b\n", "old.txt": None} | protected)


def overrides(repo, github):
    return _open(repo, github, {"billing/pay.py": lines(30)})


def committed_task(repo, github):
    return _open(repo, github, {TASK_PATH: TASK, "src/app.py": "x = 1\n"})


def posted_task(repo, github):
    issue = github.open_issue(BLOCK, author="reader")
    return _open(repo, github, {"src/app.py": "x = 1\n"}, f"Fixes #{issue.number}")


STORIES = [sign_offs, overrides, committed_task, posted_task]


def judged_before(story, repo, github):
    """Return the story's pull request, with what that commit left on it, and its reasons then."""
    text = (PROJECT / "tests/fixtures/posted-f7ca9c4/posted.json").read_text()
    posted = json.loads(text)[story.__name__]
    pull = story(repo, github)
    for check in posted["task_checks"]:
        github.check_runs.append(check | {"head_sha": pull.head_commit})
    pull.comment(WORKFLOW_BOT, posted["comment"])
    return pull, posted["reasons"]


@pytest.mark.parametrize("story", STORIES)
def test_the_line_in_its_comment_still_approves(repo, github, story):
    pull, _ = judged_before(story, repo, github)
    line = line_to_paste(pull)
    old_commit = re.search(r"<sub>Commit (\w+)", pull.report)[1]
    pull.comment("dana", f"{line} It is needed")
    assert github.run_gate(pull).exit_code == 0
    assert read_record(pull.report).gap == "older"
    assert line in pull.report.split(f"First blocked report: commit {old_commit}")[1]


@pytest.mark.parametrize("story", [sign_offs, committed_task, posted_task])
def test_the_same_approvals_are_asked_for(repo, github, story):
    pull, reasons = judged_before(story, repo, github)
    digests = set(line_to_paste(pull).split())
    assert sorted(github.run_gate(pull).reasons) == sorted(reasons)
    assert set(line_to_paste(pull).split()) == digests


def test_a_posted_task_that_it_saw_is_missed(repo, github):
    pull, _ = judged_before(posted_task, repo, github)
    pull.rewrite("author", "")
    assert github.run_gate(pull).reasons == ["task_missing"]
