"""What the hook refuses, and what it lets through."""

import json
import re
import subprocess
import sys
import time

import pytest

from scopegate.agents.registry import AGENTS
from tests.agents.dialects import DIALECTS
from tests.support.agent import TASK, TASK_FILE, Agent, begin_task, live_logs, state_of
from tests.support.scratch import Scratch


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("guard"))
    task = TASK.replace("[app]", "[app, .github/**, .claude/**, '.scopegate/**']")
    agent = begin_task(repo, task + "network_egress: [docs.example.com]\n")
    (repo.path / "app/door").symlink_to("../vault")
    (repo.path / "app/out").symlink_to("/srv")
    repo.write(
        {"app/old/a.py": "", "stray.txt": "", "secret.pem": "", ".git/info/exclude": "*.pem"}
    )
    return agent


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("app/new/a.py", None),
        (".github/workflows/ci.yml", None),
        ("/tmp/scratch.txt", None),
        ("../home/.claude/plans/plan.md", None),
        ("../home/.claude/projects/p/memory/notes.md", None),
        ("docs/a.md", "path_out_of_scope:docs/a.md"),
        ("app/../vault/key", "path_forbidden:vault/key"),
        ("app/door/new", "path_forbidden:vault/new"),
        ("app/out/a", "path_out_of_scope:/srv/a"),
        ("../home/.bashrc", "path_out_of_scope"),
        ("../home/.claude/settings.json", "path_out_of_scope"),
        (".gitlab-ci.yml", "path_protected"),
        (".claude/settings.local.json", "path_protected"),
        (".github/hooks/a.json", "path_protected"),
        (".git/scopegate/x", "path_protected"),
        (".git/hooks/pre-commit", "path_protected"),
        (".scopegate/logs/mine.jsonl", "path_protected"),
        (TASK_FILE, "contract_modified:T"),
    ],
)
def test_edits(agent, path, code):
    refusal = agent.asks_to_write(path)
    assert code in refusal if code else refusal == ""


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("cd app && echo x > a.py", None),
        ("rm -r app/old app/door", None),
        ("cp docs/a.md app", None),
        ("rm stray.txt", "path_out_of_scope:stray.txt"),
        ("cd app\ntouch a", None),
        ("cd nowhere; touch a", "path_out_of_scope"),
        ("mkdir -p app/a/b", None),
        ("mkdir vault/a", "path_forbidden"),
        ("mkdir lib", "path_out_of_scope"),
        (f"git add {TASK_FILE} && git restore {TASK_FILE}", None),
        (f"git restore --source=HEAD~1 {TASK_FILE}", "contract_modified:T"),
        ("sh app/tool --of=.claude/settings.json", "path_protected"),
        ("rm -rf __pycache__", None),
        ("scopegate check | head", None),
        ("echo x >> docs/a.md", "path_out_of_scope:docs/a.md"),
        ("echo x > app/door/key", "path_forbidden:vault/key"),
        ("sed -i s/a/b/ */key", "path_forbidden:vault/key"),
        ("rm -rf docs", "path_out_of_scope:docs/a.md"),
        ("git mv vault/key app/key", "path_forbidden:vault/key"),
        ("rm secret.pem", "path_forbidden:secret.pem"),
        (f"rm {TASK_FILE}", "contract_modified:T"),
        ("rm -r .scopegate/tasks", "contract_modified:T"),
        ("sh -c 'scopegate start T'", "for a person"),
        ("gh pr comment 1 --body '/scopegate approve abc'", "for a person"),
        ("scopegate feature next; scopegate feature next", "for a person"),
        ("git push origin HEAD:main", "command_not_allowed"),
    ],
)
def test_commands(agent, command, code):
    refusal = agent.asks(command)
    assert code in refusal if code else refusal == ""


def test_fetches_and_comments(agent):
    assert not agent.refusal("WebFetch", {"url": "https://docs.example.com/a"})
    refusal = agent.refusal("WebFetch", {"url": "https://docs.example.com@other.test/"})
    assert "network_host_not_allowed:other.test" in refusal
    assert "may contact: docs.example.com" in refusal
    assert agent.refusal("mcp__github__add_issue_comment", {"body": "/scopegate approve abc"})


def test_leaving_the_project_does_not_shed_it(agent):
    assert "path_forbidden" in agent.asks_to_write("vault/key", cwd="/")


