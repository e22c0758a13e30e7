"""Who an `approvers` list stands for."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.approvers import ADMIN, approvers_for, unlisted
from scopegate.core.comments import Comment
from scopegate.core.errors import CheckError
from scopegate.core.roster import Roster
from scopegate.core.switches import with_switches_of

TEAMS = {"@acme/db": {"ann", "bob"}, "@acme/leads": {"bob", "cy"}}
ROSTER = Roster(lambda login: login == "boss", lambda team, login: login in TEAMS[team])


def policy(approvers):
    return load_contract(f"approvers: {approvers}".encode(), ".scopegate/policy.yml", "policy")


@pytest.mark.parametrize(
    ("root", "shared", "people"),
    [
        ("['@Acme/DB', cy]", None, ["ann", "bob", "cy"]),
        ("[acme/db]", "['@acme/leads']", ["bob"]),
        ("[ann, cy]", "['@acme/leads']", ["cy"]),
        ("['@acme/db']", "[ann, cy]", ["ann"]),
        ("[ann, cy]", "[cy, bob]", ["cy"]),
        ("[CODEOWNERS]", None, ["boss"]),
        ("[CODEOWNERS, ann]", None, ["ann"]),
        ("[CODEOWNERS, ann]", "[boss]", []),
        ("[boss, ann]", "[CODEOWNERS]", ["boss"]),
        ("[]", "['@acme/db']", []),
    ],
)
def test_a_person_must_satisfy_the_root_and_the_shared_list(root, shared, people):
    whole = with_switches_of(policy(root), policy(shared)) if shared else policy(root)
    everyone = ("ann", "bob", "cy", "boss", "codeowners")
    said = [Comment(login, "", "write", roster=ROSTER) for login in everyone]
    assert [one.author for one in said if not unlisted(one, whole)] == people


def test_owners_take_the_place_of_the_keyword():
    assert approvers_for(policy("[CODEOWNERS]")) == (ADMIN,)
    assert approvers_for(policy("[CODEOWNERS, cy]"), owners=("ann",)) == ("ann", "cy")
    both = with_switches_of(policy("[CODEOWNERS]"), policy("['@acme/leads']"))
    assert approvers_for(both, owners=("ann",)) == ("ann & @acme/leads",)


@pytest.mark.parametrize("entry", ["@acme/", "@acme/a/b", "@acme/..", "@acme/a b", "an admin"])
def test_a_malformed_entry_is_an_error(entry):
    with pytest.raises(CheckError):
        policy(f"['{entry}']")
