"""What the terminal report and the Markdown report both have to say."""

import pytest

from scopegate.core.contract import AppliedContract, Contract
from scopegate.core.finding import Finding, Usage
from scopegate.core.report import Report, Summary
from scopegate.render.markdown import render_markdown
from scopegate.render.text import render_text
from tests.render import reports
from tests.render.reports import POLICY_PATH, forbidden


@pytest.fixture(params=[render_text, render_markdown])
def render(request):
    return request.param


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        (reports.allowed(), "scopegate: allowed"),
        (reports.blocked(), "scopegate: blocked by 4 findings, plus 1 warning"),
        (reports.broken(), "scopegate: could not check (2 problems)"),
    ],
)
def test_the_verdict_is_the_first_line(render, report, verdict):
    assert render(report).splitlines()[0].endswith(verdict)


def test_in_a_terminal_the_budget_comes_before_the_findings():
    output = render_text(reports.blocked())
    assert output.index("(+50 -5)") < output.index("15 over") < output.index("path_forbidden")


@pytest.mark.parametrize(
    ("used", "limit", "filled"),
    [(1, 999, 1), (5, 10, 5), (998, 999, 9), (9, 9, 10), (1, 0, 10)],
)
def test_a_bar_is_never_empty_and_full_only_if_spent(used, limit, filled):
    output = render_text(Report(usages=(Usage("commands", "max_commands", used, limit),)))
    assert (output.count("■"), output.count("□")) == (filled, 10 - filled)
    assert (" over" in output) == (used > limit)


def test_no_log_is_not_shown_as_no_commands(render):
    output = render(Report(usages=(Usage("commands", "max_commands", None, 4),)))
    assert "Commands" not in output


def test_what_a_group_shares_is_said_once(render):
    output = render(Report(tuple(forbidden(path, details=("*.pem",)) for path in "abc")))
    for shared in ("`forbidden_paths`", "*.pem", forbidden("a").next_step, f"{POLICY_PATH}:4"):
        assert output.count(shared) == 1


def test_what_differs_in_a_group_stays_on_each_row(render):
    other = forbidden("b.py", line=9, message="Second.", advice="Move it.", details=("why",))
    lines = render(Report((forbidden("a.py"), other))).splitlines()
    (first,) = (line for line in lines if "a.py" in line)
    (second,) = (line for line in lines if "b.py" in line)
    assert all(part in first for part in ("`forbidden_paths`", ".yml:4", forbidden("a").next_step))
    assert all(part in second for part in ("Second", "why", ".yml:9", "Move it."))


def test_long_lists_fold_with_true_totals(render):
    output = render(reports.many_paths(5000))
    shown = output.count("billing/part")
    assert 0 < shown < 300
    assert f"and {5000 - shown:,} more (5,000 in all)" in output


def test_long_details_and_commands_fold_with_true_totals(render):
    details = tuple(f"file{number}" for number in range(30))
    output = render(
        Report(
            (Finding("command_not_allowed", subject="x" * 9400, message="No.", details=details),)
        )
    )
    assert "9,000 more characters" in output
    assert "and 20 more (30 in all)" in output


def test_an_allowed_report_still_lists_binaries_and_uncounted_totals(render):
    observed = Summary(binary_files=(("a.png", 1000), ("b.so", 24)), uncounted_files=2)
    output = render(Report(observed=observed._replace(uncounted_lines=1200)))
    for part in ("2 binary files, 1,024 new bytes", "a.png", "b.so", "2 files, 1,200 lines"):
        assert part in output


def test_only_a_blocked_report_shows_the_rollback_plan(render):
    allowed = reports.allowed()
    assert "git revert" not in render(allowed)
    assert "git revert" in render(allowed._replace(findings=(forbidden("a"),)))


@pytest.mark.parametrize(
    ("plan", "vouched", "expected"),
    [
        ("Undo", True, ["Rollback plan (policy): Revert", "Rollback plan (task t): Undo"]),
        ("Undo", False, ["- Rollback plan: Undo", "Rollback plan (policy): Revert"]),
        ("Revert", True, ["Rollback plan: Revert"]),
    ],
)
def test_each_rollback_plan_is_shown_once_and_says_whose_it_is(render, plan, vouched, expected):
    policy = AppliedContract(reports.POLICY.contract._replace(rollback_plan="Revert"))
    task = reports.task(vouched, id="t", rollback_plan=plan)
    output = render(Report((forbidden("a"),), applied_contracts=(policy, task)))
    lines = output.replace("`", "").replace("**", "").splitlines()
    assert [line.strip() for line in lines if "Rollback" in line] == expected


def test_an_approver_is_told_what_would_still_block(render):
    report = reports.blocked()
    assert "That does not clear `max_diff_lines_exceeded`.\n" in render(report)
    assert "not clear" not in render(report._replace(findings=report.findings[:3]))
    assert "not clear" not in render(report._replace(approvals_needed=()))


def test_an_approved_finding_gives_who_and_why_instead_of_a_next_step(render):
    approved = forbidden("a", severity="warning", approved_by="lead", approval_reason="hotfix")
    output = render(Report((approved,)))
    assert "allowed, with 1 approved finding" in output
    assert "Approved by lead, with the reason: hotfix" in output.replace("`", "")
    assert approved.next_step not in output


def test_ignored_approvals_and_notes_are_shown(render):
    output = render(reports.blocked()).replace("`", "")
    assert "An approval by some-app did not count: it comes from a bot." in output
    assert "records that are not sealed" in output


def test_a_task_awaiting_approval_is_shown_in_full(render):
    paths = [f"src/part{number}/**" for number in range(400)]
    trigger = {"name": "schema", "paths": ["db/**"]}
    stated = {"goal": "g" * 3000, "allowed_paths": paths, "approvals_required": [trigger]}
    output = render(
        Report(applied_contracts=(reports.task(vouched=False, network_egress=[], **stated),))
    )
    assert all(part in output for part in ("g" * 3000, *paths, "schema", "db/**"))
    (egress,) = (line for line in output.splitlines() if "Network egress" in line)
    assert "none" in egress


def test_an_approved_task_is_named_and_not_shown_for_approval(render):
    layer = reports.task(approved_by="lead", allowed_paths=["src/**"])
    output = render(Report(applied_contracts=(layer,))).replace("`", "")
    assert "Task retry-export (approved by lead): Retry the export" in output
    assert "Task to approve" not in output


def test_a_feature_shows_its_goal_and_when_it_is_done(render):
    stated = {"done_when": "a query ranks orders"}
    feature = Contract("feature", "search", "features.json", "", stated, {}, goal="Search orders")
    output = render(Report(applied_contracts=(AppliedContract(feature),)))
    assert "Search orders" in output
    assert "a query ranks orders" in output


def test_every_problem_is_listed_with_its_line_and_fix(render):
    output = render(reports.broken(400))
    assert "Nothing was checked" in output
    assert "<details>" not in output
    for line in range(1, 401):
        assert f"{POLICY_PATH}:{line}" in output
        assert f"Rename key{line}." in output
