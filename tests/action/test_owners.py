"""Teams and code owners approve, through the action."""

import json
import math

import pytest

from tests.action.changes import line_to_paste
from tests.support.github_server import Fault
from tests.support.scratch import Scratch

POLICY = ".scopegate/policy.yml"
OWNERS = ".github/CODEOWNERS"
SIGN_OFF = "approve_by_review: true\napprovals_required: [{name: schema, paths: ['*.sql']}]\n"
WAITING = ["approval_required:schema"]


@pytest.fixture
def gate(github):
    """Run the gate with the token, and hold the token to the teams' own paths."""
    people = ("ann", "invited", "nested", "web")
    github.permissions |= dict.fromkeys(people, "write") | {"boss": "admin"}
    crowd = {f"member{number}": "active" for number in range(250)}
    github.teams = {
        "acme/db": crowd | {"ann": "active", "invited": "pending", "acme/db-eu": "child"},
        "acme/db-eu": {"nested": "active", "reader": "active", "author": "active"},
    }

    def run(pull, token=github.members_token):
        github.calls.clear()
        inputs = {"members-token": token, "report-file": "report.json"}
        done = github.run_gate(pull, inputs, {"RUNNER_DEBUG": "1"})
        if token:
            assert token not in done.log + done.summary + pull.report
            for call in github.calls:
                assert (token in str(call.headers)) == call.path.startswith("/orgs/")
        return done

    return run


def open_pull(repo, github, approvers, base=None, more=""):
    repo.begin(f"{SIGN_OFF}approvers: {approvers}\n{more}", base or {"a.txt": "a\n"})
    repo.commit({"db/a.sql": "create\n"})
    return github.open_pull()


def needs(run):
    report = json.loads((run.workspace / "report.json").read_text())
    return {tuple(need["approvers"]): need["digest"] for need in report["approvals_needed"]}


def test_a_team_approves_by_comment(repo, github, gate):
    github.page_size = 2
    pull = open_pull(repo, github, "['@acme/db']")
    assert gate(pull).reasons == WAITING
    assert "@acme/db" in pull.report
    assert not [call for call in github.calls if call.path.startswith("/orgs/")]
    line = line_to_paste(pull)
    for login in ("maintainer", "invited", "reader", "author", "boss"):
        pull.comment(login, line)
    assert gate(pull).reasons == WAITING
    pull.comment("nested", line)
    assert gate(pull).exit_code == 0


def test_a_review_counts_only_while_the_team_can_be_read(repo, github, gate):
    pull = open_pull(repo, github, "['@acme/db']")
    pull.review("ann")
    assert gate(pull).exit_code == 0
    assert len(github.api_calls) <= 10
    for token in ("", github.token + "-expired"):
        assert gate(pull, token).reasons == WAITING
        assert "could not be read" in pull.report
        assert "`members-token`" in pull.report
    github.inject(Fault(500, on="/memberships/", times=math.inf))
    assert gate(pull).reasons == WAITING
    assert "could not be read; run the job again" in pull.report


def test_a_team_that_the_token_cannot_see_lets_nobody_through(repo, github, gate):
    pull = open_pull(repo, github, "['@acme/secret', web]")
    gate(pull, "")
    assert "Nobody can approve for a team yet" in pull.report
    pull.review("ann")
    assert gate(pull).reasons == WAITING
    assert "the team `@acme/secret` could not be read; check" in pull.report
    pull.review("web")
    assert gate(pull).exit_code == 0


def test_each_owner_approves_their_own_files(repo, github, gate):
    base = {OWNERS: "/db/ @acme/DB\n/web/ @Web\n", "CODEOWNERS": "* @maintainer\n"}
    pull = open_pull(repo, github, "[CODEOWNERS]", base)
    repo.commit({"web/b.sql": "create\n", "c.sql": "create\n"})
    digests = needs(gate(pull))
    assert digests.keys() == {("@acme/db",), ("web",), ("an admin",)}
    for login in ("maintainer", "web"):
        pull.comment(login, f"/scopegate approve {' '.join(digests.values())}")
    pull.review("ann")
    assert needs(gate(pull)).keys() == {("an admin",)}
    pull.review("boss")
    assert gate(pull).exit_code == 0
    repo.commit({"web/b.sql": "drop\n"})
    assert needs(gate(pull)).keys() == {("web",)}


