"""No key is decoration, and no block is a dead end."""

import pytest

from scopegate.contract.keys import KEYS
from scopegate.contract.load import load_contract
from scopegate.core.catalogue import CATALOGUE
from scopegate.core.rules.logs import LOG_KEYS, wants_log
from tests.commands.test_layers import LOG, OWN, approvals, timed_log
from tests.support.scratch import Scratch, log_text

PNG = b"\x89PNG\0\xff"
CHANGE = {"app/a": "1\n2\n", "app/b.png": PNG, "stray": "x\n", "gone": None}
RAN = log_text("make a", ("make t", 1), "curl https://x.test", "curl $U", context_id="shop")
TASK = {
    "allowed_paths": "[app, gone]",
    "violation_budget": "1",
    "forbidden_paths": "x",
    "rollback_plan": "x",
}
# A value for each key, and what it puts in the report.
EFFECTS = {
    "id": ("Renamed", "Renamed"),
    "goal": ("Speed up search", "Speed up search"),
    "rollback_plan": ("Revert it", "Revert it"),
    "owner": ("search-team", "search-team"),
    "acceptance_ids": ("[AC-7]", "AC-7"),
    "context_id": ("other", "context_id_mismatch"),
    "source_commit": ("abcdef1", "source_commit_mismatch"),
    "allowed_paths": ("[]", "block path_out_of_scope"),
    "forbidden_paths": ("'*.png'", "path_forbidden"),
    "warn_paths": ("stray", "`warn_paths` lets it pass"),
    "block_paths": ("stray", "block path_out_of_scope"),
    "violation_budget": ("0", "block path_out_of_scope"),
    "max_files_changed": ("3", "max_files_changed_exceeded"),
    "max_diff_lines": ("3", "max_diff_lines_exceeded"),
    "max_binary_bytes": ("5", "max_binary_bytes_exceeded"),
    "uncounted_paths": ("app/a", "ncounted"),
    "allowed_commands": ("'make *'", "command_not_allowed"),
    "forbidden_commands": ("'curl *'", "command_forbidden"),
    "max_commands": ("3", "max_commands_exceeded"),
    "time_budget_minutes": ("9", "time_budget_exceeded"),
    "network_egress": ("[]", "network_host_not_allowed"),
    "acceptance_criteria": ("make t", "acceptance_failed"),
    "approvals_required": ("file_deletion", "approval_required"),
    "required_fields": ("owner", "contract_incomplete"),
}
TESTED_ELSEWHERE = {
    "violation_severity": "test_layers.py",
    "supersedes": "test_layers.py",
    "content_checks": "../core/test_content_levels.py",
    "applies_to": "test_layers.py",
    "branches": "test_features.py",
    "feature_list": "test_features.py",
    "approvers": "../core/test_comments.py",
    "allow_self_approval": "../core/test_comments.py",
    "tasks_from_issues": "../action/test_posted_tasks.py",
    "approve_by_review": "../action/test_reviews.py",
    "folder_policies": "../gate/test_folder_policies.py",
    "extends": "../gate/test_shared_policy.py",
    "require_log": "test_every_key.py",
    "require_task": "test_every_key.py",
    "allow_overrides": "test_every_key.py",
}


def as_yaml(keys):
    return "".join(f"{key}: {value}\n" for key, value in keys.items())


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    repo = Scratch.create(tmp_path_factory.mktemp("keys"))
    repo.begin(files={"gone": "old\n"})
    repo.commit({**CHANGE, LOG: RAN, ".scopegate/logs/b.jsonl": timed_log(0, 10)})
    return repo


def report_with(repo, key=None, value=None):
    policy, task = {"goal": "x"}, dict(TASK)
    if key:
        (policy if key == "required_fields" else task)[key] = value
    repo.write({"../p.yml": as_yaml(policy), OWN: as_yaml(task)})
    return repo.scopegate("check", "--policy", "../p.yml").stdout


def test_every_key_has_a_test():
    assert {key.name for key in KEYS} == EFFECTS.keys() | TESTED_ELSEWHERE.keys()


def test_no_effect_shows_without_its_key(changed):
    plain = report_with(changed)
    assert [key for key, (_, effect) in EFFECTS.items() if effect in plain] == []


