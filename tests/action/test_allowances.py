"""`/scopegate allow`, through the action and `new --issue`."""

import math
import re

import pytest
import yaml

from tests.action.changes import line_to_paste
from tests.support.github_server import Fault

POLICY = """\
tasks_from_issues: true
approve_by_review: true
approvers: [maintainer]
allowed_paths: ["**", "!infra/"]
forbidden_paths: [billing/]
"""
SCOPE = "allowed_paths: [docs/, '!docs/api/']\nforbidden_paths: [docs/legal/]\n"
BLOCK = f"```scopegate\n{SCOPE}```\n"
ALLOW = "/scopegate allow LICENSE"
STRAY = ["path_out_of_scope:LICENSE"]
DRAFT = ".scopegate/tasks/issue-1.yml"


@pytest.fixture
def issue(repo, github):
    repo.begin(POLICY, {"docs/guide.md": "teh\n", "LICENSE": "terms\n"})
    repo.commit({"docs/guide.md": "the\n", "LICENSE": "new terms\n"})
    return github.open_issue(BLOCK, title="Fix the typo")


@pytest.fixture
def pull(github, issue):
    return github.open_pull(body="Fixes #1")


def offered(pull):
    return re.findall(
        "(?m)^/scopegate allow .*", pull.report.partition("<details><summary>First")[0]
    )


def draft(repo, github):
    env = {"GITHUB_API_URL": github.url, "GITHUB_REPOSITORY": github.repository}
    done = repo.scopegate("new", "--issue", "1", env=env | {"GH_TOKEN": github.token})
    assert done.returncode == 0, done.stderr
    return done.stdout, yaml.safe_load((repo.path / DRAFT).read_text())


@pytest.mark.parametrize("place", ["pull", "issue"])
def test_a_comment_has_the_check_run_again_and_so_does_deleting_it(github, issue, pull, place):
    thread = pull if place == "pull" else issue
    assert github.run_gate(pull).reasons == STRAY
    comment = thread.comment("maintainer", f"Fine.\r\n{ALLOW} -- ask @legal\r\n")
    assert github.run_action("issue_comment", thread.comment_event(comment)).exit_code == 0
    assert github.run_requested_rerun().exit_code == 0
    assert "`maintainer` added `LICENSE` to the task, with the reason: `ask @legal`" in pull.report

    thread.comments.remove(comment)
    github.run_action("issue_comment", thread.comment_event(comment, "deleted"))
    assert github.run_requested_rerun().reasons == STRAY


@pytest.mark.parametrize("state", ["COMMENTED", "CHANGES_REQUESTED", "APPROVED"])
def test_a_review_widens(github, pull, state):
    pull.review("maintainer", state, ALLOW)
    assert github.run_gate(pull).exit_code == 0


def test_lines_that_widen_nothing(github, issue, pull):
    github.permissions["colleague"] = "write"
    for thread in (pull, issue):
        for login in ("author", "reader", "colleague", "helper[bot]"):
            thread.comment(login, ALLOW)
        for form in ("> {}", "<!--\n{}\n-->", "```\n{}\n```", "`{}`", "Try {}", "    {}"):
            thread.comment("maintainer", form.format(ALLOW))
        thread.comment("maintainer", ALLOW, performed_via_github_app={"slug": "agent"})
        thread.edit(thread.comment("maintainer", "Thanks."), ALLOW)
    pull.review("maintainer", "DISMISSED", ALLOW)
    pull.review("maintainer", "PENDING", ALLOW)
    pull.review("maintainer", "COMMENTED", f"> {ALLOW}")
    assert github.run_gate(pull).reasons == STRAY
    for why in ("it was edited", "no write permission", "not in `approvers`", "through an app"):
        assert why in pull.report


def test_it_passes_neither_the_policy_nor_a_forbidden_path(repo, github, pull):
    names = ("infra/main.tf", "billing/pay.py", "docs/legal/terms.md", "docs/api/index.md")
    repo.commit(dict.fromkeys(names, "new\n"))
    github.run_gate(pull)
    assert offered(pull) == ["/scopegate allow LICENSE docs/api/index.md"]
    pull.comment("maintainer", "/scopegate allow **")
    assert github.run_gate(pull).reasons == [
        "path_forbidden:billing/pay.py",
        "path_forbidden:docs/legal/terms.md",
        "path_out_of_scope:infra/main.tf",
    ]
    assert offered(pull) == []


