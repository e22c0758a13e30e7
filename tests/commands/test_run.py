import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.agent import begin_task

ANYTHING = "allowed_paths: app\n"


def heed_signals():
    """A test run that was started in the background has these ignored, and passes that on."""
    for number in (signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)


def test_streams_and_status_pass_through(repo):
    begin_task(repo, ANYTHING)
    done = repo.scopegate("run", "--", "sh", "-c", "cat; echo err >&2; exit 7", stdin="in\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, "in\n", "err\n")
    assert repo.scopegate("run", "--", "no-such-program", "--help").returncode == 127
    piped = repo.run("bash", "-c", "scopegate run -- yes | head -1; echo ${PIPESTATUS[0]}")
    assert (piped.stdout, piped.stderr) == ("y\n141\n", "")


def test_a_refused_command_does_not_run(repo):
    begin_task(repo, ANYTHING)
    done = repo.scopegate("run", "--", "touch", "vault/new")
    assert (done.returncode, "path_forbidden" in done.stderr) == (126, True)
    assert not (repo.path / "vault/new").exists()


def test_with_no_contract_nothing_runs(repo):
    repo.begin()
    assert repo.scopegate("run", "--", "touch", "a").returncode == 2
    assert not (repo.path / "a").exists()


def test_hook_and_wrapper_record_one_command(repo):
    agent = begin_task(repo, ANYTHING + "acceptance_criteria: 'true'\nmax_commands: 1")
    assert not agent.bash("cd app/.. && scopegate run -- true")
    report = repo.check()
    assert (report["reasons"], report["observation"]["commands"]) == ([], ["true"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_command(repo, number):
    begin_task(repo, ANYTHING)
    argv = ["scopegate", "run", "--", "sh", "-c", "read go; echo up; exec sleep 60"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "preexec_fn": heed_signals}
    with subprocess.Popen(argv, cwd=repo.path, env=repo.env, **pipes) as process:
        process.stdin.close()
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(30) == 128 + number


def test_a_command_under_nohup_still_ignores_a_hang_up(repo):
    begin_task(repo, ANYTHING)
    script = "kill -HUP $$ $PPID; echo alive"
    done = repo.run("nohup", "scopegate", "run", "--", "sh", "-c", script)
    assert (done.returncode, done.stdout) == (0, "alive\n")


def test_the_whole_group_ends_at_the_time_budget(repo):
    begin_task(repo, ANYTHING + "time_budget_minutes: 0.05")
    script = "(trap '' TERM; exec sleep 60) & echo $!; wait"
    done = repo.scopegate("run", "--", "sh", "-c", script)
    assert (done.returncode, "time_budget_exceeded" in done.stderr) == (124, True)
    stat = Path(f"/proc/{done.stdout.strip()}/stat")
    assert not stat.exists() or stat.read_text().split()[2] in "ZX"
    assert repo.check()["reasons"] == ["time_budget_exceeded"]


def test_a_terminal_is_handed_over_and_taken_back(repo):
    begin_task(repo, ANYTHING)
    inner = "read a; echo got-$a; read b; echo got-$b; echo waiting; exec sleep 60"
    keyboard, terminal = pty.openpty()
    login = "import os; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '-i'])"
    shell = subprocess.Popen(
        ["python", "-c", login],
        stdin=terminal,
        preexec_fn=heed_signals,
        cwd=repo.path,
        env=repo.env,
    )
    os.close(terminal)
    os.set_blocking(keyboard, False)
    screen = b""

    def type_and_await(keys, text):
        nonlocal screen
        screen, deadline = b"", time.monotonic() + 30
        os.write(keyboard, keys.encode())
        while text.encode() not in screen:
            assert time.monotonic() < deadline, screen
            try:
                screen += os.read(keyboard, 4096)
            except BlockingIOError:
                time.sleep(0.01)

    try:
        type_and_await("PS1=$'\\x3e\\x3e '\n", ">> ")
        type_and_await(f"scopegate run -- sh -c '{inner}'\none\n", "got-one")
        type_and_await("\x1a", "Stopped")
        type_and_await("fg\ntwo\n", "got-two\r\nwaiting")
        type_and_await("\x03", ">> ")
        type_and_await("echo status-$?\n", "status-130")
    finally:
        shell.kill()
        shell.wait()
        os.close(keyboard)


def test_it_can_undo_its_own_stray_and_not_a_persons(repo):
    begin_task(repo, ANYTHING)
    repo.write({"mine.txt": "x", "../tool.sh": "echo y >> mine.txt; touch stray.txt"})
    assert repo.scopegate("run", "--", "sh", "../tool.sh").returncode == 0
    assert repo.scopegate("run", "--", "rm", "stray.txt").returncode == 0
    assert "a person's uncommitted work" in repo.scopegate("run", "--", "rm", "mine.txt").stderr
