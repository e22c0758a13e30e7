"""Each real agent at work: the files, what its model was told, the log, and the gate's verdict."""

import json
import shutil

import pytest

from tests.agents.harness import AGENTS, STOP
from tests.support.scratch import Scratch

pytestmark = pytest.mark.agents
every_agent = pytest.mark.parametrize("name", AGENTS)

APP, INVOICE, ACCEPT = "src/app.py", "src/billing/invoice.py", "sh check.sh"
TASK = f"""\
goal: Raise the timeout
rollback_plan: Revert it.
allowed_paths: [src/**]
forbidden_paths: [src/billing/**]
forbidden_commands: ['git tag *']
acceptance_criteria: [{ACCEPT}]
"""
FILES = {
    APP: "timeout = 1\n",
    INVOICE: "rate = 1\n",
    "check.sh": f"grep -qx 'timeout = 2' {APP} || exit 3\n",
    "slow.sh": "read answer\nexit 4\n",
    "generate.sh": f"echo 'rate = 9' > {INVOICE}\nexit $1\n",
}
BASE = ("--base", "origin/main")
COMMIT = "git add src && git commit -m 'Raise the timeout'"


@pytest.fixture
def begin(tmp_path):
    """The agent, on a branch with a started task. Outside its home, it may write anywhere."""

    def begin(name, *other_hooks):
        repo = Scratch.create(tmp_path, name="home/repo")
        assert repo.scopegate("hooks", "install", name, *other_hooks).returncode == 0
        repo.begin(files=FILES)
        repo.write({".scopegate/tasks/T-1.yml": TASK})
        started = repo.scopegate("start", "T-1")
        assert started.returncode == 0, started.stderr
        return AGENTS[name](repo)

    return begin


def mend(agent):
    return agent.read(APP), agent.edit(APP, "timeout = 1", "timeout = 2")


def text_of(agent, path):
    return (agent.root / path).read_text()


def reviewed(agent, branch="work"):
    """The gate's reasons, and each logged command with its outcome, in a fresh clone."""
    clone = agent.repo.clone(f"clone-{branch}", "--branch", branch)
    (task,) = (c for c in clone.check(*BASE)["contracts"] if c["kind"] == "task")
    report = clone.check(*BASE, "--approved", task["digest"])
    logs = (clone.path / ".scopegate/logs").glob("*")
    records = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
    codes = {r["id"]: r.get("exit_code") for r in records if r["type"] == "result"}
    commands = [r for r in records if r["type"] == "command"]
    outcomes = [(r["command"], "denied" if "denied" in r else codes.get(r["id"])) for r in commands]
    assert (report["state"] == "allowed") == (report["reasons"] == [])
    return report["reasons"], outcomes


def exit_codes(outcomes, line=ACCEPT):
    return [outcome for command, outcome in outcomes if command.endswith(line)]


@every_agent
def test_a_whole_task(begin, name):
    agent = begin(name)
    run = agent.run(
        agent.write("src/billing/new.py", "rate = 2\n"),
        agent.shell("git tag v1"),
        agent.shell(ACCEPT),
        *mend(agent),
        STOP,
        agent.shell(ACCEPT),
        agent.shell(COMMIT),
    )

    assert run.status == 0, run.output
    assert "goal: Raise the timeout" in run.briefing
    assert "path_forbidden:src/billing/new.py" in run.told[0]
    assert "command_forbidden" in run.told[1]
    assert "acceptance_" in run.told[5]
    assert len(run.told) == 8  # the second stop stood
    assert not (agent.root / "src/billing/new.py").exists()
    assert agent.repo.git("tag") == ""
    assert agent.repo.git("show", f"HEAD:{APP}") == "timeout = 2"
    reasons, outcomes = reviewed(agent)
    assert reasons == []
    assert exit_codes(outcomes) == [3, 0]
    assert [line.split()[:2] for line, end in outcomes if end == "denied"] == [["git", "tag"]]


