"""A confined command starts, talks and ends as one under plain `run` does."""

import os
import pty
import shutil
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.commands.test_run import heed_signals, read_until, until_out_of_time, wait_until
from tests.confine.conftest import ISOLATED, POLICY
from tests.support.scratch import PATIENCE

pytestmark = pytest.mark.agents
OFFLINE = [*ISOLATED, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
# Said by the process that stays, so that a signal can't fall between two.
READY = "(echo ready; exec sleep 600) & wait"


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
    assert read_until(process.stdout.fileno(), "\n") == "ready\n"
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
    process = start(confined, f"trap 'echo caught; exit 5' {name}; {READY}")
    os.killpg(process.pid, getattr(signal, f"SIG{name}"))
    assert (process.communicate(timeout=PATIENCE)[0], process.returncode) == (b"caught\n", 5)


def test_a_signal_reaches_a_command_that_cleared_its_environment(confined):
    confined.begin()
    script = f"trap 'exit 5' TERM; {READY}"
    process = start(confined, f'exec env -i bash -c "{script}"')
    process.terminate()
    assert process.wait(PATIENCE) == 5


def test_a_signal_reaches_the_command_whichever_thread_takes_it(confined):
    confined.begin()
    for position in range(2):
        process = start(confined, "echo ready; exec sleep 600")
        os.kill(psutil.Process(process.pid).threads()[position].id, signal.SIGTERM)
        assert process.wait(PATIENCE) == 128 + signal.SIGTERM


def test_the_time_budget_ends_it_after_a_warning(confined):
    confined.begin()
    script = "trap 'echo saving' TERM; while :; do sleep 1; done"
    done = until_out_of_time(confined.repo, lambda: confined.run(script))
    assert (done.returncode, done.stdout) == (124, "saving\n")


def test_a_kill_ends_the_command_and_leaves_nothing_in_the_work_tree(confined):
    confined.begin()
    status = ("status", "--porcelain", "--ignored", "-uall")
    before = confined.repo.git(*status)
    process = start(confined, "setsid sleep 600 & echo ready; wait")
    assert confined.repo.git(*status) == before
    process.kill()
    assert process.communicate(timeout=PATIENCE)[0] == b""  # so nothing holds its output open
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
    process = start(confined, "echo ready; exec sleep 600")
    supervisor = psutil.Process(process.pid)

    def sleepers():
        with suppress(psutil.NoSuchProcess):  # one of the engine's helpers has just ended
            return [p for p in supervisor.children(True) if p.cmdline() == ["sleep", "600"]]

    wait_until(sleepers)
    [command] = sleepers()
    process.send_signal(signal.SIGTSTP)
    wait_until(lambda: command.status() == supervisor.status() == "stopped")
    process.send_signal(signal.SIGCONT)
    wait_until(lambda: command.status() == supervisor.status() == "sleeping")
    process.terminate()
    assert process.wait(PATIENCE) == 128 + signal.SIGTERM


def test_it_reads_from_a_terminal_and_takes_ctrl_c(confined):
    confined.begin()
    script = "trap 'exit 6' INT; test -t 0 && sed -u s/^/got-/"
    keyboard, terminal = pty.openpty()
    command = [*OFFLINE, "setsid", "--ctty", *confined.command(script)]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen(
        command, cwd=confined.repo.path, env=confined.repo.env, preexec_fn=heed_signals, **streams
    )
    os.close(terminal)
    os.write(keyboard, b"hello\n")
    read_until(keyboard, "got-hello")
    os.write(keyboard, b"\x03")
    assert process.wait(PATIENCE) == 6


def test_a_long_temporary_directory_is_the_commands_own(confined):
    confined.begin()
    deep = confined.folder / ("long" * 40)
    deep.mkdir()
    done = confined.run("touch $TMPDIR/made", env={"TMPDIR": str(deep)})
    assert (done.returncode, os.listdir(deep)) == (0, ["made"]), done.stderr


def test_an_engine_that_a_busy_machine_holds_up_still_starts(confined):
    confined.begin()
    slow, socat = confined.folder / "bin/socat", shutil.which("socat")
    slow.parent.mkdir()
    slow.write_text(f"""#!/bin/sh
    case $1 in TCP*) sleep 2;; *) mkdir {slow}.once 2>&- && sleep 2;; esac
    exec {socat} "$@"
    """)
    slow.chmod(0o755)
    env = {"PATH": f"{slow.parent}:{confined.repo.env['PATH']}"}
    done = confined.run("curl -fsS http://listed.test", env=env)
    assert (done.returncode, done.stdout) == (0, "a page\n"), done.stderr
