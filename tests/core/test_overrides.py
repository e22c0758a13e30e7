"""Each layer guards its own blocks, and an override of a size outlives a small fix."""

import re

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.case import Case
from scopegate.core.change import Change
from scopegate.core.command_line import Place
from scopegate.core.comments import Approval
from scopegate.core.content import Sign
from scopegate.core.contract import AppliedContract
from scopegate.core.decide import decide
from scopegate.core.lint import likely_mistakes
from scopegate.core.report import RuleEdit
from scopegate.core.roster import Roster
from scopegate.core.run import Command, Run
from scopegate.core.switches import with_switches_of
from scopegate.render.markdown import render_markdown
from scopegate.render.sections import not_covered
from scopegate.shell.analyse import analyse

POLICY, PAY = ".scopegate/policy.yml", "billing/pay.py"
PATHS = {"policy": POLICY, "shared": f"acme/rules@1:{POLICY}", "folder": f"billing/{POLICY}"}
ON, OFF = "allow_overrides: true\n", "allow_overrides: false\n"
BAN, FORBIDDEN = "forbidden_paths: [pay.py]\n", [f"path_forbidden:{PAY}"]
NARROW, OUTSIDE = "allowed_paths: [docs/]\n", [f"path_out_of_scope:{PAY}"]
SMALL, TOO_BIG = "max_diff_lines: 40\n", ["max_diff_lines_exceeded"]
STRAY, STRAYED = "content_checks: {stray_file: block}\n", [f"stray_file:{PAY}"]
ASKS = "content_checks: {stray_file: approve}\n"
DANA = "approvers: [dana]\n"
ROSTER = Roster(is_admin=lambda login: login == "ada")


def changed(path=PAY, lines=100):
    return Change(path, new_mode="100644", new_id="1" * 40, added=lines)


def load(text, kind="policy"):
    return load_contract(text.encode(), PATHS.get(kind, ".scopegate/approved/T.yml"), kind)


def case(policy, changes=None, **others):
    contracts = {kind: load(text, kind) for kind, text in {"policy": policy, **others}.items()}
    if "shared" in contracts:
        contracts["policy"] = with_switches_of(contracts["policy"], contracts["shared"])
    layers = tuple(map(AppliedContract, contracts.values()))
    return Case(layers, changes or (changed(),), signs=(Sign("stray_file", PAY, "Stray."),))


def asked(case):
    return [need.digest for need in decide(case).approvals_needed]


def given(case, digests, people="mia"):
    approvals = (Approval(one, by, "urgent", ROSTER) for one in digests for by in people.split())
    return decide(case._replace(approvals=tuple(approvals)))


@pytest.mark.parametrize("kind", ["shared", "folder"])
@pytest.mark.parametrize(
    ("rule", "reasons"), [(BAN, FORBIDDEN), (NARROW, OUTSIDE), (SMALL, TOO_BIG), (STRAY, STRAYED)]
)
def test_a_block_is_lifted_only_by_its_own_layer(kind, rule, reasons):
    def left(root, other, people="mia"):
        blocked = case(root, **{kind: other})
        assert decide(blocked).reasons == reasons
        return given(blocked, asked(blocked), people).reasons

    assert left(ON, rule) == reasons
    assert left(ON + rule, rule) == reasons
    assert left(OFF, ON + rule) == []
    assert left(OFF + rule, ON + rule) == reasons
    assert left(ON + rule, ON + rule) == []
    mia = "approvers: [mia]\n"
    assert left(ON + mia, ON + DANA + rule) == reasons
    assert left(ON + mia, ON + DANA + rule, "dana") == []
    assert left(ON + DANA, ON + rule) == reasons
    assert left(ON + mia + rule, ON + "approvers: [dana, mia]\n" + rule, "dana") == reasons


@pytest.mark.parametrize(
    ("blocked", "people", "left"),
    [
        (case(ON + BAN, shared=OFF), "mia", FORBIDDEN),
        (case(ON, shared=OFF, folder=ON + BAN), "mia", FORBIDDEN),
        (case(ON + BAN, folder=OFF), "mia", []),
        (case(ON + BAN, folder=ON + DANA + BAN), "mia", FORBIDDEN),
        (case(ON + BAN, folder=ON + DANA + BAN), "mia dana", []),
        (case(ON + BAN, folder=NARROW), "mia", OUTSIDE),
        (case(NARROW, folder=ON + BAN), "mia", OUTSIDE),
        (case(ON + NARROW + BAN), "mia", []),
        (case(ON + "block_paths: ['**']", folder=NARROW), "mia", OUTSIDE),
        (case(ON, shared="block_paths: ['**']", task=NARROW), "mia", []),
        (case(ON + STRAY, folder=ASKS + DANA), "mia", STRAYED),
        (case(ASKS, folder=ASKS + DANA), "mia", STRAYED),
        (case(ASKS, folder=ASKS + DANA), "mia dana", []),
        (case(ON + "require_task: true", shared="require_task: true"), "mia", ["task_missing"]),
        (
            case(
                ON + "required_fields: [goal]",
                shared="required_fields: [owner]",
                task="allowed_paths: ['**']",
            ),
            "mia",
            ["contract_incomplete:owner"],
        ),
    ],
)
def test_blocks_of_several_layers(blocked, people, left):
    assert decide(blocked).state == "blocked"
    assert given(blocked, asked(blocked), people).reasons == left


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("forbidden_commands: [curl]", "command_forbidden"),
        ("allowed_commands: [ls]", "command_not_allowed"),
    ],
)
def test_the_roots_override_of_a_command_leaves_the_shared_policys_block(rule, code):
    run = Run((Command(analyse("curl --version", Place())),))
    blocked = case(ON + "forbidden_commands: [curl]", shared=rule)._replace(runs=(run,))
    assert given(blocked, asked(blocked)).reasons == [f"{code}:curl --version"]


