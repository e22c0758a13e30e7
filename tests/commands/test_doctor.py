"""`scopegate doctor`, from an empty repository to a set-up that holds."""

import json

import pytest

from scopegate.core.codeowners import read_code_owners
from tests.support.agent import Agent
from tests.support.github import LoopbackGitHub

WORKFLOW, POLICY = ".github/workflows/scopegate.yml", ".scopegate/policy.yml"
OWNERS = {"type": "pull_request", "parameters": {"require_code_owner_review": True}}


def requiring(name):
    checks = {"required_status_checks": [{"context": name}]}
    return {"type": "required_status_checks", "parameters": checks}


def said(repo, state="problem", env=None):
    """The messages and fixes in that state, by check."""
    done = repo.scopegate("doctor", "--format", "json", env=env)
    report, found = json.loads(done.stdout), {}
    states = {result["state"] for result in report["results"]}
    assert done.returncode == (2 if "error" in states else 1 if "problem" in states else 0)
    assert report["ok"] == (done.returncode == 0)
    for result in (r for r in report["results"] if r["state"] == state):
        found[result["check"]] = found.get(result["check"], "") + result["message"] + result["fix"]
    return found


@pytest.fixture
def ready(repo):
    repo.scopegate("init", "--hooks", "claude", "--source", "example-org/scopegate")
    repo.commit({".github/CODEOWNERS": "/.github/ @example-org/admins\n"})
    Agent(repo).reply("SessionStart")
    return repo


@pytest.fixture
def github(ready):
    with LoopbackGitHub(ready) as server:
        ready.git("remote", "add", "origin", f"{server.url}/{server.repository}.git")
        ready.env |= {"GITHUB_API_URL": server.url, "GH_TOKEN": server.token}
        server.protected_branches = set()
        yield server


def test_hooks_are_optional_unless_the_policy_has_rules_about_commands(repo):
    repo.commit({".scopegate/policy.yml": "max_files_changed: 9\n", ".claude/settings.json": "{}"})
    assert "No hooks are installed for claude" in said(repo, "unchecked")["hooks"]
    repo.commit({".scopegate/policy.yml": "forbidden_commands: [sudo]\n"})
    assert "scopegate hooks install claude" in said(repo)["hooks"]


def test_each_fix_removes_its_problem(repo):
    assert said(repo).keys() == {"policy", "workflow"}
    repo.commit()
    repo.scopegate("init", "--hooks", "claude")
    found = said(repo)
    assert "Commit it" in found["policy"]
    assert "placeholder" in found["workflow"]
    assert "ever fired" in found["hooks"]
    text = (repo.path / WORKFLOW).read_text()
    repo.commit({WORKFLOW: text.replace("OWNER/", "example-org/")})
    assert not (repo.path / ".git/scopegate").exists()
    Agent(repo).reply("SessionStart")
    repo.git("switch", "-qc", "another")
    assert said(repo) == {}
    assert said(repo, "unchecked").keys() == {
        "actions policy",
        "required check",
        "code owners",
        "confinement",
    }


def test_the_policy_that_counts_is_the_bases(ready):
    ready.commit({POLICY: "forbiden_paths: [a]\n"})
    ready.write({POLICY: "forbidden_paths: [a]\n"})
    assert list(said(ready)) == ["policy"]
    assert "Did you mean `forbidden_paths`?" in said(ready)["policy"]


def test_a_workflow_needs_only_what_the_policy_turns_on(ready):
    older = "on: pull_request_target\njobs: {gate: {steps: [uses: example-org/scopegate@v1]}}\n"
    ready.git("rm", "-rq", ".github/workflows")
    ready.commit({WORKFLOW: older, POLICY: "forbidden_paths: [a]\n"})
    assert said(ready) == {}
    ready.commit({POLICY: "tasks_from_issues: true\napprove_by_review: true\n"})
    for need in ("issues: read", "`issues` event", "pull_request_review", "workflow_run"):
        assert need in said(ready)["workflow"]
    ready.commit({WORKFLOW: older + "  - ["})
    assert "not valid YAML" in said(ready)["workflow"]


