"""What `doctor` says of the settings that only GitHub holds."""

import json
import re

import pytest

from scopegate.github.actions_policy import ActionsPolicy, command_to_allow
from tests.commands import test_doctor
from tests.commands.test_doctor import OWNERS, WORKFLOW, requiring, said

ready, github = test_doctor.ready, test_doctor.github
CI = ".github/workflows/ci.yml"
STORED = {"id": 1, "source": "example-org/shop"}


def policy_in(advice):
    """As GitHub stores what the printed command sends."""
    return STORED | json.loads(re.search(r"echo '(.*?)' \| gh api -X POST", advice)[1])


def test_inits_policy_starts_the_gate_and_stops_no_other_ci(ready, github):
    ready.commit({CI: "on: [push, pull_request]\njobs: {}\n"})
    policy = policy_in(ready.scopegate("init").stdout)
    github.actions_policies = [policy]
    assert "actions policy" in said(ready, "ok")
    del policy["conditions"]
    found = said(ready)["actions policy"]
    assert f"keeps {CI} from running on `pull_request`, `push`" in found
    assert f"target only .github/workflows/scopegate-review.yml and {WORKFLOW}" in found


def test_only_a_public_repository_needs_a_policy_and_the_fix_makes_one(ready, github):
    assert "admin's token" in said(ready, "unchecked")["actions policy"]
    github.actions_policies = []
    policy = policy_in(said(ready)["actions policy"])
    github.actions_policies = [policy | {"enforcement": "evaluate"}]
    assert "cannot start" in said(ready)["actions policy"]
    github.is_private = True
    assert "actions policy" in said(ready, "ok")
    github.actions_policies, github.is_private = [policy], False
    assert "actions policy" in said(ready, "ok")


def test_an_organisations_policy_that_stops_the_gate(ready, github):
    ready.commit({CI: "on: schedule\njobs: {}\n"})
    events = {"type": "restrict_action_events", "parameters": {"allowed_events": ["push"]}}
    rules = [events, {"type": "restrict_actions_actors"}]
    strict = {"id": 2, "name": "strict", "source": "example-org", "enforcement": "active"}
    github.actions_policies = [strict | {"rules": rules}]
    found = said(ready)["actions policy"]
    assert f"`strict` of example-org keeps {WORKFLOW}" in found
    assert "`pull_request_target`" in found
    assert CI not in found
    assert "limits who may start" in said(ready, "unchecked")["actions policy"]


@pytest.mark.parametrize(
    ("include", "exclude", "covers"),
    [
        ([], [], True),
        (["~ALL"], [WORKFLOW], False),
        ([], [CI], True),
        ([".github/workflows/scope*.yml"], [], True),
        (["**/*.yml"], [], True),
        ([CI], [], False),
    ],
)
def test_which_workflows_a_policy_covers(include, exclude, covers):
    conditions = {"workflow_path": {"include": include, "exclude": exclude}}
    policy = ActionsPolicy.parse(STORED | {"name": "a", "conditions": conditions})
    assert policy.covers(WORKFLOW) == covers


def test_a_workflows_name_stays_text_in_the_command(repo):
    name = "it's $(touch x).yml"
    printing = command_to_allow([name], ["push"]).rpartition(" | ")[0]
    sent = json.loads(repo.run("bash", "-c", printing).stdout)
    assert sent["conditions"]["workflow_path"]["include"] == [name]


def test_a_plan_without_rules_is_not_told_to_add_one(ready, github):
    github.plan_lacks_rules = True
    found = said(ready)
    assert list(found) == ["required check"]
    assert "Change the plan" in found["required check"]
    assert "Settings, Rules" not in found["required check"]


@pytest.mark.parametrize(
    ("file", "lines"),
    [("CODEOWNERS", ["/CODEOWNERS"]), ("docs/CODEOWNERS", ["/CODEOWNERS", "/docs/CODEOWNERS"])],
)
def test_code_owners_must_own_their_own_file(ready, github, file, lines):
    github.rules["main"] = [requiring("scopegate"), OWNERS]
    ready.git("rm", "-q", ".github/CODEOWNERS")
    ready.commit({file: "/.github/ @a\n"})
    assert re.findall(r"`(\S+) @OWNER`", said(ready)["code owners"]) == lines
    ready.commit({file: "".join(f"{line} @a\n" for line in ["/.github/", *lines])})
    assert said(ready) == {}


def test_enterprise_server_has_no_hosted_runners(ready):
    ready.git("remote", "add", "origin", "git@git.test:acme/app")
    server = {"GH_HOST": "git.test"}  # with no token, so nothing is asked
    assert "`ubuntu-latest`" in said(ready, "unchecked", server)["workflow"]
    files = (ready.path / ".github/workflows").iterdir()
    own = {file: file.read_text().replace("ubuntu-latest", "self-hosted") for file in files}
    ready.commit({f".github/workflows/{file.name}": text for file, text in own.items()})
    found = said(ready, "unchecked", server)["workflow"]
    assert "ubuntu" not in found
    assert "Mirror the image" in found


def test_the_cure_for_a_held_review_is_named(ready):
    assert "comment `/scopegate`" in said(ready, "ok")["workflow"]


def test_it_names_approvers_who_do_not_exist(ready, github):
    policy = ".scopegate/policy.yml"
    sign_off = "approvals_required: [{name: db, paths: [db/], approvers: [reader]}]"
    ready.commit(
        {
            policy: "approvers: [maintainer, platform-team, CODEOWNERS]\nfolder_policies: [pay]",
            f"pay/{policy}": f"approvers: ['@acme/db', '@acme/gone']\n{sign_off}",
        }
    )
    github.members_token, github.teams = github.token, {"acme/db": {}}
    found = said(ready)["approvers"]
    assert f"{policy}:1: The account `platform-team` does not exist" in found
    assert f"pay/{policy}:1: The team `@acme/gone` does not exist" in found
    assert f"pay/{policy}:2: `reader` has no write permission" in found
    assert "has no `members-token`" in found
    assert not re.search("maintainer|CODEOWNERS|@acme/db", found)
    ready.commit({policy: "approvers: [maintainer]"})
    assert "approvers" in said(ready, "ok")