@pytest.mark.parametrize("more", ["", "applies_to: {authors: [an-agent]}\n"])
def test_a_change_cannot_name_its_own_owner(repo, github, gate, more):
    pull = open_pull(repo, github, "[CODEOWNERS]", {"docs/CODEOWNERS": "* @ann\n"}, more)
    files = (OWNERS, "CODEOWNERS", "docs/CODEOWNERS")
    repo.commit(dict.fromkeys(files, "* @web\n"))
    pull.review("web")
    run = gate(pull)
    assert {f"path_protected:{path}" for path in files} <= set(run.reasons)
    assert needs(run).keys() == {("ann",)}


@pytest.mark.parametrize(
    ("approvers", "login"), [("['@acme/db']", "ann"), ("[CODEOWNERS]", "boss")]
)
def test_posted_tasks_and_allow_lines_take_the_same_approvers(repo, github, gate, approvers, login):
    repo.begin(f"tasks_from_issues: true\napprovers: {approvers}\n", {OWNERS: "* @web\n"})
    repo.commit({"docs/a.md": "a\n", "LICENSE": "terms\n"})
    block = "```scopegate\nallowed_paths: [docs/]\n```\n"
    issue = github.open_issue(block, author="web")
    pull = github.open_pull(body="Fixes #1")
    pull.comment("web", "/scopegate allow LICENSE")
    assert set(gate(pull).reasons) == {"contract_unapproved:issue-1", "path_out_of_scope:LICENSE"}
    issue.comment(login, block)
    pull.comment(login, "/scopegate allow LICENSE")
    assert gate(pull).exit_code == 0


def test_one_person_must_satisfy_the_root_and_the_shared_list(repo, github, gate, tmp_path):
    shared = Scratch.create(tmp_path, name="rules")
    shared.commit({POLICY: "approvers: ['@acme/db']"})
    shared.git("tag", "v1")
    github.other_repositories["acme/rules"] = shared, None
    base = {OWNERS: "* @web @ann\n"}
    pull = open_pull(repo, github, "[CODEOWNERS]", base, "extends: acme/rules@v1\n")
    pull.review("web")
    pull.review("nested")
    assert needs(gate(pull)).keys() == {("ann & @acme/db", "web & @acme/db")}
    pull.review("ann")
    assert gate(pull).exit_code == 0


def test_a_folders_code_owners_override_its_rule(repo, github, gate):
    rules = "forbidden_paths: [a.sql]\nallow_overrides: true\napprovers: [CODEOWNERS]\n"
    repo.begin("folder_policies: [db]\n", {f"db/{POLICY}": rules, OWNERS: "/db/ @acme/db\n"})
    repo.commit({"db/a.sql": "create\n"})
    pull = github.open_pull()
    line = f"/scopegate approve {needs(gate(pull))['@acme/db',]} agreed"
    pull.comment("boss", line)
    assert gate(pull).reasons == ["path_forbidden:db/a.sql"]
    pull.comment("ann", line)
    assert gate(pull).exit_code == 0


def test_an_owner_is_not_told_that_another_owners_files_did_not_count(repo, github, gate):
    repo.begin(f"{SIGN_OFF}approvers: [CODEOWNERS]\n", {OWNERS: "/db/ @ann\n/web/ @web\n"})
    repo.commit({"db/a.sql": "create\n", "web/b.sql": "select\n"})
    by_review, by_comment = github.open_pull(), github.open_pull()
    by_review.review("ann")
    gate(by_comment)
    by_comment.comment("ann", line_to_paste(by_comment))
    for pull in (by_review, by_comment):
        assert list(needs(gate(pull))) == [("web",)]
        assert "did not count" not in pull.report


def test_an_admin_decides_where_the_only_owner_is_the_author(repo, github, gate):
    pull = open_pull(repo, github, "[CODEOWNERS]", {OWNERS: "/db/ @Author\n"})
    assert list(needs(gate(pull))) == [("an admin",)]
    pull.review("boss")
    assert gate(pull).exit_code == 0
