"""A task that scopegate 1.0.0 started carries on. The fixtures are files that it wrote."""

import json
import re
from zlib import crc32

import pytest

from tests.support.agent import TASK_FILE, Agent, state_of
from tests.support.scratch import PROJECT, Scratch

TASK = """\
allowed_paths: [app]
violation_budget: 1
max_commands: 3
time_budget_minutes: 600
"""
UNDER_WAY = ["running", "linked", "moved"]


def version_1_name(root):
    return f"{re.sub('[^a-zA-Z0-9]', '-', root[-40:]).strip('-')}-{crc32(root.encode()):08x}"


def restored(parent, story):
    repo = Scratch.create(parent, name="home/repo")
    home = repo.path.parent
    text = (PROJECT / f"tests/fixtures/state-1.0.0/{story}.json").read_text()
    text = text.replace("<folder for the root>", version_1_name(str(repo.path)))
    old = json.loads(text.replace("<home>", str(home)))
    repo.git("fast-import", "--quiet", stdin=old["history"])
    repo.git("checkout", "-qf", "main" if story == "linked" else "work")
    repo.write({".git/info/exclude": ".claude\n"})
    if story == "linked":
        repo.git("worktree", "add", "-q", "../linked", "work")
        repo = Scratch(home / "linked", repo.env)
    if story == "moved":
        repo.env["SCOPEGATE_STATE_DIR"] = str(home / "state")
    repo.git("rm", "-rq", ".")
    Scratch(home, repo.env).write(old["files"])
    repo.git("add", "-A")
    repo.scopegate("hooks", "install", "claude")
    return repo, old


def every_file(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def status_of(repo):
    return json.loads(repo.scopegate("status", "--format", "json").stdout)


@pytest.mark.parametrize("story", [*UNDER_WAY, "replanned", "closed"])
def test_the_verdict_is_the_same_before_and_after_the_first_write(tmp_path, story):
    repo, old = restored(tmp_path, story)

    def facts(report, status):
        commands = report["observation"]["commands"]
        return report["reasons"], report["warnings"], commands, status["task"], status["state"]

    before, expected = every_file(tmp_path), facts(old["check"], old["status"])
    assert facts(repo.check(), status_of(repo)) == expected
    assert repo.scopegate("explain", "app/cart.py").returncode == 0
    assert every_file(tmp_path) == before
    Agent(repo).reply("SessionStart")
    assert facts(repo.check(), status_of(repo)) == expected


@pytest.mark.parametrize("story", UNDER_WAY)
def test_budgets_logs_and_evidence_carry_on(tmp_path, story):
    repo, _ = restored(tmp_path, story)
    agent = Agent(repo)
    assert "violation_budget_exceeded" in agent.asks_to_write("docs/second.md")
    assert status_of(repo)["left"]["elapsed_minutes"] > 600
    assert not agent.bash("sh -c id")
    assert "max_commands_exceeded" in agent.bash("sh -c pwd")
    assert "contract_modified" in agent.asks_to_write(TASK_FILE)
    repo.git("branch", "-m", "renamed")
    assert repo.scopegate("close").returncode == 0
    evidence = json.loads((repo.path / ".scopegate/closed/T/evidence.json").read_text())
    assert evidence["checkpoints"][0]["reasons"][0].startswith("path_forbidden:")
    repo.commit()
    gate = repo.clone("fresh").check("--base", "origin/main")
    assert (gate["reasons"], gate["checks"]["commands"]) == (["contract_unapproved:T"], 3)


def test_a_successor_inherits_what_was_spent_and_granted(tmp_path):
    repo, _ = restored(tmp_path, "replanned")
    assert repo.scopegate("start", "U").returncode == 0
    assert state_of(repo) == ("U", "RUNNING")
    left = status_of(repo)["left"]
    assert (left["commands"], repo.check()["reasons"]) == (1, [])
    assert "violation_budget_exceeded" in Agent(repo).asks_to_write("docs/second.md")


def test_a_session_finds_an_old_task_after_the_branch_is_renamed(tmp_path):
    repo, old = restored(tmp_path, "running")
    agent = Agent(repo)
    assert not agent.bash("git branch -m renamed")
    commands = [*old["check"]["observation"]["commands"], "git branch -m renamed"]
    assert repo.check()["observation"]["commands"] == commands
