"""The summary's warning that the check is not required."""

import pytest

from tests.commands.test_doctor import requiring

WARNING = "This check is not required"
BY_RULESET = {"type": "workflows", "parameters": {"workflows": [{"path": "gate.yml"}]}}


@pytest.mark.parametrize(
    ("rules", "classic", "job", "warns"),
    [
        ([], [], "gate", True),
        ([requiring("tests")], ["scopegate report"], "scopegate", True),
        ([requiring("scopegate")], [], "scopegate", False),
        ([], ["scopegate"], "scopegate", False),
        ([requiring("Scope")], [], "gate", False),
        ([BY_RULESET], [], "scopegate", False),
    ],
)
def test_it_costs_one_call_and_leaves_the_verdict(github, pull, rules, classic, job, warns):
    github.rules["main"], github.protection["main"] = rules, {"checks": classic}
    run = github.run_gate(pull, env={"GITHUB_JOB": job})
    assert (run.exit_code, run.workflow_commands, WARNING in run.summary) == (0, [], warns)
    assert sum(b"refUpdateRule" in call.body for call in github.api_calls) == 1


def test_nothing_is_said_when_the_rules_cannot_be_read(github, blocked_pull):
    github.protection["main"] = {"checks": []}
    warned = github.run_gate(blocked_pull)
    assert WARNING in warned.summary
    github.failing_fields = {"Ref.rules"}
    run = github.run_gate(blocked_pull)
    assert (run.exit_code, run.workflow_commands) == (1, warned.workflow_commands)
    assert WARNING not in run.summary
