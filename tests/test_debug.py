"""What `SCOPEGATE_DEBUG=1` and the runner's debug logging show, and what they keep back."""

import json

from tests.support.agent import begin_task
from tests.support.github import LoopbackGitHub

DEBUG = {"SCOPEGATE_DEBUG": "1"}


def test_it_shows_git_calls_and_contracts_and_leaves_the_report_alone(repo):
    begin_task(repo)
    plain, traced = (repo.scopegate("check", env=env) for env in ({}, DEBUG))
    assert (plain.stderr, plain.stdout) == ("", traced.stdout)
    assert "scopegate debug: git merge-base" in traced.stderr
    assert "T (started; .scopegate/tasks/T.yml, text from the person) applies, v" in traced.stderr


def test_an_internal_error_says_how_to_get_a_traceback_without_secrets(repo):
    agent = begin_task(repo, "allowed_paths: app\ntime_budget_minutes: 5")
    [compiled] = repo.path.glob(".git/scopegate/trees/*/compiled.json")
    damaged = json.loads(compiled.read_text())
    damaged["layers"][0]["contract"]["made-up-secret-77"] = ["plain", 1]
    compiled.write_text(json.dumps(damaged))
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert "SCOPEGATE_DEBUG=1" in agent.send("PreToolUse", **call).stderr
    said = agent.send("PreToolUse", env=DEBUG | {"MY_TOKEN": "made-up-secret-77"}, **call).stderr
    assert 'scopegate debug:   File "scopegate/hooks/main.py"' in said
    assert ("REDACTED" in said, "made-up-secret-77" in said) == (True, False)


def test_a_rerun_with_debug_logging_shows_the_same(repo):
    repo.begin("allowed_paths: app")
    repo.commit({"app/a": ""})
    with LoopbackGitHub(repo) as github:
        run = github.run_gate(github.open_pull(), env={"RUNNER_DEBUG": "1"})
    assert run.exit_code == 0
    assert "scopegate debug: contract policy (policy; " in run.log
    assert "scopegate debug: git diff-tree" in run.log
