"""`scopegate widen`: what it changes, what it refuses, and who may run it."""

import json
import shlex

import pytest

from scopegate.core.catalogue import CATALOGUE
from scopegate.core.rules.budgets import BUDGETS
from scopegate.guard.widening import TaskAdditions
from tests.support.agent import PRESETS, TASK, TASK_FILE, begin_task

POLICY = """\
allowed_paths: [app, docs, tests]
forbidden_paths: [docs/legal]
forbidden_commands: ['git tag *']
network_egress: ['*.example.com']
max_files_changed: 20
"""
LIMITED = TASK + "network_egress: []\nmax_files_changed: 2\nmax_diff_lines: 50\n"
WIDEN = "scopegate widen docs --why 'It is documented'"


def widen(repo, *words):
    return repo.scopegate("widen", *words, "--why", "It is needed")


def task_text(repo):
    return (repo.path / TASK_FILE).read_bytes().decode()


def answer(agent, command, mode="default", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "permission_mode": mode}
    reply = agent.reply("PreToolUse", **call, **fields)
    return reply.get("hookSpecificOutput", reply).get("permissionDecision")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("allowed_paths: [app] # cart\n", 'allowed_paths: [app, "docs"] # cart\n'),
        ("allowed_files: app # cart\n", 'allowed_files: ["app", "docs"] # cart\n'),
        ("allowed_paths: [] # é\n", 'allowed_paths: ["docs"] # é\n'),
        (
            "# é\r\nallowed_paths:\r\n  - app # cart\r\n# end\r\nx-team: a\r\n",
            '# é\r\nallowed_paths:\r\n  - app # cart\r\n  - "docs"\r\n# end\r\nx-team: a\r\n',
        ),
        ("allowed_paths:\n- app", 'allowed_paths:\n- app\n- "docs"'),
        (
            "allowed_paths:\n  - >-\n    app\ngoal: A\n",
            "goal: A\nallowed_paths:\n  - app\n  - docs\n",
        ),
    ],
)
def test_the_file_keeps_its_form(repo, before, after):
    begin_task(repo, before)
    assert widen(repo, "docs").returncode == 0
    kept, note = task_text(repo).split("# widened: ")
    assert kept == after.removesuffix("\n") + "\n"
    assert note.strip() == '{"allowed_paths": ["docs"], "why": "It is needed"}'
    assert repo.check()["reasons"] == []


def test_it_grants_no_time_keeps_evidence_and_needs_a_new_approval(repo):
    agent = begin_task(repo, LIMITED + "time_budget_minutes: 30\n", POLICY)
    earlier = task_text(repo)
    assert agent.bash("git commit --allow-empty -m Begin") == ""
    (task,) = repo.clone("first").check("--base", "origin/main")["approvals_needed"]

    more = (
        "--command",
        "make *",
        "docs",
        "--host",
        "a.example.com",
        "--files",
        "9",
        "--lines",
        "99",
    )
    assert "max_files_changed goes from 2 to 9" in widen(repo, *more).stdout
    assert "Nothing changed" in widen(repo, *more).stdout
    assert agent.write("docs/a.md", "b\n") + agent.asks("make all") == ""
    assert agent.refusal("WebFetch", {"url": "https://a.example.com"}) == ""
    assert "Time granted: 60 minutes" in repo.scopegate("start", "T").stdout

    assert agent.bash("git add docs && git commit -m More") == ""
    report = repo.clone("second").check("--base", "origin/main", "--approved", task["digest"])
    assert report["reasons"] == ["contract_unapproved:T"]
    assert repo.scopegate("close").returncode == 0
    evidence = json.loads((repo.path / ".scopegate/closed/T/evidence.json").read_text())
    assert [(w["why"], w["earlier_text"]) for w in evidence["widenings"]] == [
        ("It is needed", earlier)
    ]


