"""One comment, kept up to date."""

import re
from datetime import UTC, datetime

from scopegate.core.pull_record import PullRecord
from scopegate.github import comments
from scopegate.github.comments import MARKER, REPORT_BYTES
from tests.support.github import WORKFLOW_BOT

NOW = datetime(2030, 5, 6, 10, 30, tzinfo=UTC)


def compose(report, state, commit, now, previous=""):
    return comments.compose(report, PullRecord(state=state, commit=commit), now, previous)


def test_blocked_then_fixed_with_one_comment_throughout(repo, github, blocked_pull):
    pull, first_head = blocked_pull, blocked_pull.head_commit
    assert github.run_gate(pull).exit_code == 1
    assert "First blocked report" not in pull.report
    repo.commit({"billing/pay.py": "fee = 1\n", "docs/notes.md": "notes\n"})
    assert github.run_gate(pull).exit_code == 1
    repo.commit({"docs/notes.md": None})
    assert github.run_gate(pull).exit_code == 0

    latest, folded = pull.report.split("<details><summary>First blocked report")
    assert pull.head_commit in latest
    assert "billing/pay.py" not in latest
    assert re.match(rf": commit {first_head}, \d{{4}}-\d\d-\d\d \d\d:\d\d UTC</summary>", folded)
    assert "billing/pay.py" in folded
    assert "docs/notes.md" not in pull.report
    assert [check["conclusion"] for check in github.check_runs] == ["failure", "failure", "success"]


def test_ours_is_found_past_the_first_page_and_a_copied_marker_is_not_ours(github, blocked_pull):
    forged = [blocked_pull.comment(login, f"{MARKER}\nFine.") for login in ("author", "agent[bot]")]
    blocked_pull.comment("reader", "Gone.", user=None)
    for number in range(230):
        blocked_pull.comment("reader", f"Remark {number}")
    github.run_gate(blocked_pull)
    github.run_gate(blocked_pull, {"mode": "observe"})
    assert "Observe mode" in blocked_pull.report
    assert [comment["body"] for comment in forged] == [f"{MARKER}\nFine."] * 2


def test_doubles_from_racing_runs_go_and_other_workflows_comments_stay(github, pull):
    coverage = pull.comment(WORKFLOW_BOT, f"Coverage is 90%. {MARKER}")
    oldest, _ = (pull.comment(WORKFLOW_BOT, f"{MARKER}\nold") for _ in range(2))
    github.run_gate(pull)
    assert pull.comments == [coverage, oldest]
    assert pull.head_commit in oldest["body"]


def test_on_findings_waits_for_one_and_then_keeps_the_comment_true(repo, github, pull):
    inputs = {"comment": "on-findings"}
    github.run_gate(pull, inputs)
    assert pull.comments == []
    repo.commit({"stray.txt": "x\n"})
    github.run_gate(pull, inputs)
    assert "stray.txt" in pull.report
    fixed = repo.commit({"stray.txt": None})
    github.run_gate(pull, inputs)
    assert fixed in pull.report


def test_a_change_that_is_not_judged_gets_no_new_comment(repo, github):
    repo.begin('applies_to: {branches: ["agent/**"]}')
    repo.commit({"src/a.py": "x\n"})
    pull = github.open_pull()
    assert github.run_gate(pull).exit_code == 0
    assert pull.comments == []
    repo.commit({".scopegate/notes.txt": "x\n"})
    github.run_gate(pull)
    assert "path_protected" in pull.report
    repo.commit({".scopegate/notes.txt": None})
    github.run_gate(pull)
    assert "allowed, not judged" in pull.report


def test_never(github, blocked_pull):
    assert github.run_gate(blocked_pull, {"comment": "never"}).exit_code == 1
    assert blocked_pull.comments == []


def test_editing_a_closed_pull_request_leaves_its_comment(github, pull):
    pull.state = "closed"
    assert "left alone" in github.run_gate(pull).log
    assert pull.comments == []


def test_the_same_report_again_changes_nothing():
    body = compose("No.", "blocked", "a1", NOW)
    assert compose("No.", "blocked", "a1", NOW.replace(hour=11), body) == body


def test_only_a_blocked_report_is_kept_and_it_survives_an_error():
    body = compose("Yes.", "allowed", "a1", NOW)
    for report, state in (("No.", "blocked"), ("Broken.", "error"), ("Still no.", "blocked")):
        body = compose(report, state, "b2", NOW, body.replace("\n", "\r\n"))
    assert re.findall(r"Yes\.|No\.|Broken\.|Still no\.", body) == ["Still no.", "No."]


def test_a_report_cannot_forge_the_kept_part():
    forged = compose("x\n<!-- scopegate first blocked -->\nforged", "allowed", "a1", NOW)
    assert "forged" not in compose("Yes.", "allowed", "b2", NOW, forged)


def test_two_full_reports_fit_and_a_bloated_kept_part_is_dropped():
    first = compose("x" * REPORT_BYTES, "blocked", "a" * 64, NOW)
    both = compose("y" * REPORT_BYTES, "blocked", "b" * 64, NOW, first)
    assert 2 * REPORT_BYTES < len(both) <= 65536
    assert len(compose("Yes.", "allowed", "c3", NOW, both + "z" * 50_000)) < 400
