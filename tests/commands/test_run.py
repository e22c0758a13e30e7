import os
import pty
import select
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.agent import TASK_FILE, begin_task
from tests.support.scratch import PATIENCE

ANYTHING = "allowed_paths: app\n"


def heed_signals():
    """A test run that was started in the background has these ignored, and passes that on."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def read_until(stream, text):
    """From a descriptor, a byte at a time, so that what follows the text is left."""
    shown, deadline = b"", time.monotonic() + PATIENCE
    while not shown.endswith(text.encode()):
        assert select.select([stream], [], [], max(deadline - time.monotonic(), 0))[0], shown
        byte = os.read(stream, 1)
        assert byte, shown
        shown += byte
    return shown.decode()


def on_a_terminal(repo, *args, keys=b"", **env):
    """All that a command shows there."""
    screen, terminal = pty.openpty()
    os.write(screen, keys)
    streams = {"stdin": terminal, "stdout": terminal, "timeout": PATIENCE}
    subprocess.run(["scopegate", *args], cwd=repo.path, env=repo.env | env, check=True, **streams)
    os.write(terminal, b"THE END")
    shown = read_until(screen, "THE END").removesuffix("THE END")
    for end in (screen, terminal):
        os.close(end)
    return shown


def until_out_of_time(repo, run):
    """A slow machine can spend a short budget before the command prints. Then it gets longer."""
    task = (repo.path / TASK_FILE).read_text()
    for minutes in (0.05, 0.2, 0.5):
        repo.write({TASK_FILE: f"{task}time_budget_minutes: {minutes}\n"})
        assert repo.scopegate("start", "T").returncode == 0
        if (done := run()).stdout:
            break
    return done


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
    argv = ["scopegate", "run", "--", "cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "preexec_fn": heed_signals}
    with subprocess.Popen(argv, cwd=repo.path, env=repo.env, **pipes) as process:
        os.write(process.stdin.fileno(), b"up\n")
        read_until(process.stdout.fileno(), "up\n")
        process.send_signal(number)
        assert process.wait(PATIENCE) == 128 + number


def test_a_command_under_nohup_still_ignores_a_hang_up(repo):
    begin_task(repo, ANYTHING)
    script = "kill -HUP $$ $PPID; echo alive"
    done = repo.run("nohup", "scopegate", "run", "--", "sh", "-c", script)
    assert (done.returncode, done.stdout) == (0, "alive\n")


def test_the_whole_group_ends_at_the_time_budget(repo):
    begin_task(repo, ANYTHING, start=False)
    script = """sh -c 'trap "" TERM; echo $$; exec sleep 600' & wait"""
    done = until_out_of_time(repo, lambda: repo.scopegate("run", "--", "sh", "-c", script))
    assert (done.returncode, "time_budget_exceeded" in done.stderr) == (124, True)
    with suppress(psutil.NoSuchProcess):
        wait_until(lambda: psutil.Process(int(done.stdout)).status() in ("zombie", "dead"))
    assert repo.check()["reasons"] == ["time_budget_exceeded"]


def test_a_budget_that_runs_out_as_the_command_is_prepared_still_ends_it(repo):
    slow = (
        f'#!/bin/sh\ncase "$*" in *" status "*) sleep 3;; esac\nexec {shutil.which("git")} "$@"\n'
    )
    repo.write({"../bin/git": slow, "../work.sh": "sleep 30"})
    (repo.path.parent / "bin/git").chmod(0o755)
    begin_task(repo, ANYTHING + "time_budget_minutes: 0.04")
    env = {"PATH": f"{repo.path.parent / 'bin'}:{repo.env['PATH']}"}
    done = repo.scopegate("run", "--", "sh", "../work.sh", env=env)
    # A slow machine spends it even sooner, and the command is refused.
    assert (done.returncode in (124, 126), "time_budget_exceeded" in done.stderr) == (True, True)


def test_a_terminal_is_handed_over_and_taken_back(repo):
    begin_task(repo, ANYTHING)
    inner = "read a; echo got-$a; exec sed -u s/^/got-/"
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

    def type_and_await(keys, text):
        os.write(keyboard, keys.encode())
        read_until(keyboard, text)

    try:
        type_and_await("PS1=$'\\x3e\\x3e '\n", ">> ")
        type_and_await(f"scopegate run -- sh -c '{inner}'\none\n", "got-one")
        type_and_await("two\n", "got-two")
        type_and_await("\x1a", "Stopped")
        read_until(keyboard, ">> ")
        type_and_await("fg\nthree\n", "got-three")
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
