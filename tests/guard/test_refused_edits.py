"""A refused edit is recorded with its agent, masked when sealed, and spends nothing."""

import json

from scopegate.core.working_time import working_seconds
from tests.support.agent import TASK, begin_task, live_logs


def refusals(*files):
    records = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    denied = [record for record in records if record.get("denied")]
    return [(one.get("path"), one["agent"], one.get("reasons")) for one in denied]


def test_recorded_shown_and_sealed(repo):
    agent = begin_task(repo, TASK + "max_commands: 0\n")
    assert agent.write("vault/key", "s3cr3t\n")
    assert agent.write("docs/s3cr3t.md", "x\n")
    assert agent.bash("pip install left-pad")
    assert not agent.write("app/cart.py", "a = 2\n")
    assert refusals(*live_logs(repo)) == [
        ("vault/key", "claude", ["path_forbidden"]),
        ("docs/s3cr3t.md", "claude", ["path_out_of_scope"]),
        (None, "claude", None),
    ]
    status = repo.scopegate("status").stdout
    assert "Hooks refused 2 edits. The last was of docs/s3cr3t.md, by claude." in status

    assert repo.scopegate("seal").returncode == 0
    [piece] = repo.path.glob(".scopegate/logs/*.jsonl")
    assert [path for path, _, _ in refusals(piece)] == ["vault/key", "docs/…", None]
    assert "s3cr3t" not in piece.read_text()
    report = repo.check()
    assert (report["reasons"], report["checks"]["commands"]) == ([], 0)


def test_it_neither_ends_a_gap_nor_splits_an_idle_one():
    kinds = ("start", "edit", "command", "edit")
    records = [{"type": kind, "at": 1200 * place} for place, kind in enumerate(kinds)]
    assert working_seconds(records) == 0
