"""A shared policy and folders' policies, on a pull request."""

import base64

import pytest

from tests.action.changes import CREEP, CREEP_REASONS, line_to_paste
from tests.support.github import LoopbackGitHub
from tests.support.github_server import Fault
from tests.support.scratch import Scratch

POLICY = ".scopegate/policy.yml"
SECRET = "policy.t0ken-of_no-known-shape"
WITH_TOKEN = {"policy-token": SECRET}
ENCODED = base64.b64encode(f"x-access-token:{SECRET}".encode()).decode()


@pytest.fixture
def rules(github, tmp_path):
    shared = Scratch.create(tmp_path, name="rules")
    shared.commit({POLICY: "forbidden_paths: [billing/]", "notes.txt": "private words"})
    shared.git("tag", "v1")
    github.other_repositories["acme/rules"] = shared, SECRET
    return shared


def open_pull(repo, github, extends="acme/rules@v1", files=CREEP):
    repo.begin(f"extends: {extends}", {"billing/pay.py": ""})
    repo.commit(files)
    return github.open_pull()


def test_a_private_one_takes_its_token_which_goes_nowhere_else(repo, github, rules):
    pull = open_pull(repo, github)
    without = github.run_gate(pull)
    assert (without.exit_code, "policy-token" in without.log) == (2, True)
    run = github.run_gate(pull, WITH_TOKEN | {"report-file": "r.json"}, {"RUNNER_DEBUG": "1"})
    assert run.reasons == CREEP_REASONS
    assert rules.git("rev-parse", "HEAD") in pull.report
    carried = [
        c.path for c in github.calls if ENCODED in str(c.headers) or SECRET in str(c.headers)
    ]
    assert {path.split(".git")[0] for path in carried} == {"/acme/rules"}
    files = (path.read_text() for path in run.workspace.rglob("*") if path.is_file())
    said = "".join(
        [run.log, run.summary, str(run.outputs), *files, str([c.body for c in github.calls])]
    )
    assert SECRET not in said
    assert ENCODED not in said


def test_a_redirect_gets_no_token(repo, github, rules):
    pull = open_pull(repo, github)
    with LoopbackGitHub(rules) as elsewhere:
        moved = {"Location": f"{elsewhere.url}/acme/rules.git/info/refs?service=git-upload-pack"}
        github.inject(Fault(301, on="acme/rules", times=9, headers=moved))
        assert github.run_gate(pull, WITH_TOKEN).exit_code == 2
        assert elsewhere.calls == []


def test_a_public_one_needs_no_token_and_a_moved_ref_is_followed(repo, github, rules):
    github.other_repositories["acme/rules"] = rules, None
    pull = open_pull(repo, github)
    assert github.run_gate(pull).reasons == CREEP_REASONS
    moved = rules.commit({POLICY: "forbidden_paths: [vault/]"})
    rules.git("tag", "-f", "v1")
    assert (github.run_gate(pull).exit_code, moved in pull.report) == (0, True)


@pytest.mark.parametrize(
    ("extends", "cause"),
    [
        ("acme/gone@v1", "no such repository"),
        ("acme/rules@v9", "no ref `v9`"),
        ("acme/rules/gone.yml@v1", "no file `gone.yml`"),
    ],
)
def test_what_is_missing_is_named_and_can_be_repaired(repo, github, rules, extends, cause):
    pull = open_pull(repo, github, extends)
    run = github.run_gate(pull, WITH_TOKEN)
    assert (run.exit_code, cause in run.log, f"{POLICY}:1" in run.log) == (2, True, True)
    repo.commit({"billing/pay.py": "", POLICY: "extends: acme/rules@v1"})
    assert github.run_gate(pull, WITH_TOKEN).reasons == [f"path_protected:{POLICY}"]
    pull.comment("maintainer", line_to_paste(pull))
    assert github.run_gate(pull, WITH_TOKEN).exit_code == 0


