"""Shallow and partial clones give the right answer or none."""

import shutil

import pytest

from tests.gate.outcomes import FILES, PNG, POLICY, committed, git_error, outcome, snapshot
from tests.support.scratch import Scratch, lines

EXPECTED = (3, 1 + 20 + 0, ["path_forbidden:secret/key.py"])


def forked(repo):
    """Both branches are three commits past the fork, and both edit `src/a.py`."""
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit({"README.md": "first\n"})
    repo.begin(POLICY, FILES)
    for files in ({"src/a.py": FILES["src/a.py"] + "ours\n"}, {"secret/key.py": None}, {"a": PNG}):
        repo.commit(files)
    repo.git("switch", "-q", "main")
    for files in ({"src/a.py": "theirs\n" + FILES["src/a.py"]}, {"secret/b": "b\n"}, {"c": "c\n"}):
        repo.commit(files)
    repo.git("switch", "-q", "work")
    return repo


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    return forked(Scratch.create(tmp_path_factory.mktemp("clones")))


def shallow_clone(origin, name, depth):
    return origin.clone(name, f"--depth={depth}", "--no-single-branch")


@pytest.mark.parametrize(
    "deepen",
    [
        ["--unshallow"],
        ["--depth=4"],
        ["--unshallow", "--filter=blob:none"],
        ["--unshallow", "--filter=tree:0"],
    ],
    ids=" ".join,
)
def test_a_depth_one_clone_is_refused_until_it_is_deepened(origin, tmp_path, deepen):
    clone = shallow_clone(origin, tmp_path.name, 1)
    assert "fetch" in git_error(committed(clone, "origin/main"))
    clone.git("fetch", "-q", *deepen, "origin")
    assert outcome(committed(clone, "origin/main")) == EXPECTED


def test_a_wrong_merge_base_in_a_shallow_clone_is_not_trusted(repo):
    """A short side branch keeps an old commit in view, while the true fork is cut off."""
    old = repo.commit({".scopegate/policy.yml": POLICY})
    side = repo.git("commit-tree", "-p", old, "-m", "side", f"{old}^{{tree}}")
    fork = repo.begin(files={"secret/key.py": lines(50)})
    repo.commit({"src/new.py": "one\n"})
    repo.git("switch", "-q", "main")
    for number in range(4):
        repo.commit({"secret/key.py": lines(number)})
    repo.git("merge", "-q", "--no-edit", side)
    repo.git("switch", "-q", "work")
    clone = shallow_clone(repo, "shallow", 3)
    assert clone.git("merge-base", "origin/main", "HEAD") == old != fork
    assert "fetch" in git_error(committed(clone, "origin/main"))
    clone.git("fetch", "-q", "--unshallow")
    assert outcome(committed(clone, "origin/main")) == (1, 1, [])


def test_a_pull_requests_merge_commit_at_depth_two(repo):
    forked(repo).git("switch", "-q", "-c", "merged", "main")
    repo.git("merge", "-q", "--no-edit", "work")
    assert outcome(committed(repo.clone("shallow", "--depth=2"), "HEAD^1")) == EXPECTED


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
@pytest.mark.parametrize("checkout", ["--no-checkout", "--checkout"])
def test_a_partial_clone_fetches_what_it_lacks(origin, tmp_path, omitted, checkout):
    clone = origin.clone(tmp_path.name, f"--filter={omitted}", checkout)
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "--all")
    head = ["--head", "HEAD"] if checkout == "--no-checkout" else []
    before = snapshot(clone.path)
    assert outcome(clone.check("--base", "origin/main", *head)) == EXPECTED
    assert snapshot(clone.path) == before


def test_a_partial_clone_whose_remote_is_gone(repo):
    clone = forked(repo).clone("partial", "--filter=blob:none")
    shutil.rmtree(repo.path)
    assert git_error(committed(clone, "origin/main"))


def test_a_clone_that_borrows_its_objects(origin):
    origin.git("clone", "-q", "--shared", ".", "../borrower")
    borrower = Scratch(origin.path.parent / "borrower", origin.env)
    assert outcome(borrower.check("--base", "origin/main")) == EXPECTED