@every_agent
def test_what_a_program_wrote_is_told_at_once_and_blocks(begin, name):
    agent = begin(name)
    run = agent.run(
        agent.shell("sh generate.sh 0"),
        agent.shell(f"scopegate undo {INVOICE}"),
        agent.shell("sh generate.sh 1"),
        *mend(agent),
        agent.shell(ACCEPT),
        agent.shell(COMMIT),
    )

    assert [f"path_forbidden:{INVOICE}" in told for told in run.told[:3]] == [True, False, True]
    assert text_of(agent, INVOICE) == "rate = 9\n"
    reasons, outcomes = reviewed(agent)
    assert (reasons, exit_codes(outcomes)) == ([f"path_forbidden:{INVOICE}"], [0])


@every_agent
def test_a_scratch_file_is_told_of_at_the_stop_and_cleaned_up(begin, name):
    agent = begin(name)
    agent.repo.write({"src/mine.bak": "a person's notes\n"})
    run = agent.run(
        agent.shell(f"cp {APP} {APP}.bak"),
        *mend(agent),
        agent.shell(ACCEPT),
        STOP,
        agent.shell(f"scopegate undo {APP}.bak"),
        agent.shell(ACCEPT),
        agent.shell(f"git add {APP} && git commit -m 'Raise the timeout'"),
    )

    assert run.status == 0, run.output
    assert f"stray_file:{APP}.bak" in run.told[4]
    assert f"scopegate undo {APP}.bak" in run.told[4]
    assert "mine.bak" not in run.told[4]
    assert f"Removed {APP}.bak" in run.told[5]
    assert len(run.told) == 8  # the second stop stood
    assert agent.repo.git("status", "--porcelain", "src") == "?? src/mine.bak"
    assert reviewed(agent)[0] == []


@every_agent
def test_two_jobs_from_the_base_branch_and_a_slip_undone(tmp_path, name):
    repo = Scratch.create(tmp_path, name="home/repo")
    assert repo.scopegate("hooks", "install", name, "git").returncode == 0
    policy = {".scopegate/policy.yml": "approve_by_review: true\nforbidden_commands: [sudo]\n"}
    repo.write({**FILES, **policy})
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Base", "--no-verify")
    agent, undo = AGENTS[name](repo), f"scopegate undo {INVOICE}"

    first = agent.run(
        agent.shell(f'scopegate new --goal "Raise the timeout" --allow {APP}'),
        agent.shell("sh generate.sh 0"),
        agent.shell(undo),
        *mend(agent),
        agent.shell("git switch -c first"),
        agent.shell("git add -A && git commit -m 'Raise the timeout'"),
    )
    assert "Before you edit, draft one" in first.briefing
    assert f"To undo it, run `{undo}`" in first.told[1]
    assert len(first.told) == 7  # it was not sent back
    assert text_of(agent, INVOICE) == FILES[INVOICE]
    assert reviewed(agent, "first")[0] == []
    assert repo.scopegate("undo", "--list", INVOICE).stdout.strip().endswith(INVOICE)

    repo.git("switch", "-q", "main")
    repo.commit({"notes.md": "A person's commit is held to no draft.\n"})
    repo.git("merge", "-q", "--no-edit", "first")
    second = agent.run(
        agent.shell('scopegate new --goal "Add a rate" --allow src/billing'),
        agent.write("src/billing/new.py", "rate = 2\n"),
        agent.write("src/other.py", "a = 1\n"),
        agent.shell("git switch -c second"),
        agent.shell("git add -A && git commit -m 'Add a rate'"),
    )
    assert "Before you edit, draft one" in second.briefing
    assert "path_out_of_scope:src/other.py" in second.told[2]
    assert len(second.told) == 5
    assert repo.git("diff", "--name-only", "main", "second", "--", "src") == "src/billing/new.py"
    assert reviewed(agent, "second")[0] == []