def test_what_is_refused_changes_nothing(repo):
    begin_task(repo, LIMITED, POLICY)
    for words, cause in [
        (["docs", "vault"], "the policy's `allowed_paths` (.scopegate/policy.yml:1)"),
        (["**"], "the policy's `allowed_paths`"),
        (["{docs,vault}"], "rules out all or part of `vault`"),
        (["./docs/legal/"], "the policy's `forbidden_paths`"),
        (["app/key.pem"], "the task's `forbidden_paths`"),
        (["--command", "git tag v1"], "the policy's `forbidden_commands`"),
        (["--host", "example.org"], "the policy's `network_egress`"),
        (["--host", "https://a.example.com"], "is not a host"),
        (["--files", "21"], "rules out more than 20"),
        (["--lines", "10"], "Give the new limit"),
        (["!app"], "narrows"),
        (["../docs"], "`..`"),
        ([], "name a path"),
    ]:
        done = widen(repo, *words)
        assert done.returncode and cause in done.stderr, (words, done.stderr)
        assert task_text(repo) == LIMITED


def test_an_edit_to_the_file_is_neither_taken_up_nor_lost(repo):
    begin_task(repo)
    repo.write({TASK_FILE: (edited := TASK.replace("[app]", "['**']"))})
    assert "has been edited" in widen(repo, "docs").stderr
    assert task_text(repo) == edited


def test_a_key_that_limits_nothing_is_not_added(repo):
    begin_task(repo, "allowed_paths: [app]\n")
    done = widen(repo, "--command", "make", "--host", "example.com", "--files", "3")
    assert "Nothing changed" in done.stdout


def test_an_agents_draft_stays_unapproved(repo):
    agent = begin_task(repo, None, "approve_by_review: true\n")
    assert "no task to widen" in widen(repo, "docs").stderr
    assert "Before you edit, draft one" in str(agent.reply("SessionStart"))
    assert agent.bash("scopegate new T --goal Cart --allow app") == ""
    assert "contract_modified" in agent.asks_to_write(TASK_FILE)
    assert widen(repo, "docs").returncode == 0
    assert repo.check()["reasons"] == ["contract_unapproved:T"]


def test_a_task_from_the_base_is_widened_in_the_change(repo):
    repo.commit({".scopegate/approved/T.yml": TASK})
    agent = begin_task(repo, None)
    assert repo.scopegate("start", "T").returncode == 0
    assert widen(repo, "docs").returncode == 0
    assert agent.write("docs/a.md", "b\n") + agent.bash("git add docs && git commit -m Doc") == ""
    assert repo.clone("clone").check("--base", "origin/main")["reasons"] == [
        "contract_unapproved:T"
    ]


def test_the_line_in_a_denial_lifts_it(repo):
    agent = begin_task(repo, LIMITED, POLICY)
    names = ("docs/it's $(touch x) {a,b}*.md", "docs/a\nb")
    lines = ("make all | tail", "make 'a; b'", "mkdir tests", "curl https://a.example.com/x")
    attempts = [
        *((agent.asks_to_write, name) for name in names),
        *((agent.asks, line) for line in lines),
        (lambda url: agent.refusal("WebFetch", {"url": url}), "https://b.example.com"),
    ]
    for attempt, subject in attempts:
        line = attempt(subject).splitlines()[-1]
        assert shlex.split(line)[:2] == ["scopegate", "widen"], subject
        assert repo.run("bash", "-c", line).returncode == 0
        assert attempt(subject) == ""
    assert not (repo.path / "x").exists()
    assert "path_out_of_scope" in agent.asks_to_write("docs/a.md")


def test_a_push_gets_its_line_and_its_commits_are_still_judged(repo):
    agent = begin_task(repo, TASK.replace(", '@git-push'", ""), POLICY)
    repo.write({"app/key.pem": "made up\n"})
    repo.git("add", "-A")
    repo.git("commit", "--no-verify", "-m", "Add a key")
    line = agent.asks("git push origin HEAD").splitlines()[-1]
    assert repo.run("bash", "-c", line).returncode == 0
    assert "path_forbidden:app/key.pem" in agent.asks("git push origin HEAD")


def test_no_line_where_it_would_not_help(repo):
    agent = begin_task(repo, LIMITED + "max_commands: 0\n", POLICY)
    paths = ("vault/key", "docs/legal/a", "app/a.pem", TASK_FILE, ".claude/settings.json", "/etc/a")
    lines = ("git tag v1", "make", "touch docs/b vault/b", "scopegate close")
    for refusal in (*map(agent.asks_to_write, paths), *map(agent.asks, lines)):
        assert refusal and "scopegate widen" not in refusal


