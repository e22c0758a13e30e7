"""The store of saved work: each version is whole or not claimed, and the store stays bounded."""

import errno
import os
import signal
import stat
import sys
import time
from pathlib import Path

import pytest

from scopegate import files
from scopegate.core.errors import RefusedError
from scopegate.git.status import read_status
from scopegate.git.work_tree import work_trees_around
from scopegate.state import store as module
from scopegate.state.local_state import LocalState
from scopegate.state.store import Store

SAVE = """
import os, resource, sys
from scopegate import files
from scopegate.git.status import read_status
from scopegate.git.work_tree import work_trees_around
from scopegate.state.local_state import LocalState
from scopegate.state.store import Store
tree = next(work_trees_around("."))
with LocalState(tree) as state:
    {trouble}
    print(sorted(Store(state, tree).save(read_status(tree).listed, is_all=True)))
"""
KILL_AT_RENAME = """
    left = [{count}]
    def replace(old, new):
        if not left[0]:
            os.kill(os.getpid(), 9)
        left[0] -= 1
        os.replace(old, new)
    files.replace = replace
""".strip()


@pytest.fixture(autouse=True)
def a_first_commit(repo):
    repo.commit({".gitignore": "ignored\n", "tracked": "base\n"})


def opened(path):
    tree = next(work_trees_around(str(path)))
    state = LocalState(tree)
    return state, Store(state, tree)


def save(repo):
    state, store = opened(repo.path)
    with state:
        status = read_status(state.tree)
        return store.save(status.listed, status.staged, is_all=True)


def saved(repo, path):
    """The texts of a file's saved versions, oldest first."""
    _, store = opened(repo.path)
    return [store.read(version).decode() for version in reversed(store.versions(path))]


def contents(repo):
    return sorted((repo.path / ".git/scopegate/saved/contents").iterdir())


def age(repo, days):
    os.utime(repo.path / ".git/scopegate/saved/contents")
    for file in contents(repo):
        then = file.stat().st_mtime - days * 24 * 3600
        os.utime(file, (then, then))


def test_each_content_is_stored_once_and_privately(repo):
    repo.write({"a": "same", "b/c": "same", "tracked": "same", "ignored": "secret"})
    assert (save(repo), save(repo)) == ({}, {})
    [content] = contents(repo)
    assert [stat.S_IMODE(f.stat().st_mode) for f in (content, content.parent)] == [0o600, 0o700]
    assert [saved(repo, path) for path in ("a", "b/c", "ignored")] == [["same"], ["same"], []]
    assert repo.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main"]


def test_a_version_that_comes_back_is_the_latest(repo):
    for text in "aba":
        repo.write({"file": text})
        save(repo)
    assert saved(repo, "file") == ["b", "a"]


def test_an_unchanged_file_is_not_read_again_but_a_disguised_change_is(repo, monkeypatch):
    repo.write({"still": "1", "sly": "1"})
    time.sleep(0.05)  # past the tick of the file system's clock
    save(repo)
    before = (repo.path / "sly").stat()
    (repo.path / "sly").write_text("2")
    os.utime(repo.path / "sly", ns=(before.st_atime_ns, before.st_mtime_ns))
    read, real = [], module._read_file
    monkeypatch.setattr(module, "_read_file", lambda f, room: read.append(f) or real(f, room))
    save(repo)
    assert ([Path(file).name for file in read], saved(repo, "sly")) == (["sly"], ["1", "2"])


def test_links_modes_and_odd_names_come_back(repo):
    odd = os.fsdecode(b"dir/new\nline \xff")
    repo.write({"run.sh": "exit\n", odd: "odd"})
    (repo.path / "run.sh").chmod(0o750)
    (repo.path / "link").symlink_to("nowhere")
    save(repo)
    repo.git("clean", "-fdq")
    (repo.path / "run.sh").symlink_to("tracked")
    _, store = opened(repo.path)
    for version in store.versions():
        assert not store.is_present(version)
        store.put_back(version)
        assert store.is_present(version)
    assert os.readlink(repo.path / "link") == "nowhere"
    assert (repo.path / "run.sh").lstat().st_mode == stat.S_IFREG | 0o750
    assert [(repo.path / path).read_text() for path in (odd, "tracked")] == ["odd", "base\n"]


def test_a_staged_version_is_saved_as_the_earlier_one(repo):
    repo.write({"tracked": "staged", "gone": "only staged"})
    repo.git("add", "-A")
    repo.write({"tracked": "typed"})
    (repo.path / "gone").unlink()
    save(repo)
    assert (saved(repo, "tracked"), saved(repo, "gone")) == (["staged", "typed"], ["only staged"])


