"""The part of a release that can run here: the commit that the major tag moves to."""

import pytest
import yaml

from tests.action.tools import run_tool
from tests.support.github_runner import ACTION
from tests.support.scratch import PROJECT

IMAGE = f"ghcr.io/acme/scopegate@sha256:{'ab' * 32}"


@pytest.fixture
def clone(repo):
    repo.commit({"action.yml": (PROJECT / "action.yml").read_text(), "Dockerfile": "FROM x\n"})
    for tag in ("v1.9.0", "v1.9.1", "v1.10.0", "v2.0.0"):
        repo.commit({"version": tag})
        repo.git("tag", "-a", "-m", tag, tag)
    return repo.clone("clone")


def pin(clone, version, image=IMAGE):
    return clone.run(PROJECT / ".ci/pin-image", version, image)


def test_the_major_tag_pulls_the_image_and_main_still_builds_it(repo, clone):
    main = clone.git("rev-parse", "main")
    clone.git("push", "--atomic", "--force", "origin", *pin(clone, "v1.9.0").stdout.split())
    released = yaml.safe_load(repo.git("show", "v1:action.yml"))
    assert released == ACTION | {"runs": {"using": "docker", "image": f"docker://{IMAGE}"}}
    assert repo.git("diff", "--numstat", "v1.9.0", "v1") == "1\t1\taction.yml"
    assert repo.git("rev-parse", "v1^") == repo.git("rev-parse", "v1.9.0^{commit}")
    assert (clone.git("rev-parse", "main"), clone.git("status", "--porcelain")) == (main, "")
    assert ACTION["runs"]["image"] == "Dockerfile"


def test_a_major_tag_only_moves_forward_and_earlier_commits_stay_tagged(clone):
    for version in ("v1.9.0", "v2.0.0", "v1.10.0"):
        assert pin(clone, version).stdout.split()[-1] == f"refs/tags/{version[:2]}"
    assert pin(clone, "v1.9.1").stdout == "refs/tags/v1.9.1-action\n"
    shown = [clone.git("show", f"{tag}:version") for tag in ("v1", "v2", "v1.9.0-action")]
    assert shown == ["v1.10.0", "v2.0.0", "v1.9.0"]


@pytest.mark.parametrize(
    ("version", "image", "complaint"),
    [
        ("v1", IMAGE, "not a tag like"),
        ("v1.0.7", IMAGE, "no tag"),
        ("v1.9.0", "ghcr.io/acme/scopegate:1.9.0", "not an image by digest"),
        ("v1.9.0", "", "not an image by digest"),
        ("v3.0.0", IMAGE, "has no 'image: Dockerfile'"),
    ],
)
def test_a_refusal_moves_no_tag(clone, version, image, complaint):
    clone.git("tag", "v3.0.0", clone.commit({"action.yml": "runs: {}\n"}))
    before = clone.git("show-ref")
    done = pin(clone, version, image)
    assert (done.returncode, done.stdout, clone.git("show-ref")) == (1, "", before)
    assert complaint in done.stderr


@pytest.mark.tools
def test_the_released_action_fits_the_schema(clone):
    pin(clone, "v1.9.0")
    released = clone.git("show", "v1:action.yml")
    schema = ("--builtin-schema", "vendor.github-actions", "--default-filetype", "yaml")
    done = run_tool("python/bin/check-jsonschema", *schema, "-", stdin=released)
    assert done.returncode == 0, done.stdout + done.stderr
