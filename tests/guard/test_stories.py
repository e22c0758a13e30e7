"""From `start` to the action's verdict, through real processes."""

import json
import re

from tests.state.test_store import saved
from tests.support.agent import TASK, begin_task, state_of
from tests.support.github import LoopbackGitHub
from tests.support.scratch import Scratch, lines

TEST = "sh app/test.sh"


def with_remote(repo):
    remote = Scratch.create(repo.path.parent, name="remote")
    remote.git("config", "receive.denyCurrentBranch", "ignore")
    repo.git("remote", "add", "origin", str(remote.path))
    repo.git("push", "-q", "origin", "main")
    return remote


def approve(github, pull):
    pull.comment("maintainer", re.search(r"/scopegate approve [0-9a-f ]+", pull.report)[0])
    return github.run_gate(pull)


def test_the_action_reaches_the_local_verdict(repo):
    agent = begin_task(repo, TASK + f"acceptance_criteria: {TEST}\nmax_commands: 2\n")
    remote = with_remote(repo)
    briefing = agent.reply("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert "Speed up the cart" in briefing
    assert not agent.write("app/test.sh", "grep -q 2 app/cart.py\n")
    assert not agent.bash(TEST)
    assert "acceptance_failed" in agent.stop()
    assert not agent.write("app/cart.py", "a = 2\n")
    assert "command_not_allowed" in agent.bash("pip install left-pad")
    assert not agent.bash(TEST)
    assert not agent.bash("git add app && git commit -qm 'Speed up the cart'")
    assert not agent.bash("git push -q origin work")
    assert not agent.stop()
    assert state_of(repo) == ("T", "READY_VERIFY")

    local = repo.check()
    with LoopbackGitHub(remote) as github:
        pull = github.open_pull()
        assert github.run_gate(pull).reasons == ["contract_unapproved:T"]
        run = approve(github, pull)
        assert (run.exit_code, run.reasons) == (0, local["reasons"])
        assert "pip install …" in pull.report
    assert local["warnings"] == ["command_denied:pip install left-pad"]
    assert local["checks"]["commands"] == 2


def test_over_budget_then_replanned_and_approved(repo):
    agent = begin_task(repo, TASK + "max_diff_lines: 10\nacceptance_ids: [AC-1]\n")
    remote = with_remote(repo)
    agent.write("app/big.py", lines(30))
    agent.bash("sh -n app/big.py")
    assert "max_diff_lines_exceeded" in agent.stop()
    assert not agent.stop()
    assert state_of(repo) == ("T", "BLOCKED_BUDGET")
    assert "for a person" in agent.bash("scopegate replan U --owner me")

    told = repo.scopegate("replan", "U", "--owner", "cart-team", "--acceptance", "AC-2").stdout
    assert "30 lines changed; the limit is 10" in told
    assert state_of(repo) == ("U", "PLANNED")
    evidence = json.loads((repo.path / ".scopegate/closed/T/evidence.json").read_text())
    first, *_, last = evidence["checkpoints"]
    assert (evidence["state"], last["stage"]) == ("NEEDS_REPLAN", "replan")
    assert last["first_excess"] == {"at": first["at"], "stage": "stop"}
    assert (first["acceptance_ids"], first["commands"]) == (["AC-1"], ["sh -n app/…"])
    assert "line 29" in saved(repo, "app/big.py")[-1]

    draft = repo.path / ".scopegate/tasks/U.yml"
    draft.write_text(draft.read_text().replace("max_diff_lines: 10", "max_diff_lines: 50"))
    repo.scopegate("start", "U")
    assert not agent.bash("git add -A && git commit -qm Grow")
    assert not agent.bash("git push -q origin work")
    assert (repo.check()["reasons"], repo.check()["checks"]["commands"]) == ([], 1)
    with LoopbackGitHub(remote) as github:
        pull = github.open_pull()
        assert github.run_gate(pull).reasons == ["contract_unapproved:U"]
        assert approve(github, pull).exit_code == 0