def test_the_oldest_go_first_but_never_what_is_in_use(repo, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES", 500_000)
    repo.write({"untouched": "u" * 100_000})
    for letter in "abcdefgh":
        repo.write({"file": letter * 100_000})
        assert save(repo) == {}
        assert sum(file.stat().st_size for file in contents(repo)) <= 500_000
        age(repo, 0.1)
    assert [text[0] for text in saved(repo, "file")] == list("fgh")
    assert len(saved(repo, "untouched")) == 1


def test_age_counts_from_when_a_version_was_last_seen(repo):
    repo.write({"untouched": "u", "file": "old", ".git/scopegate/kept/1-before/file": "kept"})
    save(repo)
    repo.write({"file": "new"})
    age(repo, module.MOST_DAYS + 1)
    (repo.path / ".git/scopegate/saved/seen.json").write_text("torn")
    save(repo)
    assert (saved(repo, "file"), saved(repo, "untouched")) == (["new"], ["u"])
    [folder] = opened(repo.path)[1].earlier_copies()
    assert Path(folder, "1-before/file").read_text() == "kept"


def test_what_does_not_fit_is_named(repo, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES", 100_000)
    monkeypatch.setattr(module, "LARGEST_FILE", 80_000)
    repo.write({"small": "s", "fits": "f" * 60_000, "more": "m" * 70_000, "huge": "h" * 90_000})
    assert sorted(save(repo)) == ["huge", "more"]
    assert sorted(v.path for v in opened(repo.path)[1].versions()) == ["fits", "small"]


def test_a_write_that_is_cut_short_leaves_no_part_of_a_file(repo):
    repo.write({"small": "s", "large": "x" * 400_000})
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    assert repo.run(sys.executable, "-c", SAVE.format(trouble=limit)).stdout == "['large']\n"
    assert (saved(repo, "small"), saved(repo, "large"), len(contents(repo))) == (["s"], [], 1)
    assert (save(repo), saved(repo, "large")) == ({}, ["x" * 400_000])


def test_a_full_disk_is_left_with_room_for_the_rest_of_local_state(repo, monkeypatch):
    repo.write({f"file{n}": str(n) * 100_000 for n in range(10)})

    def replace(old, new):
        if sum(file.stat().st_size for file in contents(repo)) > 820_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.replace(old, new)

    monkeypatch.setattr(files, "replace", replace)
    unsaved = save(repo)
    assert set(unsaved.values()) == {"no space left on device"}
    assert len(contents(repo)) == 10 - len(unsaved) == 7  # an eighth would fit, but for that room
    assert all(bool(saved(repo, f"file{n}")) != (f"file{n}" in unsaved) for n in range(10))


@pytest.mark.parametrize("count", range(5))
def test_a_kill_loses_nothing_and_claims_nothing(repo, count):
    repo.write({"a": "earlier"})
    save(repo)
    (repo.path / ".git/scopegate/saved/seen.json").unlink()  # so that it is tidied too
    texts = {"a": "1", "b": "22", "c": "333"}
    repo.write(texts)
    script = SAVE.format(trouble=KILL_AT_RENAME.format(count=count))
    assert repo.run(sys.executable, "-c", script).returncode == -signal.SIGKILL
    assert saved(repo, "a") in (["earlier"], ["earlier", "1"])
    with open(repo.path / ".git/scopegate/saved/versions.jsonl", "a") as versions:
        versions.write('{"version": 1, "path": "a", "con')
    assert save(repo) == {}
    assert [saved(repo, path) for path in texts] == [["earlier", "1"], ["22"], ["333"]]


def test_a_content_that_was_deleted_is_saved_again(repo):
    repo.write({"file": "mine"})
    time.sleep(0.05)
    save(repo)
    time.sleep(0.05)
    contents(repo)[0].unlink()
    assert saved(repo, "file") == []
    assert (save(repo), saved(repo, "file")) == ({}, ["mine"])


def test_a_damaged_content_is_not_put_back(repo):
    repo.write({"file": "mine"})
    save(repo)
    contents(repo)[0].write_text("evil")
    repo.write({"file": "now"})
    _, store = opened(repo.path)
    with pytest.raises(RefusedError, match="damaged"):
        store.put_back(store.versions("file")[0])
    assert (repo.path / "file").read_text() == "now"


@pytest.mark.parametrize(
    "planted", ["", "contents", "versions.jsonl", "seen.json", "contents/draft", "contents/*"]
)
def test_no_planted_link_is_followed(repo, planted):
    letter = repo.path.parent / "documents/letter.txt"
    letter.parent.mkdir()
    letter.write_text("mine")
    os.utime(letter, (0, 0))
    repo.write({"file": "text"})
    save(repo)
    link = repo.path / ".git/scopegate/saved" / planted.replace("*", contents(repo)[0].name)
    target = letter.parent if link.is_dir() else letter
    if link.exists():
        link.rename(repo.path.parent / "moved")
    link.symlink_to(target)
    repo.write({"other": "more"})
    assert (save(repo), saved(repo, "file"), saved(repo, "other")) == ({}, ["text"], ["more"])
    assert list(letter.parent.iterdir()) == [letter]
    assert (letter.read_text(), letter.stat().st_mtime) == ("mine", 0)
