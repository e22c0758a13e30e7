"""Without `--head`, the work tree is read, and left exactly as it was."""

import json
import os
import shutil

import pytest

from tests.gate.outcomes import FILES, POLICY, git_error, outcome, snapshot
from tests.support.scratch import lines

KEY_FORBIDDEN = ["path_forbidden:secret/key.py"]


@pytest.fixture
def repo(repo):
    repo.begin(POLICY, FILES | {".gitignore": "*.log\n"})
    return repo


def local(repo, *args, **options):
    before = snapshot(repo.path)
    report = repo.check("--base", "main", *args, **options)
    assert snapshot(repo.path) == before
    return report


def test_committed_staged_unstaged_and_untracked_but_not_ignored(repo):
    repo.commit({"committed": lines(1)})
    repo.write({"staged": lines(2)})
    repo.git("add", "staged")
    repo.write({"src/a.py": FILES["src/a.py"] + lines(4), "new/file": lines(8), "a.log": lines(16)})
    assert outcome(local(repo, cwd="src")) == (4, 15, [])
    assert outcome(local(repo, "--staged")) == (2, 3, [])
    assert outcome(local(repo, "--head", "HEAD")) == (1, 1, [])


def test_an_unstaged_move_is_a_rename(repo):
    repo.write({"secret/key.py": None, "src/key.py": FILES["secret/key.py"]})
    assert outcome(local(repo)) == (1, 0, KEY_FORBIDDEN)


def test_a_same_size_edit_in_the_second_that_the_index_was_written(repo):
    key, moment = repo.path / "secret/key.py", (1_500_000_000, 1_500_000_000)
    repo.git("config", "core.trustctime", "false")
    os.utime(key, moment)
    repo.git("add", "-A")
    key.write_text(FILES["secret/key.py"].replace("key 0", "KEY 0"))
    os.utime(key, moment)
    os.utime(repo.path / ".git/index", moment)
    assert outcome(local(repo)) == (1, 2, KEY_FORBIDDEN)


def test_an_ignored_file_that_was_added_by_force(repo):
    repo.write({"secret/a.log": "one\n"})
    repo.git("add", "-f", "secret/a.log")
    assert outcome(local(repo)) == (1, 1, ["path_forbidden:secret/a.log"])


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_a_sparse_checkout_deletes_nothing_and_hides_no_new_file(repo, index):
    repo.git("sparse-checkout", "set", "--cone", index, "src")
    assert not (repo.path / "secret").exists()
    repo.write({"outside/new.py": "one\n"})
    assert outcome(local(repo)) == (1, 1, [])


def test_no_hook_runs_and_no_shared_index_is_written(repo):
    repo.git("config", "core.splitIndex", "true")
    repo.write({".git/hooks/post-index-change": "#!/bin/sh\ntouch hook-ran\n", "new": "one\n"})
    (repo.path / ".git/hooks/post-index-change").chmod(0o755)
    assert outcome(local(repo)) == (1, 1, [])
    assert outcome(local(repo, "--staged")) == (0, 0, [])


def test_line_ending_warnings_do_not_stop_the_check(repo):
    repo.git("config", "core.autocrlf", "input")
    repo.git("config", "core.safecrlf", "true")
    repo.write({"new": "one\r\ntwo\n"})
    assert outcome(local(repo)) == (1, 2, [])


def test_while_another_git_holds_the_index_lock(repo):
    repo.write({".git/index.lock": "", "new": "one\n"})
    assert outcome(local(repo)) == (1, 1, [])
    assert outcome(local(repo, "--staged")) == (0, 0, [])


def test_a_nested_repository_is_an_error_until_it_has_a_commit(repo):
    repo.git("init", "-q", "secret/nested")
    assert "secret/nested" in git_error(local(repo))
    repo.git("commit", "-q", "--allow-empty", "-m", "first", cwd="secret/nested")
    assert outcome(local(repo)) == (1, 1, ["path_forbidden:secret/nested"])


def test_staged_mode_sees_what_the_work_tree_has_reverted(repo):
    repo.write({"secret/key.py": FILES["secret/key.py"] + "edit\n"})
    repo.git("add", "-A")
    repo.write(FILES)
    assert outcome(local(repo, "--staged")) == (1, 1, KEY_FORBIDDEN)


@pytest.mark.parametrize("commit", [["-a"], ["secret/key.py"]])
def test_a_pre_commit_hook_judges_the_index_that_git_is_committing(repo, commit):
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec scopegate check --staged --base main\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    repo.write({"secret/key.py": "edit\n"})
    done = repo.run("git", "commit", "-m", "edit", *commit)
    assert done.returncode == 1
    assert "path_forbidden" in done.stderr


def test_a_merge_in_progress_is_not_blamed_for_the_bases_files(repo):
    repo.commit({"new": "one\n"})
    repo.on_main({"secret/more.py": lines(9)})
    repo.git("merge", "-q", "--no-commit", "main")
    assert outcome(local(repo, "--staged")) == (1, 1, [])


def test_a_resolved_conflict_is_not_blamed_for_the_bases_files(repo):
    repo.commit({"src/a.py": FILES["src/a.py"] + "ours\n"})
    repo.on_main({"src/a.py": FILES["src/a.py"] + "theirs\n", "secret/more.py": lines(9)})
    assert repo.run("git", "merge", "main").returncode == 1
    assert "Resolve the conflicts" in git_error(local(repo, "--staged"))
    repo.write({"src/a.py": FILES["src/a.py"] + "theirs\nours\n"})
    repo.git("add", "-A")
    assert outcome(local(repo, "--staged")) == (1, 1, [])
    assert outcome(local(repo)) == (1, 1, [])


def test_no_temporary_file_is_left_behind(repo, tmp_path):
    (tmp_path / "temporary").mkdir()
    repo.write({"new": "one\n"})
    assert outcome(local(repo, env={"TMPDIR": str(tmp_path / "temporary")})) == (1, 1, [])
    assert list((tmp_path / "temporary").iterdir()) == []


def test_a_nested_work_tree_is_no_part_of_the_change_but_another_repository_is(repo):
    repo.git("worktree", "add", "-q", ".claude/worktrees/w [1]", "-b", "w")
    repo.write({".claude/worktrees/w [1]/secret/key.py": "", "new": "1\n"})
    assert outcome(repo.check()) == (1, 1, [])
    repo.git("clone", "-q", ".", "other")
    assert repo.check()["observation"]["paths_changed"] == ["new", "other"]


def test_pipes_and_mounted_devices_are_passed_over(repo):
    repo.write({"secret/new": "1\n"})
    os.mkfifo(repo.path / "pipe")
    expected = (1, 1, ["path_forbidden:secret/new"])
    assert outcome(repo.check()) == expected
    repo.write({".bashrc": ""})
    mounted = ("unshare", "-rm", "sh", "-c", 'mount --bind /dev/null .bashrc && exec "$@"', "-")
    if not shutil.which("unshare") or repo.run(*mounted, "true").returncode:
        pytest.skip("no mount namespace here")
    done = repo.run(*mounted, "scopegate", "check", "--format", "json")
    assert outcome(json.loads(done.stdout)) == expected
