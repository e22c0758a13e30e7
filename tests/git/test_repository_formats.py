"""Every kind of repository that git itself can read."""

import pytest

from tests.gate.outcomes import FILES, POLICY, committed, git_error, outcome
from tests.support.scratch import BIN, Scratch

EXPECTED = (2, 1, ["path_forbidden:secret/key.py"])


def diverged(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"secret/key.py": None, "src/key.py": FILES["secret/key.py"], "new": "one\n"})
    repo.on_main({"secret/more.py": "more\n"})
    return repo


def assert_every_head_is_read(repo):
    assert outcome(committed(repo)) == EXPECTED
    repo.write({"staged": "one\n"})
    repo.git("add", "staged")
    repo.write({"untracked": "one\n"})
    assert outcome(repo.check("--base", "main", "--staged")) == (3, 2, EXPECTED[2])
    assert outcome(repo.check("--base", "main")) == (4, 3, EXPECTED[2])


def test_sha256(tmp_path):
    assert_every_head_is_read(diverged(Scratch.create(tmp_path, "--object-format=sha256")))


@pytest.mark.parametrize("flag", ["--index-version=4", "--split-index"])
def test_other_index_formats(repo, flag):
    diverged(repo).git("update-index", flag)
    assert_every_head_is_read(repo)


def test_a_linked_worktree(repo):
    diverged(repo).git("worktree", "add", "-q", "-b", "linked", "../linked")
    repo.write({"secret/only-in-the-first-tree": "one\n"})
    assert_every_head_is_read(Scratch(repo.path.parent / "linked", repo.env))


def test_a_separate_git_directory(tmp_path):
    repo = Scratch.create(tmp_path, f"--separate-git-dir={tmp_path / 'elsewhere'}")
    assert_every_head_is_read(diverged(repo))


def test_a_bare_repository(repo):
    assert outcome(committed(diverged(repo).clone("bare.git", "--bare"))) == EXPECTED


@pytest.mark.parametrize("name", ["$HOME", 'a:b "c" 订\udce9 ', "ends in a newline\n"])
def test_any_directory_name(tmp_path, name):
    assert_every_head_is_read(diverged(Scratch.create(tmp_path, name=name)))


def test_dubious_ownership_is_explained_and_left_to_the_user(repo):
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    assert "safe.directory" in git_error(committed(diverged(repo), env=foreign))
    repo.git("config", "--global", "safe.directory", str(repo.path))
    assert outcome(repo.check("--base", "main", env=foreign)) == EXPECTED


def test_a_git_directory_that_does_not_exist_is_not_the_current_one(repo):
    assert "missing" in git_error(committed(diverged(repo), env={"GIT_DIR": "missing"}))


def test_git_is_not_installed(repo):
    assert "git" in git_error(committed(diverged(repo), env={"PATH": str(BIN)}))
