"""Which approval lifts which block, as a table."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.case import Case
from scopegate.core.change import EXECUTABLE, Change
from scopegate.core.comments import CALLER, Approval
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide

SIGN_OFF = "approvals_required: [{name: schema, paths: [db/]}]\n"
OWN_APPROVERS = "approvals_required: [{name: schema, paths: [db/], approvers: [dana]}]\n"
FORBIDS = "forbidden_paths: [db/]\n"
OVERRIDES = f"{FORBIDS}allow_overrides: true\n"
SCHEMA = Change("db/schema.sql", new_mode="100644", new_id="1" * 40)
NEEDS_SIGN_OFF = ["approval_required:schema"]
FORBIDDEN = ["path_forbidden:db/schema.sql"]
UNAPPROVED = ["contract_unapproved:T"]


def task(paths, folder="tasks"):
    text = f"allowed_paths: [{paths}]".encode()
    return AppliedContract(load_contract(text, f".scopegate/{folder}/T.yml", "task"), vouched=False)


def case(policy, *tasks, changes=(SCHEMA,)):
    rules = AppliedContract(load_contract(policy.encode(), ".scopegate/policy.yml", "policy"))
    return Case((rules, *tasks), changes)


def asked(case):
    return [need.digest for need in decide(case).approvals_needed]


def approved(case, digests, by="mia", reason=""):
    return decide(case._replace(approvals=tuple(Approval(one, by, reason) for one in digests)))


@pytest.mark.parametrize(
    ("blocked", "by", "reason", "left"),
    [
        (case(SIGN_OFF), "mia", "", []),
        (case(f"{SIGN_OFF}approvers: [dana]"), "mia", "", NEEDS_SIGN_OFF),
        (case(f"{SIGN_OFF}approvers: [dana]"), "Dana", "", []),
        (case(f"{OWN_APPROVERS}approvers: [mia]"), "mia", "", NEEDS_SIGN_OFF),
        (case(f"{OWN_APPROVERS}approvers: [mia]"), "dana", "", []),
        (case(FORBIDS), "mia", "urgent", FORBIDDEN),
        (case(OVERRIDES), "mia", "", FORBIDDEN),
        (case(OVERRIDES), "mia", "urgent", []),
        (case(OVERRIDES), CALLER, "", []),
        (case("version: 1", task("db/")), "mia", "", []),
        (case("approvers: [dana]", task("db/")), "mia", "", UNAPPROVED),
        (case("version: 1", task("docs/")), "mia", "", ["path_out_of_scope:db/schema.sql"]),
    ],
)
def test_who_can_approve_what(blocked, by, reason, left):
    assert decide(blocked).state == "blocked"
    assert approved(blocked, asked(blocked), by, reason).reasons == left


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ((SCHEMA, Change("docs/a.md")), []),
        ((SCHEMA._replace(old_id="2" * 40),), []),
        ((SCHEMA._replace(new_id="2" * 40),), NEEDS_SIGN_OFF),
        ((SCHEMA._replace(new_mode=EXECUTABLE),), NEEDS_SIGN_OFF),
        ((SCHEMA._replace(old_path="docs/a.md"),), NEEDS_SIGN_OFF),
        ((SCHEMA, Change("db/seed.sql")), NEEDS_SIGN_OFF),
    ],
)
def test_a_sign_off_holds_for_its_own_files_as_they_were(later, left):
    report = approved(case(SIGN_OFF, changes=later), asked(case(SIGN_OFF)))
    assert report.reasons == left
    assert bool(report.ignored_approvals) == bool(left)


@pytest.mark.parametrize(
    ("given", "left"), [([], UNAPPROVED), ([0], UNAPPROVED), ([1], UNAPPROVED), ([0, 1], [])]
)
def test_two_contracts_with_one_id_each_need_their_approval(given, left):
    twins = case("version: 1", task("db/"), task("db/, docs/", "approved"))
    digests = asked(twins)
    assert approved(twins, [digests[place] for place in given]).reasons == left