def test_slips_pass_until_the_budget_is_spent_and_come_back_when_undone(repo):
    agent = begin_task(repo, TASK + "violation_budget: 1\nwarn_paths: docs")
    assert [bool(agent.write(p, "x")) for p in ("a", "docs/b", "a", "b", "app/c")] == [
        0,
        0,
        0,
        1,
        0,
    ]
    agent.bash("rm a")
    repo.scopegate("checkpoint")
    assert not agent.write("b", "x")


def test_past_the_time_budget_work_can_only_be_saved(repo):
    agent = begin_task(repo, TASK + "time_budget_minutes: 20\n")
    [log] = live_logs(repo)
    earlier = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 25 * 60))
    log.write_text(json.dumps(json.loads(log.read_text()) | {"at": earlier}) + "\n")
    for refusal in (
        agent.asks("sh app/t"),
        agent.asks("echo > app/a"),
        agent.asks_to_write("app/a"),
    ):
        assert "time_budget_exceeded" in refusal
    assert not agent.bash("git status && git commit -qam Save")
    assert repo.check()["reasons"] == ["time_budget_exceeded"]
    repo.scopegate("start", "T")
    assert not agent.asks("sh app/t")
    assert repo.check()["reasons"] == []


def test_one_feature_a_branch(repo):
    agent = begin_task(repo)
    assert not agent.asks("scopegate feature next")
    assert "second" in agent.asks("scopegate feature next")


