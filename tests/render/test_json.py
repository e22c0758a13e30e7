import json

from scopegate.core.finding import Usage
from scopegate.core.report import Report
from scopegate.render.json import render_json
from tests.render import reports


def parsed(report):
    return json.loads(render_json(report))


def test_a_blocked_report():
    report = parsed(reports.blocked())
    assert (report["version"], report["allowed"], report["state"]) == (1, False, "blocked")
    assert report["reasons"] == [
        "contract_unapproved:retry-export",
        "path_forbidden:billing/pay.py",
        "path_forbidden:billing/订单.py",
        "max_diff_lines_exceeded",
    ]
    assert report["warnings"] == ["path_out_of_scope:docs/a.md"]
    assert report["checks"] == {
        "files_changed": 3,
        "max_files_changed": 5,
        "diff_lines": 55,
        "max_diff_lines": 40,
        "commands": 1,
        "max_commands": None,
    }
    assert report["findings"][1] == {
        "code": "path_forbidden",
        "subject": "billing/pay.py",
        "severity": "block",
        "message": "The path matches `forbidden_paths`.",
        "next_step": reports.forbidden("x").next_step,
        "source": {"file": reports.POLICY_PATH, "line": 4},
    }
    assert report["contracts"][1] == {
        "id": "retry-export",
        "kind": "task",
        "path": reports.TASK_PATH,
        "digest": reports.TASK_DIGEST,
        "approved_by": None,
    }
    assert report["approvals_needed"] == [
        {"code": "contract_unapproved", "digest": reports.TASK_DIGEST, "subject": "retry-export"},
        {"code": "path_forbidden", "digest": reports.OVERRIDE_DIGEST, "override": True},
    ]
    assert report["ignored_approvals"] == [{"author": "some-app", "why": "it comes from a bot"}]
    assert report["observation"] == {
        "paths_changed": ["billing/pay.py"],
        "diff_added": 50,
        "diff_removed": 5,
        "commands": ["pytest"],
        "renames": 1,
        "binary_files": [{"path": "logo.png", "bytes": 2048}],
        "binary_bytes": 2048,
        "uncounted_files": 1,
        "uncounted_lines": 900,
    }
    assert report["notes"] == ["This verdict rests on records that are not sealed."]


def test_all_three_states_have_the_same_fields():
    allowed, blocked, error = map(parsed, (reports.allowed(), reports.blocked(), reports.broken()))
    assert (allowed["allowed"], allowed["state"]) == (True, "allowed")
    assert (error["allowed"], error["state"]) == (False, "error")
    assert error["reasons"] == ["contract_invalid"]
    assert list(allowed) == list(blocked) == list(error)
    assert list(allowed["checks"]) == list(error["checks"])


def test_a_budget_with_no_log_counts_zero():
    report = Report(usages=(Usage("elapsed_minutes", "time_budget_minutes", None, 7.5),))
    checks = parsed(report)["checks"]
    assert (checks["elapsed_minutes"], checks["time_budget_minutes"]) == (0, 7.5)


def test_an_override_keeps_who_and_why():
    approved = reports.forbidden("a", severity="warning", approved_by="lead", approval_reason="ok")
    (finding,) = parsed(Report((approved,)))["findings"]
    assert (finding["approved_by"], finding["approval_reason"]) == ("lead", "ok")


def test_chinese_stays_readable_beside_an_undecodable_name():
    output = render_json(Report((reports.forbidden("订单.py"), reports.forbidden("caf\udce9"))))
    assert "订单.py" in output
    assert r"caf\udce9" in output


def test_nothing_is_folded_and_each_finding_has_a_line():
    output = render_json(reports.many_paths(3000))
    assert len(json.loads(output)["findings"]) == 3000
    assert sum(line.startswith('    {"code"') for line in output.splitlines()) == 3000