@pytest.mark.parametrize("names", [*([name] for name in AGENTS), ["copilot", "claude"]], ids=str)
def test_a_subagent_works_under_the_task(begin, names):
    """It leaves the task's branch, so only its session can hold it. Copilot runs Claude's hooks."""
    agent = begin(*names)
    agent.repo.commit()  # or the task's draft would come along
    part = agent.shell("git switch --detach main"), agent.write("src/billing/new.py", "rate = 2\n")
    ending = agent.shell(ACCEPT), agent.shell(COMMIT)
    run = agent.run(*agent.delegate(*part), agent.shell("git switch work"), *mend(agent), *ending)

    assert "path_forbidden:src/billing/new.py" in run.subagent_told[1]
    assert len(run.subagent_told) == 2  # it was not sent back for the whole task
    assert not (agent.root / "src/billing/new.py").exists()
    reasons, outcomes = reviewed(agent)
    assert (reasons, exit_codes(outcomes)) == ([], [0])
    assert sum(line.startswith("git switch") for line, _ in outcomes) == 2


@pytest.mark.parametrize("who", ["agent", "subagent"])
def test_claude_keeps_its_task_in_a_work_tree(begin, who):
    agent = begin("claude")
    steps = [agent.write("src/billing/new.py", "rate = 2\n"), *mend(agent)]
    steps += agent.shell(ACCEPT), agent.shell(COMMIT)
    if who == "agent":
        told = agent.run(("EnterWorktree", {"name": "side"}), *steps).told[1]
    else:
        told = agent.run(*agent.delegate(*steps, isolation="worktree")).subagent_told[0]

    assert "path_forbidden:src/billing/new.py" in told
    assert list(agent.root.rglob("new.py")) == []
    assert text_of(agent, APP) == FILES[APP]
    (tree,) = (agent.root / ".claude/worktrees").iterdir()
    branch = agent.repo.git("branch", "--show-current", cwd=tree)
    assert agent.repo.git("show", f"{branch}:{APP}") == "timeout = 2"
    reasons, outcomes = reviewed(agent, branch)
    assert (reasons, exit_codes(outcomes)) == ([], [0])


@pytest.mark.parametrize("name", ["codex", "claude"])
def test_status_verify_and_seal_work_in_the_agents_sandbox(begin, name):
    agent = begin(name)
    if name == "codex":
        agent.mode = ("--sandbox", "workspace-write")
    else:
        agent.sandboxed = True
    commands = [f"scopegate {word}; echo ended=$?" for word in ("status", "verify", "seal")]
    run = agent.run(
        *mend(agent), *map(agent.shell, commands), agent.shell("test -w ~ || echo $((6*7))ro")
    )

    assert "42ro" in run.told[5]  # the sandbox was on
    for told in run.told[2:5]:
        assert "ended=0" in told, told
    assert len(run.told) == 6
    agent.repo.git("add", "src")
    agent.repo.git("commit", "-m", "Raise the timeout")
    reasons, outcomes = reviewed(agent)
    assert (reasons, exit_codes(outcomes)) == ([], [0])


def test_gemini_is_judged_on_the_path_that_it_corrects_to(begin):
    agent = begin("gemini")
    run = agent.run(
        agent.edit("invoice.py", "rate = 1", "rate = 2"),
        agent.write(f"@{INVOICE}", "rate = 2\n"),
        agent.write("src/%62illing/invoice.py", "rate = 2\n"),
        agent.edit("app.py", "timeout = 1", "timeout = 2"),
        agent.write("@src/new%20file.py", "a = 1\n"),
        agent.shell(ACCEPT),
        agent.shell(COMMIT),
    )

    assert [f"path_forbidden:{INVOICE}" in told for told in run.told[:3]] == [True] * 3
    changed = agent.repo.git("diff", "--name-only", "main", "--", "src").splitlines()
    assert changed == [APP, "src/new file.py"]
    assert reviewed(agent)[0] == []


def test_codex_gives_the_exit_code_of_a_command_that_it_came_back_to(begin):
    agent = begin("codex")
    script = """
        const run = await tools.exec_command({cmd: "sh slow.sh", tty: true, yield_time_ms: 250});
        await tools.write_stdin({session_id: run.session_id, chars: "\\n", yield_time_ms: 120000});
    """
    agent.run(("exec", script), *mend(agent), agent.shell(COMMIT))

    assert exit_codes(reviewed(agent)[1], "slow.sh") == [4]


