"""Hooks in a user's own settings: idle elsewhere, and counted once beside a project's."""

import json

import pytest

from scopegate.agents.registry import AGENTS
from tests.support.agent import begin_task, live_logs


def send(repo, folder, event, command, **fields):
    settings = json.loads((repo.path / folder / ".claude/settings.json").read_text())
    payload = {"session_id": "s", "cwd": str(repo.path), "hook_event_name": event}
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}, **fields}
    line = settings["hooks"][event][0]["hooks"][0]["command"]
    done = repo.run("/bin/sh", "-c", line, stdin=json.dumps(payload))
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("agent", AGENTS)
def test_install_needs_no_repository_and_uninstall_leaves_nothing(repo, agent):
    home = repo.path.parent / "home"
    for action, said, files in (("install", "installed", 1), ("uninstall", "removed", 0)):
        for expected in (said, "nothing to change"):
            assert expected in repo.scopegate("hooks", action, "--user", agent, cwd=home).stdout
        assert len(list(home.rglob("*.json"))) == files


def test_moved_and_linked_settings_are_kept(repo):
    repo.write({"../dotfiles/claude.json": "{}\n"})
    link = repo.path / "settings.json"
    link.symlink_to("../dotfiles/claude.json")
    for action in ("install", "uninstall"):
        repo.scopegate("hooks", action, "--user", "claude", env={"CLAUDE_CONFIG_DIR": "."})
        assert link.is_symlink()
        assert ("scopegate hook" in link.read_text()) == (action == "install")
    assert link.read_text() == "{}\n"


def test_they_act_only_where_there_is_a_policy(repo):
    repo.scopegate("hooks", "install", "--user", "claude")
    repo.git("switch", "-qc", "unusual")  # so that there is no base
    repo.commit()
    for command in ("git tag a", None):
        assert send(repo, "../home", "PreToolUse", command) == (0, "")
    assert not (repo.path / ".git/scopegate").exists()
    repo.git("branch", "main")
    repo.on_main({".scopegate/policy.yml": "forbidden_commands: ['git tag *']\n"})
    assert "command_forbidden" in send(repo, "../home", "PreToolUse", "git tag a")[1]
    assert send(repo, "../home", "PreToolUse", None)[0] == 2
    repo.env["PATH"] = "/nowhere"
    assert send(repo, "../home", "PreToolUse", "git tag a") == (0, "")


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_call_that_arrives_twice_counts_once(repo, has_ids):
    begin_task(repo)
    repo.scopegate("hooks", "install", "--user", "claude")
    # The first is never run, as when a person refuses it.
    for number, (command, runs) in enumerate([("sh a", 0), ("sh a", 1), ("sh a", 1), ("make", 0)]):
        call = {"tool_use_id": f"call-{number}"} if has_ids else {}
        for event in ("PreToolUse", "PostToolUse")[: 1 + runs]:
            first, second = (send(repo, at, event, command, **call) for at in ("../home", "."))
            assert first == second
            assert ("deny" in first[1]) == (command == "make")
    (log,) = live_logs(repo)
    kinds = [json.loads(line)["type"] for line in log.read_text().splitlines()]
    assert (kinds.count("command"), kinds.count("result")) == (4, 2)
