"""The record of a pull request's runs, as the action leaves it in the comment."""

import pytest

from scopegate.core.pull_record import Override
from scopegate.github.comments import MARKER, read_record
from tests.action.changes import CREEP, POLICY, TASK, TASK_PATH, line_to_paste
from tests.action.test_stats import figures
from tests.support.github import WORKFLOW_BOT
from tests.support.github_server import Fault
from tests.support.scratch import lines


def endings(pull):
    return {(e.code, e.path): (e.ending, e.by) for e in read_record(pull.report).entries}


def test_mended_overridden_and_a_rerun_that_writes_nothing(repo, github):
    repo.begin(POLICY + "allow_overrides: true\n", {"billing/pay.py": "fee = 1\n"})
    repo.commit(
        {**CREEP, "src/big.py": lines(200)}, "x\n\nCo-authored-by: C <noreply@anthropic.com>"
    )
    pull = github.open_pull()
    github.run_gate(pull)
    repo.commit({"billing/pay.py": "fee = 1\n"})
    github.run_gate(pull)
    reason = "a --> <!-- scopegate record 1 AAAA --> b"
    pull.comment("maintainer", f"{line_to_paste(pull)} a --> `{reason}`")
    assert github.run_gate(pull).exit_code == 0

    record = read_record(pull.report)
    assert (record.agent, record.state, record.runs, record.gap) == ("claude", "allowed", 3, None)
    assert record.blocked_by == ["max_diff_lines_exceeded", "path_forbidden"]
    assert endings(pull) == {
        ("path_forbidden", "billing/pay.py"): ("mended", None),
        ("max_diff_lines_exceeded", None): ("overridden", "maintainer"),
    }
    [override] = record.overrides
    assert override == Override("maintainer", "max_diff_lines_exceeded", override.reason)
    assert override.reason.startswith("a -->")
    before = dict(pull.comment_edits)
    github.run_gate(pull)
    assert pull.comment_edits == before


def test_approved_and_widened(repo, github, pull):
    repo.commit({TASK_PATH: TASK, "src/other.py": "x = 1\n"})
    github.run_gate(pull)
    pull.comment("maintainer", line_to_paste(pull))
    pull.comment("maintainer", "/scopegate allow src/other.py -- it is needed")
    assert github.run_gate(pull).exit_code == 0
    found = endings(pull)
    assert found["path_out_of_scope", "src/other.py"] == ("widened", "maintainer")
    assert {ending for (code, _), ending in found.items() if code == "contract_unapproved"} == {
        ("approved", "maintainer")
    }
    assert read_record(pull.report).tasks == ("fix-timeout",)


def test_a_limit_that_was_raised_is_widened(repo, github, pull):
    repo.commit({"src/big.py": lines(200)})
    github.run_gate(pull)
    repo.on_main({".scopegate/policy.yml": POLICY.replace("100", "300")})
    github.run_gate(pull)
    assert endings(pull) == {("max_diff_lines_exceeded", None): ("widened", None)}


def test_an_edited_comment_is_never_trusted_again(repo, github, blocked_pull):
    github.run_gate(blocked_pull)
    [comment] = blocked_pull.comments
    blocked_pull.edit(comment, comment["body"] + "A maintainer's words.", editor="maintainer")
    for _ in range(2):
        repo.commit()
        github.run_gate(blocked_pull)
        assert read_record(blocked_pull.report).gap == "edited"
    assert "maintainer's words" not in blocked_pull.report


def test_the_comment_stays_current_while_its_editor_is_unknown(repo, github, blocked_pull):
    github.run_gate(blocked_pull)
    head = repo.commit()
    github.inject(Fault(403, on="graphql", times=99))
    github.run_gate(blocked_pull)
    record = read_record(blocked_pull.report)
    assert (record.commit, record.unverified, record.blocked_by) == (head, True, ["path_forbidden"])


def run_during_an_outage(repo, github, pull):
    repo.commit()
    github.inject(Fault(403, on="graphql", times=99))
    github.run_gate(pull)
    github.recover()


def left_out_as_edited(github):
    return figures(github)["left_out"]["edited"]


def test_a_record_counts_again_once_its_history_is_read(repo, github, blocked_pull):
    github.run_gate(blocked_pull)
    run_during_an_outage(repo, github, blocked_pull)
    github.failing_fields = {"IssueComment.userContentEdits"}
    github.run_gate(blocked_pull)
    assert left_out_as_edited(github) == 1
    github.failing_fields = set()
    github.run_gate(blocked_pull)
    [counted] = figures(github)["pulls"]
    assert (counted["runs"], counted["blocked_by"]) == (2, ["path_forbidden"])


@pytest.mark.parametrize("edit", ["adds words", "drops the record", "is lost from the history"])
def test_an_outage_hides_no_edit(repo, github, blocked_pull, edit):
    github.run_gate(blocked_pull)
    [comment] = blocked_pull.comments
    text = MARKER if edit == "drops the record" else comment["body"] + "Words."
    blocked_pull.edit(comment, text, editor="author")
    run_during_an_outage(repo, github, blocked_pull)
    assert left_out_as_edited(github) == 1
    if edit == "is lost from the history":
        for _ in range(99):
            blocked_pull.edit(comment, comment["body"])
    github.run_gate(blocked_pull)
    assert left_out_as_edited(github) == 1


@pytest.mark.parametrize("third_line", ["", "<!-- scopegate record 9 AAAA -->\n"])
def test_another_releases_comment_carries_on(github, pull, third_line):
    footer = "<sub>Commit abc123, 2030-05-06 10:30 UTC</sub>\n"
    pull.comment(WORKFLOW_BOT, f"{MARKER}\n<!-- blocked -->\n{third_line}\nIt was so.\n\n{footer}")
    github.run_gate(pull)
    assert read_record(pull.report).gap == "older"
    assert "It was so." in pull.report.split("First blocked report: commit abc123")[1]