@pytest.mark.parametrize("agent", ["codex", "gemini", "copilot"])
def test_trust_is_read_from_the_agents_settings(ready, agent):
    ready.scopegate("hooks", "install", agent, "--source", "example-org/scopegate")
    assert said(ready) == {}  # only other people use it
    root = str(ready.path)
    codex = f'projects."{root}".trust_level = "trusted"\n'
    hashes = "".join(
        f'hooks.state."{root}/.codex/hooks.json:{event}:0:0".trusted_hash = "sha256:0"\n'
        for event in ("pre_tool_use", "post_tool_use", "session_start", "stop")
    )
    file, distrust, trust = {
        "codex": ("config.toml", codex, codex + hashes),
        "gemini": ("trustedFolders.json", "{}", json.dumps({f"{root}/a": "TRUST_PARENT"})),
        "copilot": ("config.json", "{}", "// Managed.\n" + json.dumps({"trustedFolders": [root]})),
    }[agent]
    ready.write({f"../home/.{agent}/{file}": distrust})
    assert f"{agent} will not run them" in said(ready)["hooks"]
    ready.write({f"../home/.{agent}/{file}": trust})
    assert said(ready) == {}
    assert "hooks" not in said(ready, "unchecked")


def test_hooks_that_are_turned_off_or_incomplete(ready):
    settings = json.loads((ready.path / ".claude/settings.json").read_text())
    del settings["hooks"]["Stop"]
    ready.write({".claude/settings.json": json.dumps(settings)})
    ready.write({"../home/.claude/settings.json": '{"disableAllHooks": true}'})
    assert "lacks some hooks" in said(ready)["hooks"]
    assert "disableAllHooks" in said(ready)["hooks"]


def test_rulesets_and_classic_protection_both_count(ready, github):
    github.rules["main"] = [requiring("scopegate report"), {"type": "deletion"}]
    assert said(ready).keys() == {"required check", "code owners"}
    github.rules["main"] = [requiring("scopegate"), OWNERS]
    assert said(ready) == said(ready, "error") == {}
    assert said(ready, "unchecked").keys() == {"actions policy", "confinement"}
    github.rules, github.protected_branches = {}, {"main"}
    github.protection["main"] = {"checks": ["scopegate"], "code_owners": True}
    assert said(ready) == said(ready, "error") == {}
    github.rejected_owner_lines = [1]
    assert "rejects line 1" in said(ready)["code owners"]


def test_a_refused_token_is_an_error_and_none_asks_nothing(ready, github):
    assert "no token" in said(ready, "unchecked", {"GH_TOKEN": ""})["required check"]
    assert github.calls == []
    assert "401" in said(ready, "error", {"GH_TOKEN": "expired"})["required check"]


@pytest.mark.parametrize(
    ("text", "is_owned"),
    [
        ("* @a", True),
        ("/.github/ @a/b # admins\r\n", True),
        (".github/workflows/* a@example.invalid", True),
        ("*.yml @a", True),
        ("/.github/* @a", False),
        ("/.GitHub/ @a", False),
        ("* @a\n/.github/workflows/", False),
        ("* @a\n/.github/ nobody\n!/.github/", True),
        ("# * @a", False),
    ],
)
def test_code_owners(text, is_owned):
    assert bool(read_code_owners(text).of(WORKFLOW)) == is_owned


def test_it_finds_every_folders_policy_that_the_gate_would_refuse(repo):
    folders = {"a/x": "nonsense: 1", "a/y": "max_files_changed: 1", "b/z": "nonsense: 1"}
    files = {f"{folder}/.scopegate/policy.yml": text for folder, text in folders.items()}
    repo.begin("folder_policies: a/*", files | {"a/y/.scopegate/policy.json": "{}"})
    said = repo.scopegate("doctor", cwd="b").stdout
    assert "a/x/.scopegate/policy.yml" in said
    assert "Two policies: a/y/" in said
    assert "b/z" not in said
