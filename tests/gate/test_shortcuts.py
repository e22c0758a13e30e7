"""What makes a check fast gives the same answers as the long way."""

import os

import pytest

from scopegate.commands.check import _all_options, _plain_options
from scopegate.core import errors
from scopegate.git.diff import diff
from scopegate.git.process import Process
from scopegate.git.repository import Repository
from scopegate.git.scratch import ScratchGit
from tests.gate.outcomes import FILES, PNG, POLICY
from tests.support.scratch import lines


@pytest.mark.parametrize(
    "line", ["", "--base main", "--head a --base b", "--format json --head HEAD", "--base check"]
)
def test_plain_options_mean_what_argparse_makes_of_them(line):
    assert _plain_options(line.split()) == _all_options(line.split())


@pytest.mark.parametrize(
    "line", ["--base", "--base --staged", "--base a --base b", "--format xml", "--task t", "a b"]
)
def test_other_options_are_left_to_argparse(line):
    assert _plain_options(line.split()) is None


def test_refs_resolve_alike_together_and_alone(repo):
    repo.begin(POLICY, FILES)
    repo.commit({"src/b.py": "b\n"})
    repo.git("tag", "-m", "tag", "true", "main")
    alone = Repository(str(repo.path))
    for name in ("main", "true", "HEAD", "HEAD~1", alone.resolve("HEAD").commit):
        together = Repository(str(repo.path), refs=(name, "HEAD"))
        assert together.resolve(name) == alone.resolve(name)
        assert together.resolve("HEAD") == alone.resolve("HEAD")
        assert (together.root, together.objects) == (alone.root, alone.objects)


def test_guessed_renames_change_no_count(repo, monkeypatch):
    one, two = lines(20, "one"), lines(30, "two")
    old = {"a/kept.py": lines(9, "k"), "a/x.py": one, "a/y.py": two, "a/i.png": PNG}
    repo.begin(POLICY, old | {"edited": "1\n"})
    swapped = {"b/x.py": two + "more\n", "b/y.py": one}
    moved = {"b/kept.py": lines(11, "k"), "b/i.png": PNG, "edited": "2\n"}
    repo.commit(dict.fromkeys(old) | swapped | moved)
    repository, calls = Repository(str(repo.path)), []
    commits = [repository.resolve(name).commit for name in ("main", "HEAD")]
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(errors, "listeners", [calls.append])
    found = {}
    with ScratchGit(repository) as scratch:
        for is_quick in (True, False):
            monkeypatch.setattr(Process, "answers_within", lambda *_, answer=is_quick: answer)
            found[is_quick] = diff(scratch, *commits)
    assert sum("--diff-filter=AD" in call for call in calls) == 1
    assert found[True] == found[False]
    assert [change.added for change in found[False][0]] == [0, 2, 1, 0, 1]


def test_a_plain_check_loads_only_what_it_needs(repo):
    repo.begin(POLICY, FILES)
    repo.env = repo.env | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = repo.scopegate("check", "--base", "main", "--head", "HEAD")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in loaded
    assert not loaded & {"argparse", "subprocess", "tempfile", "scopegate.shell", "scopegate.state"}