@pytest.mark.parametrize("status", [503, 401])
def test_an_outage_or_an_expired_token_is_no_chance_to_drop_it(repo, github, rules, status):
    pull = open_pull(repo, github, files={POLICY: "goal: x"})
    github.inject(Fault(status, on="acme/rules", times=99))
    assert github.run_gate(pull, WITH_TOKEN).reasons == ["git_error"]


@pytest.mark.parametrize("text", ["goal: none", "extends: acme/rules/notes.txt@v1"])
def test_a_change_to_extends_is_judged_by_the_old_one_and_reads_nothing_new(
    repo, github, rules, text
):
    pull = open_pull(repo, github, files=CREEP | {POLICY: text})
    run = github.run_gate(pull, WITH_TOKEN)
    assert run.reasons == [*CREEP_REASONS, f"path_protected:{POLICY}"]
    assert "private words" not in run.log + pull.report


@pytest.mark.parametrize("by_review", [False, True])
def test_a_team_signs_off_for_its_own_folder(repo, github, by_review):
    own = "approvers: [dba]\napprovals_required: [{name: schema, paths: '*.sql'}]"
    root = "folder_policies: db\napprovers: [maintainer]\napprove_by_review: true"
    repo.begin(root, {f"db/{POLICY}": own})
    repo.commit({"db/1.sql": "", "other.sql": ""})
    pull, github.permissions["dba"] = github.open_pull(), "write"
    assert github.run_gate(pull).reasons == ["approval_required:schema"]
    assert "Who may approve it: `dba`" in pull.report
    for login, exit_code in (("maintainer", 1), ("dba", 0)):
        pull.review(login) if by_review else pull.comment(login, line_to_paste(pull))
        assert github.run_gate(pull).exit_code == exit_code


def test_a_team_approves_its_own_policys_edits_and_not_the_roots(repo, github):
    repo.begin("folder_policies: db\napprovers: [maintainer]", {f"db/{POLICY}": "approvers: dba"})
    repo.commit({f"db/{POLICY}": "approvers: friend", POLICY: "folder_policies: db"})
    pull = github.open_pull()
    github.permissions |= {"dba": "write", "friend": "write"}
    both = github.run_gate(pull).reasons
    for login, left in (("friend", both), ("dba", both[:1]), ("maintainer", [])):
        pull.comment(login, line_to_paste(pull))
        assert github.run_gate(pull).reasons == left


def test_a_broken_policys_approvers_still_decide_on_its_repair(repo, github):
    repo.begin("approvers: [lead]\nmax_diff_line: 4")
    repo.commit({POLICY: "max_diff_lines: 4\nallow_self_approval: true"})
    pull, github.permissions["lead"] = github.open_pull(), "write"
    github.run_gate(pull)
    for login, exit_code in (("author", 1), ("maintainer", 1), ("lead", 0)):
        pull.comment(login, line_to_paste(pull))
        assert github.run_gate(pull).exit_code == exit_code


def test_a_typo_in_the_root_does_not_shed_the_shared_approvers(repo, github, rules):
    rules.commit({POLICY: "approvers: [lead]\nallow_self_approval: false\nrequire_task: true"})
    repo.begin("extends: acme/rules@main\nallow_self_approval: true\nmax_diff_line: 4")
    repo.commit({POLICY: "max_diff_lines: 4"})
    pull, github.permissions["lead"] = github.open_pull(), "write"
    github.run_gate(pull, WITH_TOKEN)
    for login, exit_code in (("author", 1), ("maintainer", 1), ("lead", 0)):
        pull.comment(login, line_to_paste(pull))
        assert github.run_gate(pull, WITH_TOKEN).exit_code == exit_code


def test_folders_policies_take_no_more_requests(repo, github):
    own = {f"teams/{n}/{POLICY}": f"max_diff_lines: {n + 9}" for n in range(4)}
    repo.begin("folder_policies: teams/*", own)
    requests = []
    for count in (1, 4):
        repo.commit({f"teams/{n}/a": "a" for n in range(count)})
        pull = github.open_pull()
        github.calls.clear()
        assert github.run_gate(pull).exit_code == 0
        requests.append(sum("git-upload-pack" in call.path for call in github.calls))
    assert requests[0] == requests[1] > 0
