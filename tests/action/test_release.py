"""The part of a release that can run here: its commit, its branch and its tags."""

import pytest
import yaml

from tests.action.tools import run_tool
from tests.support.github_runner import ACTION
from tests.support.scratch import PROJECT

IMAGE = f"ghcr.io/acme/scopegate@sha256:{'ab' * 32}"


@pytest.fixture
def clone(repo):
    action = (PROJECT / "action.yml").read_text()
    repo.commit({"action.yml": action, ".github/workflows/ci.yml": "on: push\n"})
    return repo.clone("clone")


def pin(clone, version, image=IMAGE):
    return clone.run(PROJECT / ".ci/pin-image", version, image)


def release(clone, version):
    clone.commit({"version": version})
    done = pin(clone, version)
    assert (done.returncode, done.stderr) == (0, "")
    clone.git("push", "--atomic", "origin", *done.stdout.split())
    clone.git("fetch", "--tags", "--force")


def test_a_release_pulls_the_image_and_brings_no_workflow(repo, clone):
    release(clone, "v1.9.0")
    released = yaml.safe_load(repo.git("show", "v1:action.yml"))
    assert released == ACTION | {"runs": {"using": "docker", "image": f"docker://{IMAGE}"}}
    changed = clone.git("diff", "--name-status", "main", "v1").split()
    assert changed == ["D", ".github/workflows/ci.yml", "M", "action.yml"]
    assert len(set(repo.git("rev-parse", "v1", "v1.9.0", "releases/v1.9").split())) == 1
    assert clone.git("rev-parse", "v1^") == clone.git("rev-parse", "main")
    assert clone.git("status", "--porcelain") == ""
    assert ACTION["runs"]["image"] == "Dockerfile"


def test_a_major_tag_only_moves_forward_and_keeps_every_commit_that_it_named(repo, clone):
    for version in ("v1.9.0", "v1.9.1", "v2.0.0", "v1.10.0", "v1.9.2"):
        release(clone, version)
        assert repo.git("rev-parse", f"releases/{version[:-2]}") == repo.git("rev-parse", version)
    assert [repo.git("show", f"{tag}:version") for tag in ("v1", "v2")] == ["v1.10.0", "v2.0.0"]
    assert repo.git("tag", "--merged", "v1").split() == ["v1", "v1.10.0", "v1.9.0", "v1.9.1"]


def test_a_commit_pinned_by_its_action_tag_stays_reachable(repo, clone):
    pinned = repo.git("commit-tree", "-p", "main", "-m", "pin", "main^{tree}")
    for tag, commit in {"v1.0.0": "main", "v1.0.0-action": pinned, "v1": pinned}.items():
        repo.git("tag", tag, commit)
    clone.git("fetch", "--tags")
    release(clone, "v1.1.0")
    assert repo.git("tag", "--merged", "v1").split() == ["v1", "v1.0.0", "v1.0.0-action", "v1.1.0"]


def test_the_name_cannot_be_an_accounts_so_the_marketplace_takes_it():
    assert " " in ACTION["name"]


@pytest.mark.parametrize(
    ("version", "image", "complaint"),
    [
        ("v1", IMAGE, "not a tag like"),
        ("v1.0.7", IMAGE, "already released"),
        ("v1.9.0", "ghcr.io/acme/scopegate:1.9.0", "not an image by digest"),
        ("v1.9.0", "", "not an image by digest"),
        ("v3.0.0", IMAGE, "has no 'image: Dockerfile'"),
    ],
)
def test_a_refusal_moves_no_tag(clone, version, image, complaint):
    clone.git("tag", "v1.0.7", clone.commit({"action.yml": "runs: {}\n"}))
    before = clone.git("show-ref")
    done = pin(clone, version, image)
    assert (done.returncode, done.stdout, clone.git("show-ref")) == (1, "", before)
    assert complaint in done.stderr


@pytest.mark.tools
def test_the_released_action_fits_the_schema(clone):
    release(clone, "v1.9.0")
    released = clone.git("show", "v1:action.yml")
    schema = ("--builtin-schema", "vendor.github-actions", "--default-filetype", "yaml")
    done = run_tool("python/bin/check-jsonschema", *schema, "-", stdin=released)
    assert done.returncode == 0, done.stdout + done.stderr
