"""Imports, the lock and processes. These run on Linux, macOS and Windows, and need no git."""

import os
import pkgutil
import socket
import subprocess
import sys
import threading
from importlib import import_module

import pytest

import scopegate
from scopegate.child import TIMED_OUT, run_child
from scopegate.cli import COMMANDS, main
from scopegate.content import weakened
from scopegate.core.command_line import Place
from scopegate.core.content import Sign
from scopegate.core.errors import RefusedError
from scopegate.files import changed_at, overwrite, write_in_tree, write_whole
from scopegate.git.running import Process
from scopegate.git.work_tree import WorkTree
from scopegate.shell.analyse import analyse
from scopegate.shell.redact import redact
from scopegate.state.local_state import LocalState
from tests.support.content import MemoryContent
from tests.support.skipped_tests import RUNNING, SKIP_REASONS, SKIPPED

EVERY_BYTE = bytes(range(256)) + b"\r\n\x1a"


def python(code, *args):
    return [sys.executable, "-c", code, *map(str, args)]


def started(code, *args):
    return Process(python(code, *args), dict(os.environ), True)


def test_every_module_imports():
    names = {module.name for module in pkgutil.walk_packages(scopegate.__path__, "scopegate.")}
    names -= {"scopegate.__main__"}
    names -= set() if sys.platform == "win32" else {"scopegate.windows"}
    assert len(list(map(import_module, sorted(names)))) > 100


def test_every_grammar_parses_a_test():
    seen = weakened.detect(MemoryContent(RUNNING, SKIPPED))
    reasons = {f"{sign.code}:{sign.path}" for sign in seen if isinstance(sign, Sign)}
    assert sorted(reasons) == SKIP_REASONS


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"hook"}))
def test_help(command, capfd):
    assert main([command, "--help"]) == 0
    assert f"scopegate {command}" in capfd.readouterr().out


def test_the_hook_has_help_and_lines_end_alike_everywhere():
    done = subprocess.run(
        [sys.executable, "-m", "scopegate", "hook", "--help"], capture_output=True
    )
    assert b"scopegate hook" in done.stdout + done.stderr
    assert b"\r" not in done.stdout + done.stderr


COUNT = """
import pathlib, sys, time
from scopegate.git.work_tree import WorkTree
from scopegate.state.local_state import LocalState
state, file = LocalState(WorkTree(sys.argv[1], sys.argv[1])), pathlib.Path(sys.argv[1], "count")
print(flush=True)
sys.stdin.read()
for _ in range(40):
    with state:
        count = int(file.read_text())
        time.sleep(0.005)
        file.write_text(str(count + 1))
"""


def test_two_processes_take_turns_at_the_lock(tmp_path):
    (tmp_path / "count").write_text("0")
    with started(COUNT, tmp_path) as one, started(COUNT, tmp_path) as other:
        assert one.read() and other.read()
        one.send("", last=True)
        other.send("", last=True)
        assert [process.finish(60)[::2] for process in (one, other)] == [(0, "")] * 2
    assert (tmp_path / "count").read_text() == "80"


def test_a_killed_holder_frees_the_lock_and_its_clock_orders_writes(tmp_path):
    hold = COUNT.partition("print(")[0] + "with state: print(flush=True); time.sleep(600)"
    (file := tmp_path / "file").write_text("old")
    with started(hold, tmp_path) as holder:
        assert holder.read()
    with LocalState(WorkTree(str(tmp_path), str(tmp_path))) as state:
        assert changed_at(file) < (now := state.now())
        threading.Event().wait(0.05)
        file.write_text("new")
        assert changed_at(file) > now


def test_a_process_exchanges_more_than_a_pipe_holds_unaltered():
    text = "é\r\n\x1a\0\n" * 300_000
    echo = "import os\nwhile b := os.read(0, 9999): os.write(1, b); os.write(2, b)\nos._exit(3)"
    with started(echo) as process:
        process.send(text, last=True)
        assert process.finish(60) == (3, text, text)


def test_a_process_answers_when_asked():
    with started("import os\nwhile b := os.read(0, 9): os.write(1, b)") as process:
        process.send("a")
        assert process.read() == b"a"
        process.send("b", last=True)
        assert process.finish(60) == (0, "b", "")


def test_a_process_can_be_waited_for_again(tmp_path):
    wait = "import os, sys, time\nwhile not os.listdir(sys.argv[1]): time.sleep(0.01)"
    with started(f"print(end='a', flush=True)\n{wait}\nprint(end='b')", tmp_path) as process:
        with pytest.raises(TimeoutError):
            process.finish(0.2)
        (tmp_path / "go").touch()
        assert process.finish(60) == (0, "ab", "")


def test_a_flood_of_errors_does_not_stall_reading():
    with started("import sys; sys.stderr.write('e' * 2**20); print(end='a')") as process:
        assert process.read() == b"a"
        assert process.finish(60) == (0, "", "e" * 2**20)


def test_a_process_that_reads_nothing_or_never_stops_writing_still_ends():
    with started("raise SystemExit(4)") as process:
        process.send("x" * 2**20, last=True)
        assert process.finish(60)[0] == 4
    with started("while True: print('x' * 9999)") as process:
        assert process.read().startswith(b"x")


def test_out_of_time_ends_even_a_child_whose_parent_has_gone(capfd):
    start = "import subprocess, sys, time; subprocess.Popen([sys.executable, '-c', *sys.argv[1:]])"
    stay = "import socket, sys; socket.create_connection(('127.0.0.1', sys.argv[1])).recv(1)"
    with socket.create_server(("127.0.0.1", 0)) as server:
        argv = python(f"{start}; time.sleep(600)", start, stay, server.getsockname()[1])
        assert run_child(argv, ".", 6, None) == TIMED_OUT
        server.settimeout(30)
        with server.accept()[0] as orphan:
            orphan.settimeout(30)
            try:
                said = orphan.recv(1)
            except ConnectionResetError:
                said = b""
    assert said == b""
    assert "time_budget_exceeded" in capfd.readouterr().err


def test_a_commands_status_is_passed_on():
    assert run_child(python("raise SystemExit(7)"), ".", None, None) == 7
    assert run_child(["no-such-program"], ".", None, None) == 127


@pytest.mark.parametrize("write", [write_whole, overwrite])
def test_files_are_written_byte_for_byte(tmp_path, write):
    for data in (EVERY_BYTE * 2, EVERY_BYTE):
        write(str(tmp_path / "file"), data)
        assert (tmp_path / "file").read_bytes() == data


def test_a_file_is_replaced_though_a_reader_has_it_open(tmp_path):
    (file := tmp_path / "file").write_bytes(b"old")
    threading.Timer(0.1, file.open("rb").close).start()
    write_whole(str(file), b"new")
    assert file.read_bytes() == b"new"


@pytest.mark.parametrize("root", [r"C:\Users\Ann\repo", r"D:\repo"])
def test_a_line_logged_on_windows_reads_the_same_anywhere(root):
    def scrub(text):
        return redact(text, home=r"C:\Users\Ann")

    forward = root.replace("\\", "/")
    for typed in (f"'{root}\\a'", f"{forward}/a", f"/{root[0].lower()}{forward[2:]}/a", "../a"):
        line = scrub(f"rm {typed}")
        assert "Ann" not in line
        assert list(analyse(line, Place(scrub(root), "src")).writes) == ["a"]


def test_a_write_in_the_work_tree_never_reaches_gits_folder(tmp_path):
    with pytest.raises(RefusedError):
        write_in_tree(str(tmp_path.resolve()), ".git/config", b"")
    assert not list(tmp_path.iterdir())
