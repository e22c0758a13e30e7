"""Linters on the workflows that we run, show and write into users' repositories."""

import json

import pytest

from tests.action.test_published_schemas import ACTIONS, WORKFLOWS
from tests.action.tools import run_tool

pytestmark = pytest.mark.tools


def zizmor(*arguments):
    options = ("--offline", "--strict-collection", "--format=json")
    done = run_tool("python/bin/zizmor", *options, *arguments)
    assert done.stdout, done.stderr
    return [finding["ident"] for finding in json.loads(done.stdout)]


def test_zizmor_has_no_unanswered_finding():
    assert zizmor(*WORKFLOWS, *ACTIONS) == []
    assert "dangerous-triggers" in zizmor("--no-ignores", *WORKFLOWS)


@pytest.mark.parametrize("command", [("hooks", "install", "copilot"), ("init", "--solo")])
def test_a_workflow_that_scopegate_writes(repo, command):
    repo.commit({"src/app.py": "timeout = 5\n"})
    done = repo.scopegate(*command, "--source", "acme/scopegate")
    assert done.returncode == 0, done.stderr
    written = list(repo.path.glob(".github/workflows/*.yml"))
    assert written
    linted = run_tool("conda/bin/actionlint", *written)
    assert linted.returncode == 0, linted.stdout + linted.stderr
