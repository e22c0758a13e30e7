import json
import re
import shutil
import sys

import pytest
import yaml

from scopegate.agents.registry import AGENTS, agent_named
from scopegate.core.layout import hook_settings, protected_paths
from scopegate.hooks.install.agent_settings import NOT_ON_PATH, why_silent
from tests.support.agent import begin_task

SET_UP = ".github/workflows/copilot-setup-steps.yml"


@pytest.mark.parametrize("agent", AGENTS)
def test_other_entries_stay_and_nothing_is_left(repo, agent):
    settings = agent_named(agent)
    file, event = repo.path / settings.settings_file, next(iter(settings.entries))
    for action in ("install", "uninstall"):
        assert repo.scopegate("hooks", action, agent).returncode == 0
    assert repo.git("status", "--porcelain") == ""
    theirs = {
        "名": 1,
        **settings.settings_header,
        "hooks": {event: [{"command": "echo scopegate"}]},
    }
    text = json.dumps(theirs, indent="\t", ensure_ascii=False) + "\n"
    repo.write({settings.settings_file: text})
    repo.scopegate("hooks", "install", agent)
    once = file.read_text()
    assert f"scopegate hook {agent}" in once
    assert "nothing to change" in repo.scopegate("hooks", "install", agent).stdout
    repo.scopegate("hooks", "uninstall", agent)
    assert file.read_text() == text
    assert not list((repo.path.parent / "home").iterdir())


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_installing_again_replaces_older_entries(repo, agent):
    file = repo.path / agent_named(agent).settings_file
    repo.scopegate("hooks", "install", agent)
    current = file.read_text()
    older = re.sub(r" \|\| exit \d|\|(Edit|apply_patch|write_file)", "", current)
    assert older != current
    file.write_text(older)
    repo.scopegate("hooks", "install", agent)
    assert file.read_text() == current


def test_silence_is_explained_only_for_installed_agents(repo, monkeypatch):
    monkeypatch.setenv("PATH", repo.env["PATH"])
    repo.write({".claude/settings.json": "{}"})
    assert why_silent(str(repo.path)) == []
    repo.scopegate("hooks", "install", "codex")
    (cause,) = why_silent(str(repo.path))
    assert "`/hooks`" in cause
    monkeypatch.setenv("PATH", str(repo.path))
    assert why_silent(str(repo.path)) == [NOT_ON_PATH, cause]


@pytest.mark.parametrize("text", ['{"a": 1 /* why }', '{"hooks": []}', "[]"])
def test_settings_that_do_not_parse_are_left_alone(repo, text):
    repo.write({".claude/settings.json": text})
    done = repo.scopegate("hooks", "install", "claude")
    assert done.returncode != 0
    assert ".claude/settings.json" in done.stderr
    assert (repo.path / ".claude/settings.json").read_text() == text


def test_a_link_cannot_lead_the_installer_to_the_home_directory(repo):
    (repo.path / ".claude").symlink_to(repo.path.parent / "home")
    assert repo.scopegate("hooks", "install", "claude").returncode == 1
    assert not list((repo.path.parent / "home").iterdir())


def test_copilots_step_joins_an_existing_workflow(repo):
    theirs = "jobs:\n  copilot-setup-steps:\n    steps:  # ours\n    - run: make\n"
    repo.write({SET_UP: theirs})
    repo.scopegate("hooks", "install", "copilot", "--source", "acme/gate")
    steps = yaml.safe_load((repo.path / SET_UP).read_text())["jobs"]["copilot-setup-steps"]["steps"]
    assert [step["run"] for step in steps] == [
        "pipx install git+https://github.com/acme/gate@v1",
        "make",
    ]
    repo.scopegate("hooks", "uninstall", "copilot")
    assert (repo.path / SET_UP).read_text() == theirs


def test_the_git_hook_seals_and_refuses_only_what_must_be_undone(repo):
    theirs = "#!/bin/sh\ntouch ../theirs-ran\nexit 0\n"
    begin_task(repo, "allowed_paths: [app, .gitlab-ci.yml]\nacceptance_criteria: make")
    repo.write({".git/hooks/pre-commit": theirs, "vault/key": "changed\n"})
    repo.scopegate("hooks", "install", "git")
    refused = repo.run("git", "commit", "-am", "x")
    assert (refused.returncode, "path_forbidden" in refused.stderr) == (1, True)
    repo.git("restore", "vault")
    repo.commit({".gitlab-ci.yml": "", "app/a": ""})
    assert ".scopegate/logs/" in repo.git("show", "--name-only")
    assert (repo.path.parent / "theirs-ran").exists()
    repo.scopegate("hooks", "uninstall", "git")
    assert (repo.path / ".git/hooks/pre-commit").read_text() == theirs


@pytest.mark.parametrize(
    ("moved", "on_path", "said"),
    [
        (True, True, "path_forbidden"),
        (False, False, "path_forbidden"),
        (True, False, "`scopegate hooks install git`"),
    ],
)
def test_the_git_hook_finds_scopegate_or_names_the_fix(repo, moved, on_path, said):
    begin_task(repo, "allowed_paths: [app]")
    hook = repo.path / ".git/hooks/pre-commit"
    older = "#!/bin/sh\n/gone/python -P -m scopegate hook git || exit $?  # scopegate\n"
    repo.write({".git/hooks/pre-commit": older, "vault/key": "changed\n"})
    repo.run(sys.executable, "-m", "scopegate", "hooks", "install", "git")
    assert "/gone/" not in hook.read_text()
    if moved:
        hook.write_text(hook.read_text().replace(sys.executable, "/gone/python"))
    (repo.path.parent / "git").symlink_to(shutil.which("git"))
    env = {} if on_path else {"PATH": str(repo.path.parent)}
    refused = repo.run("git", "commit", "-am", "x", env=env)
    assert (refused.returncode, said in refused.stderr) == (1, True)


def test_a_shared_hooks_folder_is_not_the_repositorys_own(repo):
    repo.git("config", "core.hooksPath", str(repo.path.parent / "home"))
    assert repo.scopegate("hooks", "install", "git").returncode == 1
    assert not list((repo.path.parent / "home").iterdir())


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agents_settings_are_protected(agent):
    file = agent_named(agent).settings_file
    assert hook_settings().match(file)
    assert protected_paths().match(file)