def test_the_offered_line_works_whatever_the_files_are_called(repo, github, pull):
    names = ("my notes.md", "--", "a,b", "it's", "app/[id]/(x).ts", "`x`", "@team", "{a,b}", "!x")
    repo.commit(dict.fromkeys(names, "new\n"))
    github.run_gate(pull)
    pull.comment("maintainer", *offered(pull))
    repo.commit({"other.md": "new\n"})
    assert github.run_gate(pull).reasons == ["path_out_of_scope:other.md"]


@pytest.mark.parametrize("place", ["pull", "issue"])
def test_a_committed_task_is_widened_and_keeps_its_approval(repo, github, issue, place):
    issue.rewrite("maintainer", "There is a typo.")
    repo.commit({".scopegate/tasks/T.yml": SCOPE})
    pull = github.open_pull(body="Fixes #1")
    (pull if place == "pull" else issue).comment("maintainer", ALLOW)
    assert github.run_gate(pull).reasons == ["contract_unapproved:T"]
    pull.comment("maintainer", line_to_paste(pull))
    repo.commit({"NOTICE": "new\n"})
    pull.comment("maintainer", "/scopegate allow NOTICE")
    assert github.run_gate(pull).exit_code == 0


def test_another_issues_line_does_not_widen_this_task(github, issue, pull):
    other = github.open_issue("Relicense.")
    other.comment("maintainer", ALLOW)
    pull.link(other)
    assert github.run_gate(pull).reasons == STRAY
    assert "post it on the pull request" in pull.report


def test_an_issue_that_is_only_referred_to_does_not_widen_a_committed_task(repo, github, issue):
    issue.rewrite("maintainer", "Relicense.")
    issue.comment("maintainer", ALLOW)
    repo.commit({".scopegate/tasks/T.yml": SCOPE})
    assert STRAY[0] in github.run_gate(github.open_pull(body="Refs #1")).reasons


@pytest.mark.parametrize("line", ["/scopegate alow LICENSE", "/scopegate allow ../LICENSE"])
def test_a_line_that_is_not_understood_gets_the_commands(github, pull, line):
    pull.comment("maintainer", line)
    assert github.run_gate(pull).reasons == STRAY
    assert "/scopegate allow PATH" in pull.report
    assert "/scopegate approve DIGEST" in pull.report


def test_a_draft_has_the_allowances_and_needs_no_second_approval(repo, github, issue, pull):
    issue.rewrite("reader", f"A typo.\n\n{BLOCK}")
    github.run_gate(pull)
    pull.comment("maintainer", line_to_paste(pull))
    issue.comment("maintainer", f"{ALLOW} docs/api/")
    issue.comment("reader", "/scopegate allow src/")
    assert draft(repo, github)[1]["allowed_paths"] == ["docs/", "LICENSE", "docs/api/"]
    repo.commit({"NOTICE": "new\n"})
    issue.comment("maintainer", "/scopegate allow NOTICE")
    assert github.run_gate(pull).exit_code == 0


def test_a_draft_names_an_allowance_that_its_file_cannot_express(repo, github, issue):
    issue.comment("maintainer", "/scopegate allow docs/api/index.md")
    assert "narrow `!docs/api/`" in draft(repo, github)[0]


def test_a_draft_of_suggested_files_only_warns(repo, github, issue):
    issue.rewrite("maintainer", "### Files to change\n\n- docs/guide.md\n")
    assert draft(repo, github)[1]["violation_severity"] == "warning"
    repo.commit()
    assert github.run_gate(github.open_pull(body="Fixes #1")).exit_code == 0


def test_a_draft_takes_the_lists(repo, github, issue):
    issue.rewrite("maintainer", "### Allowed paths\r\n\r\n- `docs/` for the typo\r\n")
    issue.comment("maintainer", "**Do not touch:**\n- docs/legal/\n")
    issue.comment("maintainer", ALLOW)
    keys = draft(repo, github)[1]
    assert keys["allowed_paths"] == ["docs/", "LICENSE"]
    assert "docs/legal/" in keys["forbidden_paths"]
    repo.commit()
    assert github.run_gate(github.open_pull(body="Fixes #1")).exit_code == 0


def test_someone_who_cannot_push_gets_an_unvouched_draft(repo, github, issue):
    issue.comment("maintainer", ALLOW, author_association="MEMBER")
    issue.comment("stranger", BLOCK.replace("docs/,", "src/,"), author_association="NONE")
    github.inject(Fault(403, on="/permission", times=math.inf))
    said, keys = draft(repo, github)
    assert keys["allowed_paths"] == ["docs/", "!docs/api/", "LICENSE"]
    assert "not vouched for" in said
