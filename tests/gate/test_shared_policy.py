"""`extends`, from a clone: the fetch, the copy that is kept, and the switches."""

import asyncio
import os
import shutil
import sys
import time

import pytest
from mcp import Client, StdioServerParameters

from scopegate.contract.load import load_contract
from scopegate.core.errors import CheckError
from scopegate.core.switches import with_switches_of
from scopegate.git.remote_file import fetch_file, sibling_url
from scopegate.git.repository import Repository
from tests.support.agent import Agent
from tests.support.scratch import BIN, Scratch

POLICY = ".scopegate/policy.yml"
BLOCKED = ["path_forbidden:billing/pay.py"]


@pytest.fixture
def rules(repo, tmp_path):
    (tmp_path / "acme").mkdir()
    shared = Scratch.create(tmp_path / "acme", name="rules.git")
    shared.commit({POLICY: "max_diff_lines: 50\nforbidden_paths: billing"})
    shared.git("tag", "-am", "v1", "v1")
    repo.git("remote", "add", "origin", str(tmp_path / "acme/app.git"))
    return shared


def begin(repo, policy="extends: acme/rules@v1"):
    repo.commit({POLICY: "goal: x"})
    repo.scopegate("hooks", "install", "claude")
    repo.begin(policy)
    repo.commit({"billing/pay.py": ""})


def test_check_refreshes_the_copy_and_falls_back_on_it(repo, rules):
    begin(repo, "extends: acme/rules@main")
    first = rules.git("rev-parse", "HEAD")
    report = repo.check()
    assert (report["reasons"], first in str(report["notes"])) == (BLOCKED, True)
    second = rules.commit({POLICY: "forbidden_paths: vault"})
    assert f"acme/rules@{first[:12]}:{POLICY}:2" in repo.scopegate("explain", "billing/a").stdout
    assert repo.check()["reasons"] == []
    shutil.rmtree(rules.path)
    [note] = repo.check()["notes"]
    assert second in note
    assert "could not be fetched again" in note
    shutil.rmtree(repo.path / ".git/scopegate-shared")
    assert repo.check()["state"] == "error"


@pytest.mark.parametrize(("command", "fetches"), [("check", True), ("explain", False)])
def test_gitpython_loads_only_for_a_fetch(repo, rules, command, fetches):
    begin(repo)
    assert repo.check()["reasons"] == BLOCKED
    script = f"import sys, scopegate.cli as cli; cli.main(['{command}']); print(*sys.modules)"
    words = repo.run(sys.executable, "-c", script).stdout.split()
    assert "scopegate.git.remote" in words
    assert ("git.cmd" in words) == fetches


