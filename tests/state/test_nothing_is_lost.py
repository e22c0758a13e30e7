import itertools
import json
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.agent import TASK, TASK_FILE, Agent, begin_task, live_logs, state_of
from tests.support.scratch import PROJECT, Scratch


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
    third = agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "sh third"})
    assert (third.returncode, third.stdout) == (0, "")
    assert (file.name in third.stderr) == (damage == "counter")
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


# Runs scopegate, and kills it just before its Nth change to a file, git's included.
KILLED_AT = """
import os, sys
from scopegate.cli import run

left, root = int(sys.argv.pop(1)), os.getcwd()

def count(event, args):
    global left
    opens = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    writes = (opens or event in ("os.rename", "os.remove")) and str(args[0]).startswith(root)
    runs = event == "subprocess.Popen" and root == str(args[2] or root)
    if writes or (runs and {"update-index", "--local"} & set(args[1])):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)

sys.addaudithook(count)
run()
"""


@pytest.mark.parametrize("command", ["start T", "seal", "close", "replan U --owner lead"])
def test_a_command_killed_at_any_write_can_be_run_again(repo, command):
    agent = begin_task(repo, start=command != "start T")
    if command != "start T":
        agent.bash("sh a")

    def outcome(copy):
        report = copy.check()
        files = [line.split(".")[:2] for line in copy.git("status", "--porcelain").splitlines()]
        return report["reasons"], report["observation"]["commands"], files

    outcomes = []
    for writes in itertools.count():
        copy = Scratch(shutil.copytree(repo.path, repo.path.with_name(f"{writes}")), repo.env)
        done = copy.run(sys.executable, "-c", KILLED_AT, str(writes), *command.split())
        again = copy.scopegate(*command.split()) if done.returncode == -signal.SIGKILL else done
        assert again.returncode == 0 or "already closed" in again.stderr, (writes, again.stderr)
        outcomes.append(outcome(copy))
        if again is done:
            break
    assert len(outcomes) > 3
    assert outcomes == [outcomes[-1]] * len(outcomes)


def test_deleting_any_cache_leaves_the_budgets_spent(repo):
    agent = begin_task(repo, TASK + "violation_budget: 1\nmax_commands: 1\n")
    assert not agent.write("docs/slip.md", "") + agent.bash("sh a")
    caches = [f for f in repo.path.glob(".git/scopegate/**/*.json") if f.name != "task.json"]
    assert len(caches) >= 5
    for cache in caches:
        cache.unlink()
        assert "violation_budget_exceeded" in agent.asks_to_write("docs/another.md"), cache
        assert "max_commands_exceeded" in agent.asks("sh b"), cache


def test_state_from_a_later_release_is_a_clear_error_and_is_left_alone(repo):
    agent = begin_task(repo)
    [file] = repo.path.glob(".git/scopegate/*/task.json")
    file.write_text(later := '{"version": 3}')
    hook = agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    for done in (hook, repo.scopegate("check"), repo.scopegate("start", "T")):
        assert (done.returncode, "a later scopegate" in done.stdout + done.stderr) == (2, True)
    assert file.read_text() == later


def test_replan_keeps_granted_time(repo):
    begin_task(repo, TASK + "time_budget_minutes: 100\n")
    for command in ("start T", "replan U --owner lead", "start U"):
        assert repo.scopegate(*command.split()).returncode == 0
    status = json.loads(repo.scopegate("status", "--format", "json").stdout)
    assert 190 < status["left"]["elapsed_minutes"] <= 200


def test_a_sparse_checkout_does_not_look_like_an_edited_task(repo):
    agent = begin_task(repo)
    agent.bash("git commit -qm task")
    repo.git("sparse-checkout", "set", "app", ".claude")
    assert not (repo.path / TASK_FILE).exists()
    assert not agent.write("app/cart.py", "a = 2\n") + agent.bash("git commit -qam work")
    assert (repo.check()["reasons"], agent.stop()) == ([], "")
    gate = repo.clone("fresh").check("--base", "origin/main")
    assert (gate["reasons"], gate["checks"]["commands"]) == (["contract_unapproved:T"], 0)


@pytest.mark.tools
def test_under_reftable_the_hook_sees_a_new_policy_and_a_renamed_branch(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(PROJECT / ".tools/git/bin"), prepend=os.pathsep)
    repo = Scratch.create(tmp_path, "--ref-format=reftable")
    agent = begin_task(repo)
    repo.commit()
    assert not agent.asks_to_write("app/cart.py")
    repo.on_main({".scopegate/policy.yml": "forbidden_paths: [app/cart.py]"})
    assert "path_forbidden" in agent.asks_to_write("app/cart.py")
    repo.git("branch", "-m", "renamed")
    assert state_of(repo) == ("T", "RUNNING")


def test_evidence_lists_each_command_and_path_a_fixed_number_of_times(repo):
    agent = begin_task(repo)
    for number in range(5):
        agent.asks("sh docs/a.md")
        repo.write({f"stray-{number}": ""})
        repo.git("add", "-A")
        repo.scopegate("checkpoint")
    repo.scopegate("close")
    evidence = (repo.path / ".scopegate/closed/T/evidence.json").read_text()
    assert len(json.loads(evidence)["checkpoints"]) == 6
    # When it is new, and in the last checkpoint, which is whole.
    assert evidence.count("sh docs/a.md") == 2 * 5
    assert evidence.count("stray-0") == evidence.count("stray-4") > 0
