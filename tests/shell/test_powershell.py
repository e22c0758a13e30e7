"""PowerShell and cmd lines, and the hooks' own commands in a real PowerShell."""

import base64
import json
import os
import random
import shlex
import subprocess
import sys

import pytest

from scopegate.agents.common import Event, PayloadError
from scopegate.agents.registry import AGENTS, agent_named
from scopegate.hooks import main
from scopegate.hooks.failure import fail
from scopegate.hooks.install.agent_settings import settings_of
from scopegate.shell.analyse import analyse
from scopegate.shell.powershell import PLAIN_PROGRAMS, UNREADABLE, is_plain
from scopegate.shell.redact import redact
from tests.action.tools import installed
from tests.agents.dialects import DIALECTS
from tests.agents.test_formats import Agent
from tests.shell.verdicts import PLACE, lines

IN_POWERSHELL = PLACE._replace(shell="powershell")
ENCODED = base64.b64encode("git commit -m x".encode("utf-16-le")).decode()
COMMITS = [(line, IN_POWERSHELL) for line in lines(r"""
    git add src\a.py; git commit -m "It's done"
    & "C:\Program Files\Git\cmd\Git.exe" commit -m x
    if ($?) { git `⏎ commit -m x > out.txt }
    $said = git commit -m x; rm a
""")] + [(line, PLACE) for line in lines(f"""
    pwsh -NoProfile -ExecutionPolicy Bypass -c 'git commit -m x'
    PowerShell.exe "git commit -m x"
    timeout 9 powershell -enc {ENCODED}
    cmd //c "rm a & git commit -m x"
    pwsh -Command - <<E⏎git commit -m x⏎E
""")]  # fmt: skip


@pytest.mark.parametrize(("line", "place"), COMMITS)
def test_a_line_is_not_analysed_but_its_commit_shows(line, place):
    seen = analyse(line, place)
    assert (seen.opaque, seen.writes) == (UNREADABLE, ())
    assert [act.kind for act in seen.git_acts] == ["commit"]
    assert any(step.reads_as("git commit") for step in seen.steps)


@pytest.mark.parametrize("line", ["pwsh -File a.ps1 -c x", "pwsh a.ps1", "pwsh --version"])
def test_a_script_file_is_an_ordinary_command(line):
    assert analyse(line, PLACE).opaque is None


@pytest.mark.parametrize("line", ["ScopeGate.exe close", "iex 'scopegate.exe close'"])
def test_an_act_for_a_person_shows(line):
    assert "scopegate close" in [step.person_only for step in analyse(line, IN_POWERSHELL).steps]


def test_redaction_reads_the_line_as_powershell():
    line = "git log --token 'a\u2019; rm b; \u2018c'"
    assert analyse(redact(line, shell="powershell"), IN_POWERSHELL).opaque == UNREADABLE
    assert redact('$env:API_TOKEN = "abc"', shell="powershell") == '$env:API_TOKEN = "REDACTED"'


@pytest.mark.parametrize("name", DIALECTS)
def test_on_windows_only_claudes_shell_tool_is_bash(name, monkeypatch, tmp_path):
    says = DIALECTS[name](tmp_path)
    (tmp_path / "payload").write_text(json.dumps(says.before(says.shell("ls"))))
    agent_named(name)
    with open(tmp_path / "payload") as payload, monkeypatch.context() as patched:
        patched.setattr(sys, "stdin", payload)
        patched.setattr(sys, "platform", "win32")
        _, event = main._read(name, None)
    assert event.shell == ("bash" if name == "claude" else "powershell")


def test_the_sealed_log_has_the_hooks_reading(repo):
    agent = Agent(repo, "claude")
    agent.may(("PowerShell", {"command": "scopegate status"}))
    agent.may_not(("PowerShell", {"command": "ls hunter2"}), "PowerShell", "plain words")
    records = agent.logged("command")
    assert [record["analysis"].get("opaque") for record in records] == [None, UNREADABLE]
    assert "hunter2" not in json.dumps(records)


