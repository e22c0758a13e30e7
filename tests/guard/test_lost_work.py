"""Whatever a command does to a person's uncommitted work, their version outlives it."""

import os
import re

import pytest

from tests.guard.test_work_in_hand import begin
from tests.state.test_store import saved

THEIRS = {"docs/a.md": "my edit\n", "docs/draft.md": "my draft\n"}
LOST = "a person's uncommitted work in"
CLEANING = {"clean.sh": "git checkout -- docs; git clean -fdq docs\n"}


def beside_a_person(repo):
    repo.commit(CLEANING)
    agent = begin(repo)
    repo.write(THEIRS)
    return agent


@pytest.mark.parametrize(
    ("command", "lost"),
    [
        ("sh clean.sh", ["docs/a.md", "docs/draft.md"]),
        ("find docs -name 'draft*' -delete", ["docs/draft.md"]),
        ("git diff -- docs | git apply -R", ["docs/a.md"]),
        ("perl -i -pe 's/my/no/' docs/a.md", ["docs/a.md"]),
        ("perl -e 'unlink q(docs/draft.md); mkdir q(docs/draft.md)'", ["docs/draft.md"]),
    ],
)
def test_what_a_program_destroys_is_kept_and_the_agent_is_told(repo, command, lost):
    agent = beside_a_person(repo)
    assert not agent.bash(command)
    assert f"{LOST} {len(lost)} file" in agent.told
    assert ("To undo" in agent.told) == command.startswith("perl -i")  # it wrote there too
    named = dict(re.findall(r"(\S+) \(ID (\w+)\)", agent.told))
    assert list(named) == lost
    assert [saved(repo, path)[0] for path in THEIRS] == list(THEIRS.values())
    for path, version in named.items():
        assert repo.scopegate("undo", "--restore", path, "--from", version).returncode == 0
        assert (repo.path / path).read_text() == THEIRS[path]


def test_so_it_is_under_run(repo):
    beside_a_person(repo)
    done = repo.scopegate("run", "--", "sh", "clean.sh")
    assert (done.returncode, f"{LOST} 2 files" in done.stderr) == (0, True)
    assert [saved(repo, path) for path in THEIRS] == [[text] for text in THEIRS.values()]


def test_and_when_another_call_begins_meanwhile(repo):
    agent, call = beside_a_person(repo), {"tool_use_id": "slow"}
    assert not agent.asks("make", **call)
    repo.write({"docs/a.md": "generated\n"})
    agent.bash("sh -c other")
    agent.send("PostToolUse", tool_name="Bash", tool_input={"command": "make"}, **call)
    assert "my edit\n" in saved(repo, "docs/a.md")


@pytest.mark.parametrize("command", ["make", "git stash -u", "git stash -u && git stash pop"])
def test_nothing_is_said_if_nothing_is_lost(repo, command):
    agent = beside_a_person(repo)
    assert (agent.bash(command), agent.told) == ("", "")


def test_an_addition_loses_nothing(repo):
    agent = beside_a_person(repo)
    agent.bash("sh tool.sh docs/a.md")
    assert LOST not in agent.told


def test_what_a_person_undoes_or_commits_between_calls_is_not_lost(repo):
    agent = beside_a_person(repo)
    agent.bash("make")
    repo.git("commit", "-qam", "Mine")
    (repo.path / "docs/draft.md").unlink()
    assert (agent.bash("git switch -q main"), agent.told) == ("", "")


@pytest.mark.parametrize("tool", ["write", "bash"])
def test_their_version_of_a_file_in_scope_is_saved_quietly(repo, tool):
    agent = begin(repo)
    repo.write({"app/cart.py": "mine\n"})
    for text in "ab":
        given = ("app/cart.py", text) if tool == "write" else (f"echo {text} > app/cart.py",)
        assert (getattr(agent, tool)(*given), agent.told) == ("", "")
    assert [text.strip() for text in saved(repo, "app/cart.py")] == ["mine", "a"]


def test_a_commit_that_took_their_work_is_taken_back_but_not_thrown_away(repo):
    agent = beside_a_person(repo)
    agent.write("app/cart.py", "a = 2\n")
    agent.bash("git add -A && git commit -qm All && git commit -q --allow-empty -m More")
    [way_back] = re.findall("`(git reset .*?)`", agent.told)
    assert [saved(repo, path) for path in THEIRS] == [[text] for text in THEIRS.values()]
    assert "holds a person's uncommitted work" in agent.asks("git reset --hard HEAD~2")
    assert (agent.bash(way_back), agent.told) == ("", "")
    assert "a person's uncommitted work" in agent.asks("rm docs/draft.md")


def test_the_agent_may_throw_away_its_own_commit_and_its_own_stash(repo):
    agent = begin(repo)
    agent.write("app/cart.py", "a = 2\n")
    assert not agent.bash("git stash && git stash drop")
    agent.bash("git commit -qm Task")
    agent.bash("sh tool.sh docs/a.md && git commit -qam Slip")
    assert (agent.bash("git reset --hard HEAD~1"), agent.told) == ("", "")


@pytest.mark.parametrize("conflicts", [False, True])
@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_what_git_stashes_by_itself_stays_the_persons(repo, verb, conflicts):
    repo.commit({"docs/long.md": "1\n2\n3\n4\n5\n"})
    agent = begin(repo)
    agent.write("app/cart.py", "a = 2\n")
    agent.bash("git commit -qam Work")
    repo.git("switch", "-q", "main")
    repo.commit(
        {"docs/long.md": "0\n2\n3\n4\n5\n", "app/cart.py": f"a = {3 if conflicts else 1}\n"}
    )
    repo.git("switch", "-q", "-")
    repo.write({"docs/long.md": "1\n2\n3\n4\nmine\n"})
    assert (agent.bash(f"git {verb} --autostash main"), agent.told) == ("", "")
    if conflicts:
        agent.write("app/cart.py", "a = 4\n")
        going_on = f"git add app && GIT_EDITOR=true git {verb} --continue"
        assert (agent.bash(going_on), agent.told) == ("", "")
    assert (repo.path / "docs/long.md").read_text() == "0\n2\n3\n4\nmine\n"
    assert agent.stop() == ""
    assert "a person's uncommitted work" in agent.asks("git restore docs/long.md")


def test_a_task_that_went_with_its_commit_is_put_back_as_advised(repo):
    agent = begin(repo)
    agent.write("app/cart.py", "a = 2\n")
    agent.bash("git commit -qam Work")
    assert not agent.bash("git reset -q --hard main")
    assert "Run `scopegate seal`" in repo.scopegate("check").stdout
    assert not agent.bash("scopegate seal")
    assert repo.check()["reasons"] == []


def test_forgetting_old_sessions_follows_no_link_to_a_persons_folder(repo):
    agent, letter = begin(repo), repo.path.parent / "documents/letter.txt"
    letter.parent.mkdir()
    letter.write_text("mine\n")
    os.utime(letter, (0, 0))
    (repo.path / ".git/scopegate/sessions").symlink_to(letter.parent)
    agent.reply("SessionStart")
    assert letter.read_text() == "mine\n"