def test_it_is_asked_however_it_is_spelled(repo):
    agent = begin_task(repo, "allowed_paths: [app]\n")
    for line in (
        "scopegate 'wi'den docs --why x",
        f"cd app && timeout 9 {WIDEN} | tail",
        f"bash -c {shlex.quote(WIDEN)}",
        f'eval "{WIDEN}"',
        f"python3 -m {WIDEN}",
        f"uv run {WIDEN}",
        """python3 -c 'import subprocess; subprocess.run(["scopegate", "widen", "docs"])'""",
        """python3 -c 'from scopegate.cli import main; main(["widen", "docs"])'""",
        "git -c alias.w='!scopegate widen docs --why x' w",
        f".venv/bin/{WIDEN}",
        f"scopegate run -- {WIDEN}",
    ):
        assert answer(agent, line) == "ask", line
        assert answer(agent, line, "newMode") == "deny", line
    assert [answer(agent, WIDEN, tool_use_id="twice") for _ in range(2)] == ["ask", "ask"]
    assert answer(agent, WIDEN, None) == answer(agent, WIDEN, timestamp=1) == "deny"
    for line in ("scopegate widen --help", f'gh pr comment -b "Please run {WIDEN}"'):
        assert answer(agent, line) is None


def test_a_yes_covers_nothing_else(repo):
    agent = begin_task(repo, f"allowed_paths: [app]\nallowed_commands: ['sudo *', {PRESETS}]\n")
    assert answer(agent, WIDEN) == "ask"
    for line in (
        f"{WIDEN} && make",
        f"{WIDEN} > docs/a.md",
        f"{WIDEN}; scopegate start T",
        f'sudo bash -c "{WIDEN}; scopegate start T"',
        "scopegate $verb docs",
        "scopegate new U --goal More --allow '**' --start",
        "scopegate new U --goal More --allow '**' $flag",
    ):
        assert answer(agent, line) == "deny", line
    assert answer(agent, 'scopegate new U --goal "$goal" --allow app') is None


def test_the_wrapper_runs_it_only_after_a_question(repo):
    agent = begin_task(repo)
    wrapped = ("run", "--", *shlex.split(WIDEN))
    assert repo.scopegate(*wrapped).returncode == 126
    assert answer(agent, f"scopegate run -- {WIDEN}") == "ask"
    assert repo.scopegate(*wrapped).returncode == 0
    assert repo.check()["reasons"] == []


def test_a_change_over_its_size_is_told_the_option(repo):
    agent = begin_task(repo, TASK + "max_diff_lines: 1\n")
    assert agent.write("app/cart.py", "a = 2\nb = 3\n") == ""
    assert "scopegate widen --lines N" in agent.stop()
    assert widen(repo, "--lines", "3").returncode == 0
    assert repo.check()["reasons"] == []


@pytest.mark.parametrize(
    ("code", "limit", "ran", "more"),
    [
        ("path_out_of_scope", "", "ls", ["docs"]),
        ("violation_budget_exceeded", "violation_budget: 1", "ls", ["docs"]),
        ("max_files_changed_exceeded", "max_files_changed: 1", "ls", ["--files", "9"]),
        ("max_diff_lines_exceeded", "max_diff_lines: 1", "ls", ["--lines", "9"]),
        ("command_not_allowed", "allowed_commands: [ls]", "make", ["--command", "make"]),
        ("network_host_not_allowed", "network_egress: []", "curl a.test", ["--host", "a.test"]),
        ("network_host_unknown", "network_egress: []", "curl $URL", ["--host", "a.test"]),
    ],
)
def test_a_next_step_names_widen_where_it_lifts_the_block(repo, code, limit, ran, more):
    begin_task(repo, f"allowed_paths: {'app' if more == ['docs'] else 'docs'}\n{limit}\n")
    repo.write({"docs/a.md": "b\n", "docs/b.md": "b\n", "../ran.txt": ran})
    assert code in [r.partition(":")[0] for r in repo.check("--log", "../ran.txt")["reasons"]]
    assert "`scopegate widen" in CATALOGUE[code].next_step
    assert widen(repo, *more).returncode == 0
    assert repo.check("--log", "../ran.txt")["reasons"] == []


def test_no_next_step_names_widen_for_a_limit_that_it_cannot_raise():
    for key, code, *_ in BUDGETS.values():
        assert ("widen" in CATALOGUE[code].next_step) == (key in TaskAdditions._fields), code
