"""Large inputs get a verdict in little memory and disk, and a signal leaves nothing behind."""

import json
import os
import random
import signal
import subprocess

import pytest

from scopegate.git.diff import _drop_shared_ends
from tests.gate.outcomes import POLICY, outcome
from tests.support.scratch import lines


def capped(repo, *args):
    """In 300 MB of address space, with no file written past 150 MB."""
    script = 'ulimit -v 300000; ulimit -f 150000; exec scopegate check --format json "$@"'
    return json.loads(repo.run("bash", "-c", script, "-", *args).stdout)


def test_a_zero_filled_file_is_a_binary_that_is_never_held_whole(repo):
    repo.begin(POLICY)
    with open(repo.path / "zeros", "wb") as file:
        file.truncate(320 << 20)
    assert capped(repo)["observation"]["binary_files"] == [{"path": "zeros", "bytes": 320 << 20}]


def test_millions_of_lines_are_counted_when_added_edited_renamed_or_deleted(repo):
    text = "x\n" * 2_500_000
    repo.begin(POLICY, {"edited": text + "a\n" + text, "renamed": "r\n" + text})
    repo.commit({"edited": text + "b\nc\n" + text, "renamed": None, "moved": "r\n" + text})
    assert outcome(capped(repo)) == (2, 3, [])
    repo.write({"edited": None, "added": "y\n" * 5_000_000})
    assert outcome(capped(repo)) == (3, 10_000_001, [])


def test_only_equal_whole_lines_are_dropped_from_the_ends(monkeypatch):
    monkeypatch.setattr("scopegate.git.diff._BLOCK", 2)
    chance = random.Random(1)
    for _ in range(5000):
        pair = [bytes(chance.choices(b"a\n", k=chance.randrange(9))) for _ in range(2)]
        left = [bytearray(text) for text in pair]
        _drop_shared_ends(*left)
        (old, new), (old_left, new_left) = ([t.splitlines(True) for t in p] for p in (pair, left))
        assert any(
            old[:n] + old_left + old[n + len(old_left) :] == old
            and old[:n] + new_left + old[n + len(old_left) :] == new
            for n in range(len(old) + 1)
        ), pair


def test_a_log_of_short_lines_fits_in_little_memory(repo, tmp_path):
    repo.begin(POLICY + "max_commands: 1\n")
    (tmp_path / "log").write_text("ab\n" * 1_000_000)
    assert capped(repo, "--log", tmp_path / "log")["checks"]["commands"] == 1_000_000


@pytest.mark.parametrize("text", ["\n" * 6_000_001, lines(500_001)], ids=["lines", "commands"])
def test_a_log_with_too_many_lines_is_refused(repo, tmp_path, text):
    repo.begin(POLICY)
    (tmp_path / "log").write_text(text)
    assert "limit_exceeded" in json.dumps(repo.check("--log", tmp_path / "log"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_ends_git_and_removes_the_temporary_folder(repo, tmp_path, number):
    repo.begin(POLICY, {".gitattributes": "slow filter=slow\n"})
    os.mkfifo(pipe := tmp_path / "pipe")
    (temporary := tmp_path / "tmp").mkdir()
    # The filter names its git, and then holds it up for as long as that lives.
    script = f"echo $PPID > '{pipe}'; while kill -0 $PPID; do sleep 0.1; done"
    repo.git("config", "filter.slow.clean", script)
    repo.write({"slow": "text"})
    env = repo.env | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        ["scopegate", "check"],
        cwd=repo.path,
        env=env,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as check:
        git = int(pipe.read_text())
        assert list(temporary.iterdir())
        check.send_signal(number)
    assert check.returncode == 128 + number
    assert not list(temporary.iterdir())
    with pytest.raises(ProcessLookupError):
        os.kill(git, 0)


def test_unstaged_files_that_would_fill_the_disk_are_refused(repo):
    repo.begin(POLICY)
    repo.write({"noise": random.Random(1).randbytes(70 << 20)})
    for number in range(100):
        os.link(repo.path / "noise", repo.path / f"link-{number}")
    assert capped(repo)["reasons"] == ["limit_exceeded"]
