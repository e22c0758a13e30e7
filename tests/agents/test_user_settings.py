"""Real agents, with the hooks in the user's own settings as well as the project's."""

import json

import pytest

from tests.agents.harness import AGENTS
from tests.support.agent import live_logs
from tests.support.scratch import Scratch

pytestmark = pytest.mark.agents


@pytest.mark.parametrize(
    ("name", "cwd"),
    [("claude", "src"), ("claude", "."), ("gemini", "src"), ("copilot", "."), ("codex", ".")],
)
def test_it_is_held_and_each_call_counts_once(tmp_path, name, cwd):
    class WithUserHooks(AGENTS[name]):
        def set_up(self):
            variables = super().set_up()
            assert repo.scopegate("hooks", "install", "--user", name).returncode == 0
            return variables

    repo = Scratch.create(tmp_path, name="home/repo")
    repo.scopegate("hooks", "install", name)
    repo.begin("forbidden_commands: ['git tag *']\n", {"src/app.py": ""})
    agent = WithUserHooks(repo)
    run = agent.run(agent.shell("git tag one"), agent.shell("touch made"), cwd=cwd)
    assert "command_forbidden" in run.told[0]
    assert repo.git("tag") == ""
    assert (repo.path / cwd / "made").exists()
    (log,) = live_logs(repo)
    records = map(json.loads, log.read_text().splitlines())
    assert [r["command"] for r in records if r["type"] == "command"] == [
        "git tag one",
        "touch made",
    ]