def test_a_fetch_in_a_git_hook_writes_nothing_in_the_users_repository(repo, rules, monkeypatch):
    begin(repo)
    objects = repo.path / ".git/objects"
    before = set(objects.rglob("*"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(objects))
    commit, _ = fetch_file(Repository(str(repo.path)), str(rules.path), "v1", POLICY, {})
    assert commit == rules.git("rev-parse", "HEAD")
    assert set(objects.rglob("*")) == before
    assert os.environ["GIT_OBJECT_DIRECTORY"] == str(objects)


def test_a_copy_does_not_outlive_its_ref(repo, rules):
    begin(repo)
    assert repo.check()["reasons"] == BLOCKED
    rules.git("tag", "-d", "v1")
    assert "no ref `v1`" in repo.scopegate("check").stdout


def test_a_path_and_a_commit_can_be_named(repo, rules):
    commit = rules.commit({"strict/p.json": '{"forbidden_paths": "*.py"}'})
    rules.git("config", "uploadpack.allowAnySHA1InWant", "true")
    begin(repo, f"extends: acme/rules/strict/p.json@{commit}")
    assert repo.check()["reasons"] == BLOCKED


def test_one_level_only(repo, rules):
    rules.commit({POLICY: "extends: acme/rules@v1"})
    begin(repo, "extends: acme/rules@main")
    assert "cannot extend another" in repo.scopegate("check").stdout


def test_a_hook_fetches_nothing_itself_and_follows_the_copy(repo, rules):
    begin(repo, "extends: acme/rules@main")
    agent, call = Agent(repo), {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    first = agent.send("PreToolUse", env={"SCOPEGATE_DEBUG": "1"}, **call)
    assert (first.returncode, "git fetch" in first.stderr) == (2, False)
    assert "has not been fetched yet" in first.stderr
    for _ in range(300):  # for the fetch that it began
        if agent.send("PreToolUse", **call).returncode == 0:
            break
        time.sleep(0.1)
    assert f"{POLICY}:2" in agent.asks_to_write("billing/a")
    rules.commit({POLICY: "forbidden_paths: vault"})
    assert agent.asks_to_write("billing/a")
    repo.check()
    assert (agent.asks_to_write("billing/a"), bool(agent.asks_to_write("vault/a"))) == ("", True)


def test_lint_replay_and_mcp_see_it(repo, rules):
    own = "lib/.scopegate/policy.yml"
    repo.commit({"README.md": ""})
    repo.commit({"billing/old.py": "", own: "forbidden_paths: '*.key'"})
    begin(repo, "extends: acme/rules@v1\nfolder_policies: lib")
    assert repo.scopegate("lint", "--strict").stdout == "3 files read: no problems.\n"
    assert "path_forbidden" in repo.scopegate("replay").stdout
    server = StdioServerParameters(
        command=str(BIN / "scopegate"), args=["mcp"], cwd=repo.path, env=repo.env
    )

    async def talk():
        async with Client(server) as client:
            paths = ({"path": "billing/a"}, {"path": "lib/a.key"})
            calls = [("get_contract", {}), *(("check_path", path) for path in paths)]
            return [(await client.call_tool(*call)).structured_content for call in calls]

    listed, shared, folder = asyncio.run(talk())
    assert [one["kind"] for one in listed["contracts"]] == ["policy", "shared", "folder"]
    assert f":{POLICY}:2" in shared["why"]
    assert f"{own}:1" in folder["why"]


def test_an_inherited_switch_names_the_shared_line(repo, rules):
    rules.commit({POLICY: "applies_to: {branches: work}\nrequire_task: true"})
    begin(repo, "extends: acme/rules@main")
    assert f":{POLICY}:2" in repo.scopegate("check").stdout
    assert repo.check("--branch", "mine")["judged"] is False
    repo.on_main({POLICY: "extends: acme/rules@main\napplies_to: {branches: mine}"})
    for branch in ("mine", "work"):
        assert repo.check("--branch", branch)["reasons"] == ["task_missing"]


@pytest.mark.parametrize(
    ("key", "ours", "theirs", "holds"),
    [
        ("require_task", "false", "true", True),
        ("require_log", "true", "false", True),
        ("require_log", None, "false", False),
        ("tasks_from_issues", "false", "true", True),
        ("allow_overrides", None, "true", True),
        ("allow_overrides", "true", "false", False),
        ("allow_self_approval", "false", "true", False),
        ("approve_by_review", "true", "false", False),
        ("approvers", "[a, b]", "[b, c]", ("b",)),
        ("approvers", None, "[c]", ("c",)),
        ("required_fields", "[goal]", "[owner]", ("goal", "owner")),
    ],
)
def test_a_switch_is_inherited_or_the_stricter_holds(key, ours, theirs, holds):
    root = load_contract(f"{key}: {ours}".encode() if ours else b"goal: x", "a.yml", "policy")
    shared = load_contract(f"{key}: {theirs}".encode(), "b.yml", "shared")
    assert getattr(with_switches_of(root, shared), key) == holds


@pytest.mark.parametrize(
    "typed",
    [
        "acme/rules",
        "rules@v1",
        "https://a.test/b/c@v1",
        "a/b@-x",
        "a/../c@v1",
        "a/b/../c@v1",
        "a/b@c:d",
    ],
)
def test_extends_names_only_a_repository_on_the_same_host(typed):
    with pytest.raises(CheckError, match="OWNER/REPO@REF"):
        load_contract(f"extends: '{typed}'".encode(), "p.yml", "policy")


@pytest.mark.parametrize(
    ("remote", "sibling"),
    [
        ("https://git.test/team/app.git/", "https://git.test/acme/rules.git"),
        ("git@git.test:team/app", "git@git.test:acme/rules.git"),
        ("ssh://git@git.test:22/base/team/app", "ssh://git@git.test:22/base/acme/rules.git"),
        ("/srv/team/app.git", "/srv/acme/rules.git"),
    ],
)
def test_it_is_found_as_a_submodule_would_be(repo, remote, sibling):
    repo.commit({".gitmodules": '[submodule "s"]\npath = s\nurl = ../../acme/rules.git'})
    repo.git("remote", "add", "origin", remote)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},s")
    repo.git("submodule", "init")
    assert repo.git("config", "submodule.s.url") == sibling
    assert sibling_url(Repository(str(repo.path)), "acme/rules") == sibling


def test_drafts_and_suggestions_keep_to_it(repo, rules):
    for number in range(20):
        repo.commit({"billing/refund.py": str(number), "app/refund.py": str(number)})
    repo.begin("extends: acme/rules@v1\nforbidden_paths: vault\nmax_diff_lines: 90")
    assert repo.scopegate("new", "T", "--goal", "Fix the refund").returncode == 0
    draft = load_contract((repo.path / ".scopegate/tasks/T.yml").read_bytes(), "T.yml", "task")
    assert (draft.stated["forbidden_paths"], draft.max_diff_lines) == (["vault", "billing"], None)
    assert (
        "max_diff_lines: 50" in repo.scopegate("new", "--goal=x", "--allow=app", "--print").stdout
    )
    assert draft.allowed_paths.match("app/refund.py")
    assert not draft.allowed_paths.match("billing/refund.py")
    assert "now 50" in repo.scopegate("replay").stdout


def test_an_error_in_it_is_not_laid_at_the_base_branchs_door(repo, rules):
    rules.commit({POLICY: "max_diff_line: 4"})
    begin(repo, "extends: acme/rules@main")
    assert "That is the shared policy: repair it there" in repo.scopegate("check").stdout


@pytest.mark.parametrize(("ours", "warns"), [("[a, b]", False), ("[a]", True)])
def test_lint_warns_when_no_approver_is_left(repo, rules, ours, warns):
    rules.commit({POLICY: "approvers: [b, c]"})
    repo.commit({POLICY: f"extends: acme/rules@main\napprovers: {ours}"})
    assert ("Nobody can approve" in repo.scopegate("lint").stdout) is warns


def test_lint_and_explain_say_what_the_shared_policy_decided(repo, rules):
    sign_off = "approvals_required: {name: schema, paths: '*.sql', approvers: dba}"
    rules.commit({POLICY: f"max_diff_lines: 9\nallow_self_approval: false\n{sign_off}"})
    begin(repo, "extends: acme/rules@main\nallow_self_approval: true")
    assert "`allow_self_approval` has no effect" in repo.scopegate("lint").stdout
    assert "Who may approve it: dba." in repo.scopegate("explain", "a.sql").stdout
    assert rules.git("rev-parse", "HEAD")[:12] in repo.scopegate("explain", "a.py").stdout
    repo.write({POLICY: "extends: acme/rules@v9"})
    assert repo.scopegate("lint").stdout.endswith("1 error, 0 warnings.\n")
