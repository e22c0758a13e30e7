"""Local state that commit f7ca9c4 wrote carries on. The fixtures are files that it wrote."""

import json

import pytest

from tests.state.test_upgrade import every_file
from tests.support.agent import Agent, state_of
from tests.support.scratch import PROJECT, Scratch


def restored(parent, story):
    repo = Scratch.create(parent, name="home/repo")
    text = (PROJECT / f"tests/fixtures/state-f7ca9c4/{story}.json").read_text()
    old = json.loads(text.replace("<home>", str(repo.path.parent)))
    repo.git("fast-import", "--quiet", stdin=old["history"])
    repo.git("checkout", "-qf", "main")
    repo.write(old["files"])
    for setting in old["settings"]:
        repo.git("config", *setting.split())
    assert repo.scopegate("hooks", "install", "git").returncode == 0
    return repo, old


def is_held(repo, session):
    return "path_out_of_scope" in Agent(repo, session).asks_to_write("docs/a.md")


def test_a_started_task_keeps_its_verdict_budgets_and_evidence(tmp_path):
    repo, old = restored(tmp_path, "started")
    repo.git("switch", "-q", "work")
    before, report = every_file(tmp_path), repo.check()
    for fact in ("reasons", "warnings", "observation"):
        assert report[fact] == old["check"][fact]
    assert "cannot be read" not in repo.scopegate("status").stdout
    assert every_file(tmp_path) == before
    agent = Agent(repo)
    assert "violation_budget_exceeded" in agent.asks_to_write("docs/second.md")
    assert not agent.bash("sh -c id")
    assert "max_commands_exceeded" in agent.bash("sh -c pwd")
    assert repo.scopegate("close").returncode == 0
    evidence = json.loads((repo.path / ".scopegate/closed/T/evidence.json").read_text())
    assert "path_forbidden:vault/key" in evidence["checkpoints"][0]["reasons"]
    assert [widening["why"] for widening in evidence["widenings"]] == ["It moved"]


def test_a_session_stays_under_its_task_and_a_kept_copy_can_be_found(tmp_path):
    repo, _ = restored(tmp_path, "started")
    assert "violation_budget_exceeded" in Agent(repo).asks_to_write("docs/second.md")
    Agent(repo).reply("SessionStart")
    assert not Agent(repo).bash("touch app/new")
    kept = repo.path / ".git/scopegate/kept"
    assert "a person's version\n" in {file.read_text() for file in kept.glob("*/vault/key")}
    assert "scopegate/kept" in repo.scopegate("undo", "--list").stdout


@pytest.mark.parametrize("first", ["status", "commit", "hook"])
def test_a_draft_left_on_the_base_traps_nobody(tmp_path, first):
    repo, _ = restored(tmp_path, "trapped")
    if first == "status":
        assert state_of(repo) == (None, None)
    if first == "hook":
        assert not is_held(repo, "third")
    repo.commit({"docs/a.md": "mine\n"})
    assert repo.git("show", "--format=", "--name-only") == "docs/a.md"
    assert not is_held(repo, "third")
    repo.git("switch", "-q", "claude/docs")
    assert not is_held(repo, "next")
    repo.git("switch", "-q", "claude/fix")
    assert is_held(repo, "another")
    assert state_of(repo) == ("fix", "RUNNING")


def test_a_session_still_on_the_base_keeps_its_draft_and_takes_it_along(tmp_path):
    repo, _ = restored(tmp_path, "drafted")
    assert (is_held(repo, "another"), is_held(repo, "session")) == (False, True)
    assert not Agent(repo).bash("git switch -qc claude/fix")
    assert not Agent(repo).bash("git add -A && git commit -qm fix")
    assert repo.check()["reasons"] == ["contract_unapproved:fix"]
    repo.git("switch", "-q", "main")
    assert state_of(repo) == (None, None)
