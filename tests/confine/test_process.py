"""A confined command starts, talks and ends as one under plain `run` does."""

import os
import pty
import signal
import subprocess
import time

import psutil
import pytest

from tests.commands.test_run import heed_signals
from tests.confine.conftest import ISOLATED, POLICY

pytestmark = pytest.mark.agents
OFFLINE = [*ISOLATED, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def start(confined, script):
    """It runs in a network with no server, and has said that it is ready."""
    repo = confined.repo
    command = [*OFFLINE, *confined.command(script)]
    process = subprocess.Popen(
        command,
        cwd=repo.path,
        env=repo.env,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=heed_signals,
    )
    assert process.stdout.readline() == b"ready\n"
    return process


def test_streams_arguments_and_the_directory_pass_unchanged(confined):
    confined.begin()
    words = ["a b", "it's", "!x", "$HOME", "", "--", "é\n*"]
    script = 'cat; pwd >&2; printf "<%s>" "$@"; exit 7'
    done = confined.inside(*confined.command(script), *words, stdin="in\n", cwd="src")
    assert (done.returncode, done.stderr) == (7, f"{confined.repo.path}/src\n")
    assert done.stdout == "in\n" + "".join(f"<{word}>" for word in words)


def test_statuses_are_a_shells(confined):
    confined.begin()
    assert confined.run("kill -USR1 $$").returncode == 128 + signal.SIGUSR1
    run = ("scopegate", "run", "--confine", "--")
    assert confined.inside(*run, "no-such-program").returncode == 127
    assert confined.inside(*run, "rm", "LICENSE").returncode == 126


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP"])
def test_a_signal_reaches_the_commands_own_handler(confined, name):
    confined.begin()
    process = start(confined, f"trap 'echo caught; exit 5' {name}; sleep 60 & echo ready; wait")
    os.killpg(process.pid, getattr(signal, f"SIG{name}"))
    assert (process.communicate()[0], process.returncode) == (b"caught\n", 5)


def test_a_signal_reaches_a_command_that_cleared_its_environment(confined):
    confined.begin()
    script = "trap 'exit 5' TERM; sleep 60 & echo ready; wait"
    process = start(confined, f'exec env -i bash -c "{script}"')
    process.terminate()
    assert process.wait() == 5


def test_a_signal_reaches_the_command_whichever_thread_takes_it(confined):
    confined.begin()
    for position in range(2):
        process = start(confined, "echo ready; exec sleep 60")
        os.kill(psutil.Process(process.pid).threads()[position].id, signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM


def test_the_time_budget_ends_it_after_a_warning(confined):
    confined.begin(POLICY + "time_budget_minutes: 0.3")
    done = confined.run("trap 'echo saving' TERM; while :; do sleep 1; done")
    assert (done.returncode, done.stdout) == (124, "saving\n")


def test_a_kill_ends_the_command_and_leaves_nothing_in_the_work_tree(confined):
    confined.begin()
    status = ("status", "--porcelain", "--ignored", "-uall")
    before = confined.repo.git(*status)
    process = start(confined, "setsid sleep 600 & echo ready; wait")
    assert confined.repo.git(*status) == before
    process.kill()
    assert process.communicate(timeout=60)[0] == b""  # so nothing holds its output open
    assert confined.repo.git(*status) == before
    assert confined.run("true").returncode == 0


def test_verify_runs_the_acceptance_commands_confined(confined):
    files = {"t.sh": "! echo x >> LICENSE"}
    confined.begin(POLICY + "acceptance_criteria: sh t.sh", files)
    done = confined.inside("scopegate", "verify", "--confine")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Read-only" in done.stderr


def test_ctrl_z_stops_the_command_too(confined):
    confined.begin()
    process = start(confined, "echo ready; exec sleep 60")
    [command] = (
        p
        for p in psutil.Process(process.pid).children(True)
        if p.name() in ("sleep", "bash") and not p.children()
    )
    for number, status in ((signal.SIGTSTP, "stopped"), (signal.SIGCONT, "sleeping")):
        process.send_signal(number)
        while (command.status(), psutil.Process(process.pid).status()) != (status, status):
            assert process.poll() is None
            time.sleep(0.01)
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM


def test_it_reads_from_a_terminal_and_takes_ctrl_c(confined):
    confined.begin()
    script = "trap 'exit 6' INT; test -t 0 && read word && echo got-$word; sleep 60"
    keyboard, terminal = pty.openpty()
    command = [*OFFLINE, "setsid", "--ctty", *confined.command(script)]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen(
        command, cwd=confined.repo.path, env=confined.repo.env, preexec_fn=heed_signals, **streams
    )
    os.close(terminal)
    os.write(keyboard, b"hello\n")
    shown = b""
    while b"got-hello" not in shown:
        shown += os.read(keyboard, 1000)
    os.write(keyboard, b"\x03")
    assert process.wait(timeout=90) == 6


def test_a_long_temporary_directory_is_the_commands_own(confined):
    confined.begin()
    deep = confined.folder / ("long" * 40)
    deep.mkdir()
    done = confined.run("touch $TMPDIR/made", env={"TMPDIR": str(deep)})
    assert (done.returncode, os.listdir(deep)) == (0, ["made"]), done.stderr