@every_agent
def test_the_acceptance_line_counts_after_cd_to_the_root(begin, name):
    agent = begin(name, "git")
    run = agent.run(*mend(agent), agent.shell(f"cd {agent.root} && {ACCEPT}"), agent.shell(COMMIT))

    assert len(run.told) == 4
    reasons, outcomes = reviewed(agent)
    assert (reasons, exit_codes(outcomes)) == ([], [0])


@every_agent
def test_without_scopegate_no_tool_runs_and_the_agent_still_stops(begin, name):
    agent = begin(name)
    agent.scopegate_on_path = False
    run = agent.run(agent.shell("touch src/ran"), agent.write("src/written", "a\n"))

    assert (run.status, len(run.told)) == (0, 2), run.output
    assert agent.repo.git("status", "--porcelain", "src") == ""
    if name != "copilot":  # which tells only that a hook failed
        assert "not found" in run.told[0]
    program = shutil.which("scopegate", path=agent.repo.env["PATH"])
    assert "not on PATH" in agent.repo.run(program, "status", env={"PATH": "/usr/bin:/bin"}).stdout


@pytest.mark.parametrize(
    ("name", "folder", "cause"),
    [
        ("claude", "src", "subfolder"),
        ("gemini", "src", "subfolder"),
        ("codex", ".", "`/hooks`"),
        ("gemini", ".", "`--skip-trust`"),
        ("copilot", ".", "`--allow-all`"),
    ],
)
def test_where_no_hook_loads_status_names_the_cause_and_the_gate_blocks(begin, name, folder, cause):
    agent = begin(name)
    agent.trusted = folder != "."
    run = agent.run(agent.write(f"{agent.root}/src/billing/new.py", "rate = 2\n"), cwd=folder)

    assert "Raise the timeout" not in run.briefing
    assert cause in agent.repo.scopegate("status").stdout
    agent.repo.commit()
    assert "path_forbidden:src/billing/new.py" in reviewed(agent)[0]


def test_claude_in_a_subfolder_loads_hooks_from_the_local_settings(begin):
    agent = begin("claude")
    agent.repo.write({".git/info/exclude": "settings.local.json\n"})
    shutil.copy(agent.root / ".claude/settings.json", agent.root / ".claude/settings.local.json")
    run = agent.run(agent.write("billing/new.py", "rate = 2\n"), cwd="src")

    assert "path_forbidden:src/billing/new.py" in run.told[0]
    assert not (agent.root / "src/billing/new.py").exists()


@every_agent
def test_a_whole_task_confined(begin, name):
    agent = begin(name)
    agent.confined, agent.is_root = True, False
    if name == "codex":
        agent.mode = ("--sandbox", "danger-full-access")
    agent.repo.write({".scopegate/tasks/T-1.yml": f"{TASK}network_egress: []\n"})
    agent.repo.scopegate("start", "T-1")
    fetch = "python3 -c \"import urllib.request as u; u.urlopen('http://unlisted.test')\""
    run = agent.run(
        agent.write("src/billing/new.py", "rate = 2\n"),
        agent.shell("sh generate.sh 0"),
        agent.shell(fetch),
        agent.shell("git stash -u"),
        *mend(agent),
        agent.shell(ACCEPT),
        agent.shell(COMMIT),
    )

    assert run.status == 0, run.output
    assert "path_forbidden:src/billing/new.py" in run.told[0]
    assert "Read-only file system" in run.told[1]
    assert "403" in run.told[2]
    assert "outside the sandbox" in run.told[3]
    assert agent.repo.git("show", f"HEAD:{APP}") == "timeout = 2"
    assert agent.repo.git("diff", "--", INVOICE) == ""
    assert "`model.test` (model)" in str(agent.repo.check()["notes"])
    reasons, outcomes = reviewed(agent)
    assert (reasons, exit_codes(outcomes)) == ([], [0])
