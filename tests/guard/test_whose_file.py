"""Who is told about a file, when sessions, formatters and a person all write in one tree."""

import pytest

from tests.guard.test_work_in_hand import begin
from tests.support.agent import Agent

SLIP = "path_out_of_scope:docs/a.md"


def finish(agent, command, call):
    given = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call}
    reply = agent.reply("PostToolUse", **given)
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""


@pytest.mark.parametrize(
    "later",
    [
        "echo formatted >> docs/a.md",
        "echo formatted >> docs/a.md && git commit -qam formatted",
        "git commit -qam slip && echo formatted >> docs/a.md",
    ],
)
def test_a_slip_stays_the_sessions_when_it_is_touched_later(repo, later):
    agent = begin(repo)
    agent.bash("sh tool.sh docs/a.md")
    assert repo.run("sh", "-c", later).returncode == 0
    assert SLIP in agent.stop()


def test_once_a_slip_is_undone_the_files_next_change_is_the_persons(repo):
    agent = begin(repo)
    agent.bash("sh tool.sh docs/a.md")
    agent.bash("git restore docs/a.md")
    repo.write({"docs/a.md": "mine\n"})
    assert agent.stop() == ""


@pytest.mark.parametrize("reported", ["before", "after"])
def test_an_edit_is_its_own_sessions_during_anothers_command(repo, reported):
    editor = begin(repo, "allowed_paths: [app]\nmax_files_changed: 1\n")
    other, edit = Agent(repo, "other"), {"file_path": str(repo.path / "app/big.py")}
    editor.write("app/cart.py", "a = 2\n")
    assert not other.asks("make", tool_use_id="slow")
    assert not editor.asks_to_write("app/big.py")
    repo.write({"app/big.py": "line\n" * 9})
    if reported == "after":
        finish(other, "make", "slow")
    editor.reply("PostToolUse", tool_name="Write", tool_input=edit)
    if reported == "before":
        finish(other, "make", "slow")
    assert other.stop() == ""
    assert "max_files" in editor.stop()


def test_a_command_that_reports_first_keeps_its_slip(repo):
    agent = begin(repo)
    other = Agent(repo, "other")
    assert not other.asks("make", tool_use_id="slow")
    agent.bash("sh tool.sh docs/a.md")
    assert (finish(other, "make", "slow"), other.stop()) == ("", "")
    assert SLIP in agent.stop()


@pytest.mark.parametrize("then", ["true", "git commit -qm slip docs/a.md"])
def test_what_changed_after_a_call_that_never_reported_back_is_mentioned_once(repo, then):
    agent = begin(repo)
    repo.write({"vault/key": "mine, from before\n"})
    assert not agent.asks("make")
    repo.write({"docs/a.md": "whose?\n", "app/cart.py": "in scope\n"})
    repo.run("sh", "-c", then)
    agent.bash("sh -c true")
    assert Agent(repo, "other").stop() == ""
    said = agent.stop()
    assert ("docs/a.md" in said, "never reported back" in said) == (True, True)
    assert not [word for word in ("vault", "cart", "scopegate undo") if word in said]
    assert agent.stop() == ""


def test_run_saves_a_persons_work_after_a_call_that_never_reported_back(repo):
    assert not begin(repo).asks("scopegate verify")
    repo.write({"app/cart.py": "mine\n"})
    assert repo.scopegate("run", "--", "sh", "-c", "echo gone > app/cart.py").returncode == 0
    assert repo.scopegate("undo", "--restore", "app/cart.py").returncode == 0
    assert (repo.path / "app/cart.py").read_text() == "mine\n"