@pytest.mark.parametrize(("shared", "warns"), [(OFF, True), (ON, False), (BAN, False)])
def test_lint_warns_of_a_folders_switch_that_the_shared_policy_turns_off(shared, warns):
    remarks = likely_mistakes(load(ON, "folder"), [load(OFF), load(shared, "shared")], None)
    assert any("no effect" in remark.says for remark in remarks) == warns


def test_the_report_says_what_an_override_leaves():
    report = decide(case(ON + SMALL, folder=SMALL))
    assert "`max_diff_lines_exceeded` under a policy that allows no" in not_covered(report)


@pytest.mark.parametrize(("lines", "holds"), [(41, True), (200, True), (220, True), (221, False)])
def test_a_size_override_holds_for_a_tenth_more(lines, holds):
    (digest,) = asked(case(ON + SMALL, (changed(lines=200),)))
    assert re.fullmatch("[0-9a-f]{32}", digest)
    report = given(case(ON + SMALL, (changed("other.py", lines),)), [digest])
    assert (report.state == "allowed") == holds
    if holds:
        assert "holds up to 220" in report.findings[0].message
    else:
        (ignored,) = report.ignored_approvals
        assert "outgrown" in ignored.why
        assert re.findall(r"\d+", ignored.why) == ["200", "220", "221"]


def test_a_size_override_is_for_one_limit_of_one_layer():
    (digest,) = asked(case(ON + SMALL))
    assert given(case(ON, folder=ON + SMALL), [digest]).reasons == TOO_BIG
    assert given(case(ON + "max_files_changed: 0"), [digest]).state == "blocked"
    for mistyped in (digest[:-3] + "fff", "x", ""):
        assert given(case(ON + SMALL), [mistyped]).reasons == TOO_BIG


def test_a_size_override_that_is_no_longer_needed_is_no_mistake():
    report = given(case(ON + SMALL + BAN, (changed(lines=1),)), asked(case(ON + SMALL)))
    assert (report.reasons, report.ignored_approvals) == (FORBIDDEN, ())


def test_overrides_from_f7ca9c4_hold_for_unchanged_content():
    """That commit printed these digests, for the root alone and then with the folder."""
    alone = ["5dafad67e39d6669db3d1bd35b885480", "e369f6143ce30d41ef3a5e8a13139046"]
    both = ["7a498804f08c6ed23a5d6ac316426c7c", "0941258d86e18c0ae1701d0bdac4c3aa"]
    root = ON + SMALL + "forbidden_paths: ['*.py']"
    folder = SMALL + "forbidden_paths: [pay.py, '*.sql']"
    changes = (changed(), changed("billing/a.sql"))
    assert given(case(root, changes), alone).reasons == []
    assert given(case(root, changes, folder=ON + DANA + folder), both, "dana").reasons == []
    assert len(given(case(root, changes, folder=folder), both).reasons) == 3
    assert given(case(root, (changed(),)), alone).reasons == TOO_BIG


DEAD_END = "approvers: [platform-team]\n"
SIGN_OFF = "approvals_required: [{name: db, paths: [db/], approvers: [%s]}]\n"


@pytest.mark.parametrize(
    ("after", "more", "by", "passes"),
    [
        (DANA + SIGN_OFF % "a", (), "ada", True),
        (SIGN_OFF % "a", (), "ada", True),
        (DEAD_END + SIGN_OFF % "b", (), "ada", True),
        (DANA + SIGN_OFF % "a", (), "mia", False),
        (DANA + SIGN_OFF % "a", (changed(),), "ada", False),
        (DANA + SIGN_OFF % "a" + ON, (), "ada", False),
        (DANA, (), "ada", False),
        (DEAD_END + SIGN_OFF % "a" + "# a remark", (), "ada", False),
    ],
)
def test_an_admin_approves_a_change_that_only_edits_approvers(after, more, by, passes):
    before = DEAD_END + SIGN_OFF % "a"
    edit = changed(POLICY)._replace(old_mode="100644")
    blocked = case(before, (edit, *more))
    blocked = blocked._replace(rule_edits=(RuleEdit(POLICY, load(before), load(after)),))
    assert (given(blocked, asked(blocked), by).state == "allowed") == passes


@pytest.mark.parametrize("kind", ["shared", "folder"])
def test_a_block_says_that_the_roots_overrides_do_not_reach_it(kind):
    for root, own, is_said in ((ON, "", True), (ON, ON, False), (OFF, "", False)):
        [block] = [f for f in decide(case(root, **{kind: own + SMALL})).findings if f.size]
        assert ("Nobody can override it" in block.next_step) == is_said


def test_a_block_that_a_team_may_override_keeps_its_next_step():
    comment = render_markdown(decide(case(OFF, folder=ON + DANA + SMALL)))
    assert re.search(r"Next:.. Shrink or split.* Who may override it: `dana`", comment)


@pytest.mark.parametrize(("by", "is_told"), [("ada", True), ("mia", False)])
def test_an_admin_who_is_not_listed_is_told_how_to_mend_the_list(by, is_told):
    stuck = case(DEAD_END + ON + SMALL)
    report = given(stuck, asked(stuck), by)
    [ignored] = report.ignored_approvals
    assert report.reasons == TOO_BIG
    assert ("changes only `approvers`" in str(ignored)) == is_told