@pytest.mark.parametrize("key", EFFECTS)
def test_the_key_changes_the_report(changed, key):
    value, effect = EFFECTS[key]
    assert effect in report_with(changed, key, value)


def test_a_required_task_and_its_way_out(repo):
    repo.begin("require_task: true\nrequired_fields: [forbidden_files, network_egress]")
    assert repo.check()["reasons"] == ["task_missing"]
    repo.write(
        {OWN: "allowed_paths: app\nforbidden_paths: []\nnetwork_egress: []", LOG: log_text()}
    )
    report = repo.check(*approvals(repo))
    assert report["reasons"] == ["contract_incomplete:forbidden_paths"]
    assert "contract_incomplete:rollback_plan" in report["warnings"]
    repo.write({OWN: "allowed_paths: app\nforbidden_paths: x\nnetwork_egress: []"})
    assert repo.check(*approvals(repo))["reasons"] == []


STRICT = {key: value for key, (value, _) in EFFECTS.items() if key not in ("id", "required_fields")}
STRICT |= {
    "uncounted_paths": "[]",
    "violation_budget": "1",
    "acceptance_criteria": "[make t, make u]",
}


def test_replanning_gets_out_of_every_block_that_a_task_gives(repo):
    repo.begin("goal: x", {"gone": "old\n"})
    ran = RAN.replace('"run-a"', '"run-a", "task": "T"')
    repo.commit(
        {**CHANGE, LOG: ran, ".scopegate/logs/b.jsonl": timed_log(0, 10), OWN: as_yaml(STRICT)}
    )
    blocks = {reason.partition(":")[0] for reason in repo.check()["reasons"]}
    groups = ("Size", "Acceptance", "Time and network")
    expected = {code for code, reason in CATALOGUE.items() if reason.group in groups}
    assert blocks > expected - {"acceptance_stale"}
    repo.commit({".scopegate/tasks/U.yml": "allowed_paths: '**'\nsupersedes: T"})
    assert repo.check(*approvals(repo))["reasons"] == []


@pytest.mark.parametrize("overrides", [False, True])
def test_a_policys_block_says_so_and_only_an_override_lifts_it(repo, overrides):
    repo.begin(as_yaml(STRICT | {"allow_overrides": overrides}), {"gone": "old\n"})
    repo.commit({**CHANGE, LOG: RAN, ".scopegate/logs/b.jsonl": timed_log(0, 10)})
    report = repo.check(*approvals(repo))
    assert report["allowed"] is overrides
    blocks = [finding for finding in report["findings"] if finding["severity"] == "block"]
    assert not [f["code"] for f in blocks if "scopegate replan" in f["next_step"]]
    assert not {f["code"] for f in blocks} & {"time_budget_exceeded", "approval_required"}


@pytest.mark.parametrize("key", LOG_KEYS)
def test_an_optional_log_only_warns_for_the_policys_own_rules(repo, key):
    rule = as_yaml({key: EFFECTS[key][0]})
    repo.begin(rule + "require_log: false")
    report = repo.check()
    assert (report["reasons"], report["warnings"]) == ([], ["command_log_missing"])
    repo.commit({OWN: as_yaml(TASK) + rule})
    assert "command_log_missing" in repo.check()["reasons"]


def test_an_optional_log_that_is_there_is_judged(repo):
    repo.begin("forbidden_commands: 'make *'\nrequire_log: false")
    repo.commit({LOG: log_text("make a")})
    assert repo.check()["reasons"] == ["command_forbidden:make a"]


@pytest.mark.parametrize(
    ("policy", "wanted"),
    [
        ("max_diff_lines: 1\nforbidden_commands: []\napprovals_required: symlink", False),
        ("time_budget_minutes: 5", True),
        ("max_commands: 0", True),
        ("approvals_required: {name: x, commands: make}", True),
        ("max_commands: 1\nrequire_log: false", False),
    ],
)
def test_a_log_is_wanted_only_by_a_rule_that_reads_it(policy, wanted):
    assert wants_log([load_contract(policy.encode(), "policy.yml", "policy")]) is wanted
