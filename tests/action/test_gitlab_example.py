"""The GitLab job: GitLab's schema, and its script in a clone like the one that a runner makes."""

import os
import sys

import pytest
import yaml

from tests.action.changes import CREEP, POLICY
from tests.action.distribution import offline_pip, publish
from tests.action.tools import run_tool
from tests.support.scratch import PROJECT

pytestmark = pytest.mark.tools

EXAMPLE = PROJECT / "examples/gitlab-ci.yml"
JOB = yaml.safe_load(EXAMPLE.read_text())["scopegate"]


def test_it_fits_gitlabs_schema():
    done = run_tool("python/bin/check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", EXAMPLE)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_merge_request_has_one_pipeline_for_every_job_and_other_pipelines_still_run():
    first, duplicate, rest = yaml.safe_load(EXAMPLE.read_text())["workflow"]["rules"]
    assert [first] == JOB["rules"]
    assert set(duplicate["if"].split(" && ")) == {
        '$CI_PIPELINE_SOURCE == "push"',
        "$CI_COMMIT_BRANCH",
        "$CI_OPEN_MERGE_REQUESTS",
    }
    assert (duplicate["when"], rest) == ("never", {"when": "always"})


def test_its_script_installs_scopegate_and_judges_merge_requests(repo, tmp_path):
    hosted = publish(tmp_path).path.as_uri()
    repo.git("config", "--global", f"url.{hosted}.insteadOf", "https://github.com/OWNER/scopegate")
    repo.run(sys.executable, "-m", "venv", tmp_path / "image")
    image = {"PATH": f"{tmp_path}/image/bin{os.pathsep}{repo.env['PATH']}"} | offline_pip()

    def pipeline(commit, source_commit=""):
        # The runner fetches the pipeline's own ref and no branch.
        repo.git("update-ref", "refs/pipelines/1", commit)
        clone = repo.create(tmp_path, name=commit)
        clone.git("remote", "add", "origin", repo.path.as_uri())
        clone.git("fetch", "origin", "refs/pipelines/1")
        clone.git("switch", "--detach", commit)
        variables = {
            "CI_COMMIT_SHA": commit,
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": source_commit,
            "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "agent/fix",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        }
        return clone.run("sh", "-ec", "\n".join(JOB["script"]), env=image | variables)

    policy = POLICY + "applies_to: {branches: ['agent/**']}\n"
    repo.begin(policy, {"billing/pay.py": "fee = 1\n"}, branch="agent/fix")
    in_scope = repo.commit({"src/app.py": "timeout = 30\n"})
    repo.on_main({"billing/tax.py": "rate = 1\n"})
    done = pipeline(in_scope)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "image/bin/scopegate").exists()

    creep = repo.commit(CREEP)
    repo.git("switch", "--detach", "main")
    repo.git("merge", "--no-edit", creep)
    for done in (pipeline(creep), pipeline(repo.git("rev-parse", "HEAD"), creep)):
        assert done.returncode == 1, done.stdout + done.stderr
        assert "billing/pay.py" in done.stdout
        assert "billing/tax.py" not in done.stdout
