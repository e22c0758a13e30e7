"""Overrides, and an admin's way out of a wrong `approvers`, on a pull request."""

import pytest

from tests.action.changes import line_to_paste
from tests.support.scratch import lines

POLICY = ".scopegate/policy.yml"


def test_a_size_override_outlives_a_fix_and_says_when_it_is_outgrown(repo, github):
    repo.begin("allow_overrides: true\nmax_diff_lines: 40")
    repo.commit({"big.py": lines(200)})
    pull = github.open_pull()
    github.run_gate(pull)
    pull.comment("maintainer", f"{line_to_paste(pull)} a generated client")
    repo.commit({"big.py": lines(220)})
    assert github.run_gate(pull).exit_code == 0
    repo.commit({"big.py": lines(221)})
    assert github.run_gate(pull).reasons == ["max_diff_lines_exceeded"]
    assert "outgrown" in pull.report
    assert "mistyped" not in pull.report


@pytest.mark.parametrize("rest", ["", "applies_to: {branches: bot/**}\napprove_by_review: true"])
def test_an_admin_who_is_not_the_author_mends_approvers(repo, github, rest):
    repo.begin(f"approvers: [platform-team]\n{rest}")
    repo.commit({POLICY: f"approvers: ['@acme/platform-team']\n{rest}"})
    github.permissions |= {"author": "admin", "ada": "admin"}
    pull = github.open_pull()
    github.run_gate(pull)
    assert "an admin" in pull.report
    line = line_to_paste(pull)
    pull.comment("author", line)
    pull.comment("maintainer", line)
    assert github.run_gate(pull).reasons == [f"path_protected:{POLICY}"]
    pull.comment("ada", line)
    assert github.run_gate(pull).exit_code == 0
