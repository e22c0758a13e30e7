"""`.pre-commit-hooks.yaml`, installed and run by pre-commit itself."""

import json

import pytest

from tests.action.changes import CREEP, POLICY
from tests.action.distribution import offline_pip, publish
from tests.action.tools import installed

pytestmark = pytest.mark.tools


def test_a_commit_in_scope_passes_and_others_are_blocked(repo, tmp_path):
    hook = {"repo": str(publish(tmp_path).path), "rev": "v1", "hooks": [{"id": "scopegate"}]}
    config = {".pre-commit-config.yaml": json.dumps({"repos": [hook]})}
    repo.begin(POLICY, {"billing/pay.py": "fee = 1\n", **config})
    repo.env |= offline_pip() | {"VIRTUALENV_NO_PERIODIC_UPDATE": "1"}
    done = repo.run(installed("python/bin/pre-commit"), "install", "--install-hooks")
    assert done.returncode == 0, done.stdout + done.stderr

    # What is not staged is not judged.
    repo.write({"src/app.py": "timeout = 30\n", "notes.txt": "untracked\n", **CREEP})
    repo.git("add", "src")
    done = repo.run("git", "commit", "-m", "In scope")
    assert done.returncode == 0, done.stderr
    assert "Passed" in done.stderr

    # A draft that nobody has started refuses nothing.
    draft = {".scopegate/tasks/T.yml": "allowed_paths: [docs/]\n", "src/app.py": "timeout = 9\n"}
    repo.write(draft)
    repo.git("add", *draft)
    done = repo.run("git", "commit", "-m", "Beyond the draft")
    assert done.returncode == 0, done.stderr
    passed = repo.git("rev-parse", "HEAD")

    # `--all` stages into a temporary index, and a deletion gives pre-commit no file to pass.
    for change in (CREEP, {"billing/pay.py": None}):
        repo.write(change)
        done = repo.run("git", "commit", "--all", "-m", "Creep")
        assert (done.returncode, repo.git("rev-parse", "HEAD")) == (1, passed)
        assert "path_forbidden" in done.stderr and "billing/pay.py" in done.stderr
