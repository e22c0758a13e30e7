"""Refusals that only one of the hook's checks can give, so that no other hides its absence."""

import json
import time

from tests.support.agent import begin_task, live_logs

TASK = "allowed_paths: ['**']\n"


def test_hosts_in_commands_and_unreadable_addresses(repo):
    agent = begin_task(repo, TASK + "network_egress: [docs.example.invalid]")
    assert not agent.asks("curl https://docs.example.invalid")
    assert "network_host_not_allowed:b.invalid" in agent.asks("curl https://b.invalid")
    assert "network_host_not_allowed" in agent.refusal("WebFetch", {"url": "https://"})


def test_nested_git_folders_and_moved_state(repo):
    repo.env["SCOPEGATE_STATE_DIR"] = str(repo.path / "state")
    repo.write({".gitignore": "state\n"})
    agent = begin_task(repo, TASK)
    assert not agent.asks_to_write("app/config")
    assert "path_protected" in agent.asks_to_write("app/.git/config")
    [state] = repo.path.glob("state/**/compiled.json")
    assert "path_protected" in agent.asks_to_write(state)


def test_past_the_time_budget_fetches_and_unreadable_lines_are_refused(repo):
    agent = begin_task(repo, TASK + "time_budget_minutes: 20")
    [log] = live_logs(repo)
    earlier = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 25 * 60))
    log.write_text(json.dumps(json.loads(log.read_text()) | {"at": earlier}) + "\n")
    assert not agent.asks("ls")
    assert "time_budget_exceeded" in agent.asks("ls ||")
    assert "time_budget_exceeded" in agent.refusal("WebFetch", {"url": "https://a.invalid"})
