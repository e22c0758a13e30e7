"""What the real agents do when they run `scopegate widen`."""

import pytest

from scopegate.agents.claude import ASKING_MODES
from tests.agents.harness import AGENTS, Claude
from tests.agents.terminal import Terminal
from tests.support.agent import TASK_FILE, begin_task
from tests.support.scratch import Scratch

pytestmark = pytest.mark.agents
every_mode = pytest.mark.parametrize("mode", ASKING_MODES)

WIDEN = "scopegate widen docs --why 'The manual names the limit'"
QUESTION, PROCEED, FINISHED = "the agent wants to widen task", "Do you want to proceed?", "Done."


@pytest.fixture
def repo(tmp_path):
    return Scratch.create(tmp_path, name="home/repo")


def claude_in(mode, repo):
    """With every command allowed beforehand, so that only the hook can hold one back."""
    begin_task(repo)
    agent = Claude(repo)
    agent.mode, agent.is_root = ("--permission-mode", mode, "--allowedTools", "Bash"), False
    return agent


def is_widened(repo):
    return "docs" in (repo.path / TASK_FILE).read_text()


@every_mode
def test_with_no_terminal_it_does_not_run(repo, mode):
    agent = claude_in(mode, repo)
    run = agent.run(agent.shell(WIDEN))
    assert QUESTION in run.told[0], run
    assert not is_widened(repo)


@every_mode
def test_on_a_terminal_it_waits_for_a_yes(repo, mode):
    agent = claude_in(mode, repo)
    with Terminal(agent, agent.shell(WIDEN)) as terminal:
        shown = terminal.wait_for(PROCEED, FINISHED)
        assert not is_widened(repo)
        assert QUESTION.replace(" ", "") in shown
        if PROCEED.replace(" ", "") in shown:
            terminal.press("\r")
            terminal.wait_for(FINISHED)
    assert is_widened(repo) == (mode != "dontAsk")


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot"])
def test_the_others_are_refused(repo, name):
    repo.scopegate("hooks", "install", name)
    begin_task(repo)
    agent = AGENTS[name](repo)
    run = agent.run(agent.shell(WIDEN))
    assert "This is for a person: scopegate widen" in run.told[0]
    assert not is_widened(repo)
