"""Whatever is wrong with the job itself is exit 2, with the cause and the fix."""

import subprocess
import sys

import pytest

from tests.support.scratch import PROJECT


def assert_could_not_check(run, code, *words):
    assert (run.exit_code, run.outputs["allowed"], run.reasons) == (2, "false", [code]), run.log
    for word in words:
        assert word in run.log
    assert run.summary


def test_every_bad_input_is_named_at_once(github, pull):
    inputs = {"mode": "Observe", "comment": "true", "token": "", "report-file": "."}
    run = github.run_gate(pull, inputs, env={"SCOPEGATE_TIMEOUT": "soon"})
    expected = ("enforce, observe", "on-findings", "token", "report-file", "SCOPEGATE_TIMEOUT")
    assert_could_not_check(run, "github_error", *expected)
    assert github.calls == []


def test_inputs_may_be_spelled_with_underscores(github, pull):
    run = github.run_gate(pull, env={"INPUT_COMMAND_LOG": "nowhere.txt"})
    assert_could_not_check(run, "command_log_invalid", "nowhere.txt")


@pytest.mark.parametrize("name", ["push", "pull_request_review", "workflow_dispatch"])
def test_any_other_event(github, name):
    assert_could_not_check(github.run_action(name, {}), "github_error", name, "merge_group")


@pytest.mark.parametrize(
    "payload",
    [
        [],
        {"pull_request": None},
        {"pull_request": {"number": 1, "head": {"sha": "--help"}, "base": {"ref": "main"}}},
    ],
)
def test_a_broken_payload(github, payload):
    assert_could_not_check(github.run_action("pull_request", payload), "github_error", "payload")


def test_a_wrong_token(github, pull):
    run = github.run_gate(pull, {"token": "expired-secret"})
    assert_could_not_check(run, "github_error", "401", "token")


def test_a_head_that_is_not_on_the_server(github, pull):
    event = pull.event()
    event["pull_request"]["head"]["sha"] = "1" * 40
    assert_could_not_check(github.run_action("pull_request", event), "git_error", "git fetch")


def test_no_contract(repo, github):
    repo.begin(files={"a": "a\n"})
    repo.commit({"a": "b\n"})
    assert_could_not_check(github.run_gate(github.open_pull()), "contract_missing", "base branch")


def test_no_git(github, pull, tmp_path):
    run = github.run_gate(pull, env={"PATH": str(tmp_path)})
    assert_could_not_check(run, "git_error", "Install git")


def test_outside_a_runner(tmp_path):
    command = [sys.executable, "-I", PROJECT / "entrypoint.py"]
    done = subprocess.run(command, env={}, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "")
    assert "scopegate check" in done.stdout
