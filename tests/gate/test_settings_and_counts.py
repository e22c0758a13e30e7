import json

from tests.support.skipped_tests import RUNNING, SKIP_POLICY, SKIP_REASONS, SKIPPED


def check(repo, form):
    return repo.scopegate("check", "--format", form).stdout


def test_the_reports_name_a_fall_and_count_suppressions(repo):
    repo.begin(SKIP_POLICY, {".coveragerc": "[report]\nfail_under = 90\n", "a.py": "import a\n"})
    repo.commit({".coveragerc": "[report]\nfail_under = 70\n", "a.py": "import a  # noqa\n"})
    report = json.loads(check(repo, "json"))
    assert report["reasons"] == ["check_disabled:.coveragerc"]
    assert report["counts"]["suppressions"] == {"noqa": 1}
    comment = check(repo, "markdown")
    assert "`fail_under: 90 → 70 (line 2)`" in comment
    assert "**New suppressions:** 1 `noqa`." in comment


def test_the_change_that_proves_an_install_is_blocked(repo):
    repo.begin(SKIP_POLICY, RUNNING)
    repo.commit(SKIPPED)
    assert json.loads(check(repo, "json"))["reasons"] == SKIP_REASONS
