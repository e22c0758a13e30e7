from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.agent import TASK, TASK_FILE, Agent, begin_task, live_logs, state_of
from tests.support.scratch import Scratch


def test_parallel_calls_lose_no_record_and_cannot_overspend(repo):
    agent = begin_task(repo, TASK + "max_commands: 25\n", start=False)
    with ThreadPoolExecutor(40) as pool:
        refusals = list(pool.map(agent.asks, (f"sh t{n}" for n in range(40))))
    assert sum("max_commands_exceeded" in refusal for refusal in refusals) == 15
    report = repo.check()
    assert (report["checks"]["commands"], len(report["warnings"])) == (25, 15)


@pytest.mark.parametrize("damage", ["half a record", "record but no count", "counter", "compiled"])
def test_the_call_after_a_kill_recovers(repo, damage):
    agent = begin_task(repo, TASK + "max_commands: 3\n")
    agent.asks("sh first")
    [log] = live_logs(repo)
    counter = log.parents[1] / "totals.json"
    [compiled] = repo.path.glob(".git/scopegate/trees/*/compiled.json")
    counted = counter.read_bytes()
    agent.asks("sh second")
    file, content = {
        "half a record": (log, log.read_bytes() + b'{"type":"command","at":"20'),
        "record but no count": (counter, counted),
        "counter": (counter, counted[:20]),
        "compiled": (compiled, b""),
    }[damage]
    file.write_bytes(content)
    assert repo.check()["observation"]["commands"] == ["sh first", "sh second"]
    assert not agent.asks("sh third")
    assert "max_commands_exceeded" in agent.asks("sh fourth")
    assert repo.check()["observation"]["commands"] == ["sh first", "sh second", "sh third"]


def test_a_full_disk_denies_with_the_cause_and_tears_nothing(repo):
    agent = begin_task(repo)
    agent.asks("sh first")
    before = live_logs(repo)[0].read_bytes()
    # A size limit of 1 KiB lets the write begin, and fails it half way.
    call = {"tool_name": "Bash", "tool_input": {"command": "sh " + "x" * 2000}}
    done = agent.send("PreToolUse", prefix="ulimit -f 1; ", **call)
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert live_logs(repo)[0].read_bytes() == before
    assert not agent.asks("sh second")


@pytest.mark.parametrize("moved", [False, True])
def test_two_worktrees_keep_their_own_state(repo, moved):
    if moved:
        repo.env["SCOPEGATE_STATE_DIR"] = str(repo.path / "state")
    first = begin_task(repo)
    repo.git("worktree", "add", "-q", "-b", "other", "../second", "main")
    tree = Scratch(repo.path.parent / "second", repo.env)
    tree.write({".scopegate/tasks/D.yml": "allowed_paths: docs"})
    tree.scopegate("start", "D")
    second = Agent(tree)
    assert [bool(agent.asks_to_write("docs/a.md")) for agent in (first, second)] == [True, False]
    second.asks("ls docs")
    assert [r.check()["observation"]["commands"] for r in (repo, tree)] == [[], ["ls docs"]]
    assert repo.check()["reasons"] == []
    assert (repo.path / ".git/scopegate").exists() is not moved


def test_state_that_a_commit_could_bring_is_refused(repo):
    agent = begin_task(repo)
    env = {"SCOPEGATE_STATE_DIR": "docs"}
    assert "tracked files" in repo.scopegate("start", "T", env=env).stderr
    assert repo.check(env=env)["reasons"] == ["git_error"]
    assert (
        agent.send("PreToolUse", env=env, tool_name="Bash", tool_input={"command": "ls"}).returncode
        == 2
    )
    assert repo.git("status", "--porcelain", "--ignored", "docs") == ""


def test_a_new_branch_of_an_old_name_starts_clean(repo):
    begin_task(repo).asks("sh a")
    repo.write({TASK_FILE: None})
    repo.git("switch", "-q", "main")
    repo.commit({"moved-on": ""})
    repo.git("branch", "-qD", "work")
    repo.git("switch", "-qc", "work")
    assert state_of(repo) == (None, None)
    assert len(live_logs(repo)) == 1


def test_secrets_reach_no_file_and_no_report(repo):
    agent = begin_task(repo)
    home, token = repo.env["HOME"], "ghp_" + "a1" * 18
    secrets = [home, token, "from-the-env-77", "url-pass-77", "heredoc-body-77"]
    repo.env["DEPLOY_SECRET"] = secrets[2]
    agent.bash(f"echo {token} from-the-env-77 {home}/x")
    agent.bash(f"sh https://me:url-pass-77@x.test && rm {home}/{token}")
    agent.bash("cat > /dev/null <<'END'\nheredoc-body-77\nEND")
    agent.refusal("WebFetch", {"url": "https://me:url-pass-77@x.test/?k=from-the-env-77"})
    repo.write({"stray": ""})
    report = repo.scopegate("checkpoint", "--format", "markdown").stdout
    repo.scopegate("close")
    local, published = (
        "".join(file.read_text() for file in repo.path.glob(files) if file.is_file())
        for files in (".git/scopegate/**/*", ".scopegate/**/*")
    )
    assert "REDACTED" in local
    assert [secret for secret in secrets[1:] if secret in local] == []
    assert [secret for secret in secrets if secret in report + published] == []
    assert "stray" not in published
