"""When `applies_to` exempts a whole change."""

import pytest

from scopegate.contract.load import load_contract
from scopegate.core.applies_to import Commit
from scopegate.core.exemption import exemption
from scopegate.core.select import Candidate


def policy(text):
    return Candidate("policy", "P", load_contract(text.encode(), "p.yml", "policy"), "base")


def task(origin):
    return Candidate(origin, "T", load_contract(b"allowed_paths: a", "t.yml", "task"))


MARKS = policy("applies_to: {branches: ['bot/*'], agents: true}")
NO_MARKS = policy("applies_to: {branches: ['bot/*'], agents: false}")
PERSONS = Commit("a" * 40, "Ann <ann@example.com>", "Fix")
AGENTS = Commit("b" * 40, "Claude <noreply@anthropic.com>", "Fix")
# The candidates, the branch, a record, the commits; whether it is exempt, and the mark named.
ROWS = {
    "unlisted": ([MARKS], "fix", False, [PERSONS], True, None),
    "listed": ([MARKS], "bot/fix", False, [], False, None),
    "an unknown branch": ([MARKS], None, False, [], False, None),
    "no applies_to": ([policy("max_files_changed: 1")], "fix", False, [], False, None),
    "a log": ([MARKS], "fix", True, [], False, None),
    "a task": ([MARKS, task("brought")], "fix", False, [], False, None),
    "a missing task": ([MARKS, Candidate("named", "T", None)], "fix", False, [], False, None),
    "only a posted scope": ([MARKS, task("posted")], "fix", False, [], True, None),
    "an agent's branch": ([MARKS], "claude/fix", False, [], False, "`claude/`"),
    "an agent's commit": ([MARKS], "fix", False, [PERSONS, AGENTS], False, "`bbbbbbbbbbbb`"),
    "marks are off": ([NO_MARKS], "claude/fix", False, [AGENTS], True, None),
}


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_exemption(row):
    candidates, branch, has_record, commits, is_exempt, mark = row
    found = exemption(candidates, "ann", branch, has_record, commits)
    assert found.is_exempt == is_exempt
    assert [mark in note for note in found.notes] == ([True] if mark else [])


def test_commits_are_left_unread_where_a_name_settles_it():
    commits = iter([AGENTS])
    exemption([MARKS], "ann", "claude/fix", False, commits)
    assert list(commits) == [AGENTS]
