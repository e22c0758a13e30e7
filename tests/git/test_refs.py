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


def clone_with_a_release(repo, *flags, policy_on_release=True):
    policy = {".scopegate/policy.yml": "forbidden_paths: [secret]"}
    repo.begin(files={"a": "", **(policy if policy_on_release else {})}, branch="release/1")
    repo.commit({"backport": "1\n2\n3\n"})
    repo.git("switch", "-q", "main")
    repo.commit(policy)
    return repo.clone("clone", *flags)


@pytest.mark.parametrize("tracking", ["--track", "--no-track"])
@pytest.mark.parametrize("flags", [(), ("--ref-format=reftable",)])
def test_a_branch_cut_from_a_remote_branch_has_it_as_its_base(repo, tracking, flags):
    if flags and "--ref-format" not in repo.run("git", "clone", "-h").stdout.replace("[no-]", ""):
        pytest.skip("this git has no reftable")
    clone = clone_with_a_release(repo, *flags)
    clone.git("switch", "-qc", "hotfix", tracking, "origin/release/1")
    clone.commit({"fix": "1\n"})
    assert outcome(clone.check()) == (1, 1, [])
    clone.git("push", "-qu", "origin", "hotfix")
    assert outcome(clone.check()) == (1, 1, [])
    clone.git("branch", "-qrD", "origin/release/1")
    assert outcome(clone.check()) == (2, 4, [])


def test_a_branchs_own_remote_copy_is_not_its_base(repo):
    clone = clone_with_a_release(repo)
    clone.git("switch", "-q", "release/1")
    assert outcome(clone.check()) == (1, 3, [])
    clone.git("branch", "-m", "renamed")
    assert outcome(clone.check()) == (1, 3, [])


def test_a_base_with_no_policy_takes_the_default_branchs(repo):
    clone = clone_with_a_release(repo, policy_on_release=False)
    clone.git("switch", "-qc", "hotfix", "origin/release/1")
    clone.commit({"secret": "1\n"})
    assert outcome(clone.check()) == (1, 1, ["path_forbidden:secret"])
