import pytest

from scopegate.contract.load import load_contract
from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.comments import Approval, Comment, read_approvals
from scopegate.core.contract import Layer
from scopegate.core.decide import decide

DIGEST = "ab" * 16
GOOD = Comment("Maintainer", f"/scopegate approve {DIGEST}\r\n", "write")


def policy(text):
    return load_contract(text.encode(), "p.yml", "policy")


@pytest.mark.parametrize(
    ("comment", "rules", "why"),
    [
        (GOOD, "goal: x", None),
        (GOOD, "approvers: ['@maintainer']", None),
        (GOOD, "approvers: [lead]", "not in `approvers`"),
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
    case = Case((Layer(policy("allowed_paths: []\nallow_overrides: true")),), (Change("a"),))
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
