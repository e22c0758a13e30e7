"""A ref that is missing, empty or ambiguous never becomes an empty diff."""

import pytest

from tests.gate.outcomes import POLICY, committed, git_error, outcome, snapshot
from tests.support.scratch import Scratch

BLOCKED = (1, 1, ["path_forbidden:secret/key"])


def blocked_change(repo):
    repo.begin(POLICY)
    repo.commit({"secret/key": "new\n"})
    return repo


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    return blocked_change(Scratch.create(tmp_path_factory.mktemp("refs")))


@pytest.mark.parametrize("flag", ["--base", "--head"])
@pytest.mark.parametrize(
    "ref", ["", "nowhere", "main...work", "^main", "--output=written", "1" * 40, "main^{tree}"]
)
def test_what_is_not_one_commit_is_refused(change, flag, ref):
    before = snapshot(change.path)
    refs = {"--base": "main", "--head": "HEAD", flag: ref}
    assert ref in git_error(change.check(*(f"{key}={value}" for key, value in refs.items())))
    assert snapshot(change.path) == before


@pytest.mark.parametrize("warns", ["true", "false"])
def test_a_tag_that_shadows_the_base_is_refused(repo, warns):
    blocked_change(repo).git("tag", "main")
    repo.git("config", "core.warnAmbiguousRefs", warns)
    assert "ambiguous" in git_error(committed(repo))
    assert outcome(committed(repo, "refs/heads/main")) == BLOCKED


def test_a_tag_cannot_stand_in_for_the_default_base(repo):
    blocked_change(repo).git("tag", "main")
    repo.git("tag", "origin/main")
    assert outcome(repo.check("--head", "HEAD")) == BLOCKED


def test_a_branch_cannot_stand_in_for_the_remotes(change):
    clone = change.clone("shadowed")
    clone.git("branch", "origin/main")
    assert "ambiguous" in git_error(committed(clone, "origin/main"))


def test_ids_annotated_tags_and_a_detached_head_are_fine(repo):
    blocked_change(repo).git("tag", "-a", "-m", "release", "v1", "main")
    repo.git("switch", "-q", "--detach")
    for base in ("v1", "HEAD~1", repo.git("rev-parse", "--short", "main")):
        assert outcome(committed(repo, base)) == BLOCKED


def test_no_commit_yet(repo):
    assert "first commit" in git_error(repo.check())


def test_no_repository(repo):
    ceiling = {"GIT_CEILING_DIRECTORIES": str(repo.path.parent)}
    assert "repository" in git_error(repo.check(cwd="../home", env=ceiling))
