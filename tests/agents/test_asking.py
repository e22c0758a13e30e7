"""What the real agents do when they run `scopegate widen`."""

import json

import pytest

from scopegate.agents.claude import ASKING_MODES
from tests.agents.harness import AGENTS, Claude
from tests.agents.terminal import Terminal
from tests.support.agent import begin_task
from tests.support.github import LoopbackGitHub
from tests.support.scratch import Scratch

pytestmark = pytest.mark.agents
every_mode = pytest.mark.parametrize("mode", ASKING_MODES)

WIDEN = "scopegate widen docs --why 'The manual names the limit'"
QUESTION, PROCEED, FINISHED = "the agent wants to widen task", "Do you want to proceed?", "Done."
YES, NO = "\r", "\x1b"


@pytest.fixture
def repo(tmp_path):
    return Scratch.create(tmp_path, name="home/repo")


def claude_in(mode, repo):
    """With every command allowed beforehand, so that only the hook can hold one back."""
    begin_task(repo)
    agent = Claude(repo)
    watcher = {"hooks": [{"type": "command", "command": 'cat > "$HOME/payload.json"'}]}
    settings = json.dumps({"hooks": {"PreToolUse": [watcher]}})
    agent.mode = ("--permission-mode", mode, "--settings", settings, "--allowedTools", "Bash")
    agent.is_root = False
    return agent


def mode_seen(agent):
    """A mode that is not available gives way to another in silence."""
    return json.loads((agent.home / "payload.json").read_text())["permission_mode"]


def is_widened(repo):
    (task,) = (repo.path / ".scopegate/tasks").glob("*.yml")
    return "docs" in task.read_text()


@every_mode
def test_with_no_terminal_it_does_not_run(repo, mode):
    agent = claude_in(mode, repo)
    run = agent.run(agent.shell(WIDEN))
    assert QUESTION in run.told[0], run
    assert not is_widened(repo)
    assert mode_seen(agent) == mode


@every_mode
def test_on_a_terminal_it_waits_for_a_yes(repo, mode):
    agent = claude_in(mode, repo)
    with Terminal(agent, agent.shell(WIDEN)) as terminal:
        assert QUESTION.replace(" ", "") in terminal.wait_for(PROCEED)
        assert not is_widened(repo)
        terminal.answer(YES, lambda: is_widened(repo))
        terminal.wait_for(FINISHED)
    assert is_widened(repo)
    assert mode_seen(agent) == mode


def test_a_no_leaves_the_task_as_it_was(repo):
    agent = claude_in("bypassPermissions", repo)
    with Terminal(agent, agent.shell(WIDEN)) as terminal:
        terminal.wait_for(PROCEED)
        terminal.answer(NO, lambda: terminal.shows("Interrupted"))
    assert not is_widened(repo)


def test_a_task_costs_a_person_one_answer(repo):
    repo.commit({"src/client.py": "timeout = 1\n", "docs/client.md": "It waits 1 s.\n"})
    assert repo.scopegate("init").returncode == 0
    assert repo.scopegate("hooks", "install", "claude").returncode == 0
    repo.commit(message="Adopt scopegate")
    agent = Claude(repo)
    manual = agent.write("docs/timeout.md", "It waits 2 s.\n")
    steps = (
        agent.shell("git switch -c work"),
        agent.shell("scopegate new --goal 'Raise the timeout' --allow src"),
        agent.write("src/timeout.py", "timeout = 2\n"),
        manual,
        agent.shell(WIDEN),
        manual,
        agent.shell("git add src docs && git commit -m 'Raise the timeout'"),
    )
    with Terminal(agent, *steps) as terminal:
        terminal.wait_for(PROCEED)
        assert (repo.path / "src/timeout.py").exists()
        assert not (repo.path / "docs/timeout.md").exists()
        terminal.answer(YES, lambda: is_widened(repo))
        terminal.wait_for(FINISHED)
    assert repo.git("show", "work:docs/timeout.md") == "It waits 2 s."

    with LoopbackGitHub(repo) as github:
        pull = github.open_pull()
        assert github.run_gate(pull).reasons == ["contract_unapproved:raise-the-timeout"]
        pull.review("maintainer")
        assert github.run_gate(pull).exit_code == 0
    typed_comments = [c for c in pull.comments if c["user"]["type"] != "Bot"]
    assert terminal.answers + len(typed_comments) == 1


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot"])
def test_the_others_are_refused(repo, name):
    repo.scopegate("hooks", "install", name)
    begin_task(repo)
    agent = AGENTS[name](repo)
    run = agent.run(agent.shell(WIDEN))
    assert "This is for a person: scopegate widen" in run.told[0]
    assert not is_widened(repo)
