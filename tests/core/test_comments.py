import pytest

from scopegate.contract.load import load_contract
from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.comments import Approval, Comment, read_approvals
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide

DIGEST = "ab" * 16
GOOD = Comment("Maintainer", f"/scopegate approve {DIGEST}\r\n", "write")


def policy(text):
    return load_contract(text.encode(), "p.yml", "policy")


@pytest.mark.parametrize(
    ("comment", "rules", "why"),
    [
        (GOOD, "goal: x", None),
        (GOOD._replace(author="AUTHOR"), "goal: x", "pull request's author"),
        (GOOD._replace(author="AUTHOR"), "allow_self_approval: true", None),
        (GOOD._replace(permission="read"), "approvers: maintainer", "no write permission"),
        (GOOD._replace(permission=None), "goal: x", "could not be looked up"),
        (GOOD._replace(edited=True), "goal: x", "edited"),
        (GOOD._replace(by_bot=True), "goal: x", "bot"),
        (GOOD._replace(via_app=True), "goal: x", "app"),
        (GOOD._replace(body="> " + GOOD.body), "goal: x", "quotes"),
        (GOOD._replace(body="    " + GOOD.body), "goal: x", "quotes"),
        (GOOD._replace(body=f"/scopegate approve {DIGEST}0"), "goal: x", "no valid digest"),
    ],
)
def test_which_comments_count(comment, rules, why):
    approvals, ignored = read_approvals([comment], policy(rules), "author")
    assert [approval.digest for approval in approvals] == ([] if why else [DIGEST])
    assert [why in note.why for note in ignored] == ([True] if why else [])


def test_an_override_needs_a_reason_and_keeps_it():
    case = Case(
        (AppliedContract(policy("allowed_paths: []\nallow_overrides: true")),), (Change("a"),)
    )
    [need] = decide(case).approvals_needed
    bare = decide(case._replace(approvals=(Approval(need.digest, "lead"),)))
    assert (bare.state, bare.ignored_approvals[0].why) == (
        "blocked",
        "an override must give a reason",
    )
    [finding] = decide(case._replace(approvals=(Approval(need.digest, "lead", "outage"),))).findings
    assert (finding.severity, finding.approved_by, finding.approval_reason) == (
        "warning",
        "lead",
        "outage",
    )


@pytest.mark.parametrize(
    ("approvers", "own", "may"),
    [
        ("", "", "lead dba other"),
        ("approvers: ['@Lead']", "", "lead"),
        ("approvers: [lead]", ", approvers: [DBA]", "dba"),
        ("", ", approvers: []", ""),
    ],
)
def test_who_may_sign_off(approvers, own, may):
    rules = policy(f"{approvers}\napprovals_required: [{{name: schema, paths: db{own}}}]")
    case = Case((AppliedContract(rules),), (Change("db/1.sql"),))
    [need] = decide(case).approvals_needed
    for login in ("lead", "dba", "other"):
        report = decide(case._replace(approvals=(Approval(need.digest, login.title()),)))
        assert (report.state == "allowed") == (login in may.split())
        whys = [one.why for one in report.ignored_approvals]
        assert ["not in `approvers`" in why for why in whys] == [True] * (login not in may.split())


def test_a_tasks_sign_off_of_the_same_name_does_not_stand_in_for_the_policys():
    sign_off = "approvals_required: [{name: schema, paths: db, approvers: %s}]"
    task = load_contract(f"allowed_paths: db\n{sign_off % 'friend'}".encode(), "t.yml", "task")
    case = Case(
        (AppliedContract(policy(sign_off % "dba")), AppliedContract(task)), (Change("db/1.sql"),)
    )
    given = tuple(Approval(need.digest, "friend") for need in decide(case).approvals_needed)
    [left] = decide(case._replace(approvals=given)).approvals_needed
    assert left.approvers == ("dba",)
