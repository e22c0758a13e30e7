"""The record stays small, whole and readable."""

import base64
import json
import random
import zlib
from datetime import UTC, datetime

import pytest

from scopegate.core.applies_to import Commit, agent_name
from scopegate.core.finding import Finding
from scopegate.core.pull_record import PullRecord, UnreadableRecordError, decode, encode
from scopegate.core.recording import RECORD_BYTES, add_run
from scopegate.core.report import Report
from scopegate.github.comments import REPORT_BYTES, compose, read_record

NOW = datetime(2030, 5, 6, tzinfo=UTC)


def outside(*paths):
    return tuple(Finding("path_out_of_scope", "", path, files=(path,)) for path in paths)


def test_hundreds_of_runs_lose_no_code_and_no_override():
    chance = random.Random(1)
    record = add_run(PullRecord(), Report((Finding("task_missing", ""),)), "a0", None)
    for run in range(300):
        paths = [chance.randbytes(20).hex() for _ in range(3000 if run % 100 == 0 else 10)]
        reason = f"the same long start each time: {chance.randbytes(100).hex()}"
        lifted = Finding("max_diff_lines_exceeded", "", severity="warning")
        lifted = lifted._replace(approved_by=f"user{run % 7}", approval_reason=reason)
        report = Report((*outside(*paths), lifted))
        record = add_run(record, report, "a1", "codex")
    assert add_run(record, report, "a1", "codex") == record
    record = add_run(record, report, "a2", None)
    assert (record.agent, len(record.overrides)) == ("codex", 300)
    assert record.blocked_by == ["max_diff_lines_exceeded", "path_out_of_scope", "task_missing"]
    assert len(encode(record)) <= RECORD_BYTES
    body = compose("y" * REPORT_BYTES, record, NOW, compose("x" * REPORT_BYTES, record, NOW))
    assert 2 * REPORT_BYTES < len(body) <= 65536
    assert read_record(body) == record


def test_files_past_the_limit_are_counted_once_and_end_too():
    report = Report(outside(*(f"f{number}" for number in range(1000))))
    record = PullRecord()
    for commit, found, ending in (
        ("1", report, "open"),
        ("2", report, "open"),
        ("3", Report(), "mended"),
    ):
        record = add_run(record, found, commit, None)
        assert sum(entry.tally or 1 for entry in record.entries) == 1000
        assert {entry.ending for entry in record.entries} == {ending}


def test_a_run_that_could_not_check_ends_nothing():
    blocked = add_run(PullRecord(), Report(outside("a")), "1", None)
    failed = add_run(blocked, Report((Finding("git_error", "", severity="error"),)), "2", None)
    assert (failed.state, failed.entries) == ("error", blocked.entries)


def test_any_text_survives_and_a_report_cannot_bring_a_record():
    record = add_run(PullRecord(), Report(outside("a\n--> \udcff`")), "a1", None)
    forged = encode(PullRecord(agent="forged"))
    assert read_record(compose(forged, record, NOW).replace("\n", "\r\n")) == record


@pytest.mark.parametrize(
    "change", [{"state": "fine"}, {"entries": [{}]}, {"overrides": [3]}, {"runs": "1"}]
)
def test_a_damaged_record_is_unreadable(change):
    packed = zlib.compress(json.dumps(PullRecord()._asdict() | change).encode())
    with pytest.raises(UnreadableRecordError):
        decode(f"<!-- scopegate record 1 {base64.b64encode(packed).decode()} -->")


@pytest.mark.parametrize(
    ("author", "branch", "message", "name"),
    [
        ("Copilot", "claude/x", "", "copilot"),
        ("devin-ai-integration[bot]", "x", "", "devin"),
        ("acme-coder[bot]", "x", "", "acme-coder"),
        ("acme-coder[bot]", "codex/x", "", "acme-coder"),
        ("jane", "codex/x", "", "codex"),
        ("jane", "x", "Co-authored-by: C <cursoragent@cursor.com>", "cursor"),
        ("jane", "x", "Agent-Logs-Url: https://example.test", "copilot"),
        ("jane", "x", "Assisted-by: opencode (claude-opus)", "opencode"),
        ("jane", "x", "Co-authored-by: Claude Monet <claude@example.test>", None),
        ("dependabot[bot]", "x", "", None),
    ],
)
def test_an_agent_has_one_name(author, branch, message, name):
    assert agent_name(author, branch, [Commit("a" * 40, "Jane <j@example.test>", message)]) == name