def test_with_no_command_list_it_runs_and_its_writes_and_commit_are_seen(repo):
    repo.begin(files={"src/app.py": "a\n", "docs/guide.md": "a\n"})
    task = "goal: Mend it\nrollback_plan: Revert it.\nallowed_paths: [src/**]\n"
    repo.write({".scopegate/tasks/T-1.yml": task + "acceptance_criteria: [make test]\n"})
    assert repo.scopegate("start", "T-1").returncode == 0
    says = DIALECTS["claude"](repo.path)

    def reply(payload):
        done = repo.scopegate("hook", "claude", stdin=json.dumps(payload))
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def call(line):
        return "PowerShell", {"command": line}

    assert reply(says.before(call(r"Set-Content docs\guide.md b"))) == ""
    repo.write({"docs/guide.md": "b\n"})
    assert "docs/guide.md" in reply(says.after(call(r"Set-Content docs\guide.md b")))
    assert reply(says.before(call(r"Get-Content .scopegate\tasks\T-1.yml"), "read")) == ""
    assert "deny" in reply(says.before(call(r"echo a > .claude\settings.json"), "settings"))
    assert "for a person" in reply(says.before(call("& scopegate.exe close"), "close"))
    assert not list(repo.path.glob(".scopegate/logs/*"))
    assert reply(says.before(call(r"cd C:\shop; git add src\a; git commit -m x"), "commit")) == ""
    assert list(repo.path.glob(".scopegate/logs/*"))


def test_on_windows_a_failure_is_a_denial_in_the_reply(monkeypatch, capsys):
    event = Event("before", "session", ".")
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", "win32")
        status = fail(PayloadError("it is cut"), event, agent_named("cursor").deny)
    assert (status, json.loads(capsys.readouterr().out)["permission"]) == (0, "deny")


def run_in(shell, script, folder):
    pwsh = [installed("conda/bin/pwsh"), "-NoProfile", "-Command"]
    environment = {"PATH": f"{folder}:/usr/bin:/bin", "HOME": str(folder)}
    environment |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    environment |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    environment |= {"DOTNET_ROOT": os.path.dirname(pwsh[0]) + "/../lib/dotnet"}
    command = [*(["/bin/bash", "-c"] if shell == "bash" else pwsh), script]
    return subprocess.run(
        command, env=environment, cwd=folder, input="", capture_output=True, text=True
    )


def stub(file, body):
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)


@pytest.mark.tools
def test_a_plain_line_passes_the_same_words_in_powershell(tmp_path):
    for program in PLAIN_PROGRAMS.split():
        stub(tmp_path / program, 'printf "<%s>" "${0##*/}" "$@"; echo')
    chance, plain = random.Random(1), []
    pieces = [*"--ab01./=:+_,;@#(){}$%\\`", "--", "1kb", "0x1F", "1e3", " ", " "]
    while len(plain) < 400:
        quotes = chance.choices(["", "", "'", '"'], k=2)
        words = [q + "".join(chance.choices(pieces, k=chance.randint(1, 4))) + q for q in quotes]
        line = " ".join([chance.choice(PLAIN_PROGRAMS.split()), *words])
        plain += [line] * is_plain(line)
    expected = ["".join(f"<{word}>" for word in shlex.split(line)) for line in plain]
    for shell in ("bash", "powershell"):
        assert run_in(shell, "\n".join(plain), tmp_path).stdout.splitlines() == expected


def windows_command(entry):
    hook = entry.get("hooks", [entry])[0]
    return hook.get("commandWindows") or hook.get("powershell") or hook["command"]


@pytest.mark.tools
@pytest.mark.parametrize("name", AGENTS)
def test_hook_commands_work_in_powershell(name, tmp_path, monkeypatch):
    agent = agent_named(name)
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", "win32")
        users = settings_of(agent, None).agent
    ours, theirs = ([windows_command(e) for e in a.entries.values()] for a in (agent, users))
    # Windows PowerShell 5.1 has neither operator.
    assert not [text for text in ours + theirs if "||" in text or "&&" in text]
    missing = run_in("powershell", ours[0], tmp_path)
    assert missing.returncode == {"codex": 2, "gemini": 255}.get(name, 1)
    assert missing.stderr
    assert run_in("powershell", theirs[0], tmp_path).returncode == (name == "cursor")
    stub(tmp_path / "scopegate", 'echo "$@"')
    for command in (ours[0], theirs[0]):
        done = run_in("powershell", command, tmp_path)
        assert (done.returncode, done.stdout.split()[:2]) == (0, ["hook", name])


@pytest.mark.tools
@pytest.mark.parametrize("status", [0, 2, 127])
def test_geminis_command_keeps_its_status_in_bash(status, tmp_path):
    stub(tmp_path / "scopegate", f"exit {status}")
    command = windows_command(agent_named("gemini").entries["BeforeTool"])
    assert run_in("bash", command, tmp_path).returncode == status