def test_a_required_task_is_drafted_by_the_agent_then_pinned(repo):
    agent = begin_task(repo, None, "require_task: true\nrequired_fields: [owner]\n")
    assert "scopegate new" in agent.reply("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert "task_missing" in agent.write("app/a", "")
    agent.bash("perl -e 'open F, q(>app/a)'")
    assert "task_missing" in agent.stop()
    assert not agent.write(TASK_FILE, "allowed_paths: *.py\n")
    broken = agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert (broken.returncode, f"{TASK_FILE}:1" in broken.stderr) == (2, True)
    assert not agent.write(TASK_FILE, TASK)
    assert not agent.write(TASK_FILE, TASK + "owner: cart-team\n")
    assert "contract_modified:T" in agent.write(TASK_FILE, "allowed_paths: '**'")
    repo.write({TASK_FILE: "allowed_paths: '**'"})
    assert "path_out_of_scope" in agent.asks_to_write("docs/a.md")
    assert "task_missing" in Agent(repo, "another session").asks_to_write("docs/a.md")
    assert repo.check()["reasons"] == ["contract_unapproved:T", "contract_modified:T"]
    assert state_of(repo) == ("T", "RUNNING")


def test_with_no_contract_nothing_happens(repo):
    agent = begin_task(repo, None, None)
    assert not agent.asks("rm -rf / && scopegate close")
    assert agent.reply("SessionStart") == agent.reply("Stop") == {}
    assert not (repo.path / ".git/scopegate").exists()


def test_a_new_policy_on_the_base_takes_hold_at_once(repo):
    agent = begin_task(repo, None, None)
    repo.on_main({".scopegate/policy.yml": "forbidden_paths: docs"})
    assert "path_forbidden" in agent.asks_to_write("docs/a.md")
    repo.on_main({".scopegate/policy.yml": "forbidden_paths: app"})
    assert not agent.asks_to_write("docs/a.md")


def test_a_cloud_job_seals_every_record_even_in_a_shallow_clone(repo):
    begin_task(repo, None, "forbidden_paths: vault\nmax_commands: 9")
    repo.commit({".gitignore": "logs/\n"})
    job = repo.clone("job", "--depth=1")
    agent = Agent(job)
    assert "path_forbidden" in agent.asks_to_write("vault/key")
    job.env = job.env | {"COPILOT_AGENT_PROMPT": "Fix it"}
    agent.bash("ls")
    assert job.git("status", "--porcelain") == ""
    agent.write("app/a", "")
    assert '"command":"ls"' in job.git("diff", "--cached")


def test_a_call_loads_no_parser_and_runs_no_git(repo):
    agent = begin_task(repo, TASK + "network_egress: []\nmax_commands: 9\n")
    heavy = {"yaml", "pathspec", "bracex", "git", "requests", "subprocess", "argparse", "hashlib"}
    heavy |= {"tempfile", "pathlib", "datetime", "dataclasses", "scopegate.core.catalogue"}

    def loaded(tool, **given):
        done = agent.send(
            "PreToolUse", env={"PYTHONPROFILEIMPORTTIME": "1"}, tool_name=tool, tool_input=given
        )
        assert (done.returncode, done.stdout) == (0, "")
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    loaded("Edit", file_path="app/a")  # which has uncommitted work to hash and save
    edit, command = loaded("Edit", file_path="app/a"), loaded("Bash", command="ls | sort")
    assert heavy & (edit | command) == set()
    assert {"scopegate.shell.parser", "scopegate.shell.lexer"} <= command - edit
    assert not [name for name in edit | command if name.startswith("scopegate.gate")]
    rules = {name.rpartition(".")[2] for name in edit | command if ".core.rules." in name}
    assert rules == {"paths", "budgets", "commands"}


@pytest.mark.parametrize("name", AGENTS)
def test_a_call_loads_only_its_own_agent(repo, name):
    begin_task(repo, TASK)
    says = DIALECTS[name](str(repo.path))
    payload = json.dumps(says.before(says.edit("app/a"), "id"))
    script = "import sys, scopegate.cli as cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, "hook", name],
        input=payload,
        cwd=repo.path,
        env=repo.env,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [a for a in AGENTS if f"scopegate.agents.{a}" in done.stdout.split()] == [name]


@pytest.mark.parametrize(
    "command", ["git switch -qc next main", "git checkout -b next", "git branch -m work next"]
)
def test_a_task_follows_the_agent_onto_its_new_branch(repo, command):
    agent = begin_task(repo, "allowed_paths: app\nmax_commands: 2")
    agent.bash("true")
    assert not agent.bash(command)
    assert "max_commands_exceeded" in agent.asks("true")
    assert (repo.git("branch", "--show-current"), repo.check()["reasons"]) == ("next", [])


def test_a_task_begun_on_the_base_branch_moves_off_it(repo):
    agent = begin_task(repo, None)
    repo.git("switch", "-q", "main")
    repo.write({TASK_FILE: TASK})
    repo.scopegate("start", "T")
    for command in ("git switch -qc next", "git commit -qm Begin"):
        assert not agent.bash(command)
    assert repo.check()["reasons"] == []
    repo.git("switch", "-q", "main")
    assert (state_of(repo), repo.check()["reasons"]) == ((None, None), [])


def test_the_advice_at_the_stop_undoes_a_slip(repo):
    agent = begin_task(repo)
    repo.write({"app/slip.sh": "echo slip >> docs/a.md; git commit -qam slip; touch 'new file'"})
    agent.bash("sh app/slip.sh")
    for command in re.findall("To undo it, run `(.*)`", agent.stop()):
        assert not agent.bash(command)
    assert repo.check()["reasons"] == []


def test_a_cd_back_is_followed_from_where_the_first_one_really_leads(repo):
    agent = begin_task(repo, TASK)
    repo.write({"app/a": ""})
    assert not agent.asks("cd app; ls; cd ..; echo > app/b")
    assert re.search(r"/home/\.bashrc|~/\.bashrc", agent.asks("cd no; cd ..; echo > home/.bashrc"))


def loaded_by(repo, payload):
    script = "import sys, scopegate.cli as cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, "hook", "claude"],
        input=json.dumps(payload),
        cwd=repo.path,
        env=repo.env,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return {name.removeprefix("scopegate.") for name in done.stdout.splitlines()[-1].split()}


def test_a_hook_loads_only_what_its_call_needs(repo):
    agent = begin_task(repo, "allowed_paths: app\nforbidden_paths: '*.pem'")
    (repo.path / "notes.txt").write_text("a person's work\n")
    agent.bash("make")
    says = DIALECTS["claude"](str(repo.path))
    call = {"session_id": "s", "cwd": str(repo.path), "tool_name": "Bash", "tool_use_id": "one"}
    call["tool_input"] = {"command": "make all"}

    before = loaded_by(repo, call | {"hook_event_name": "PreToolUse"})
    after = loaded_by(repo, call | {"hook_event_name": "PostToolUse", "tool_response": {}})
    forbidden = loaded_by(repo, says.before(says.edit("app/key.pem"), "id"))

    assert "state.store" in before and not before & {"guard.outcome", "yaml"}
    assert "guard.outcome" in after
    assert not after & {"guard.judge", "core.contract", "state.store", "shell.analyse"}
    assert "guard.judge" in forbidden and not forbidden & {"yaml", "shell.analyse"}
    out_of_scope = loaded_by(repo, says.before(says.edit("lib/a.py"), "id"))
    assert "guard.widening" in out_of_scope and not out_of_scope & {"yaml", "hashlib"}
