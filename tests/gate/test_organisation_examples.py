"""The example monorepo, under the example shared policy."""

import shutil

import pytest

from tests.support.scratch import PROJECT, Scratch, lines

SHARED, BILLING, WEB = "acme/rules@", "services/billing/", "services/web/"


@pytest.fixture
def monorepo(repo, tmp_path):
    (tmp_path / "acme").mkdir()
    rules = Scratch.create(tmp_path / "acme", name="rules.git")
    for example, scratch in (("shared-policy", rules), ("monorepo", repo)):
        shutil.copytree(PROJECT / "examples" / example, scratch.path, dirs_exist_ok=True)
    rules.git("tag", "v1", rules.commit())
    repo.git("remote", "add", "origin", str(tmp_path / "acme/shop.git"))
    web = ["src/app.js", "tests/app.js", "docs/app.md", "package.json", "package-lock.json"]
    files = ["deploy/app", f"{BILLING}ledger/book", f"{BILLING}migrations/0.sql"]
    repo.begin(files=dict.fromkeys([*files, *(WEB + name for name in web)], "{}"))
    return repo


def test_they_lint_clean_and_let_ordinary_work_pass(monorepo):
    assert monorepo.scopegate("lint", "--strict").stdout == "4 files read: no problems.\n"
    work = {f"{WEB}src/a.js": lines(300), f"{WEB}docs/a.md": "", f"{BILLING}api.py": lines(200)}
    monorepo.commit(work | {"ledger/a": "", "tools/a.lock": lines(2000)})
    report = monorepo.check()
    assert (report["reasons"], report["warnings"]) == ([], [f"path_out_of_scope:{WEB}docs/a.md"])


@pytest.mark.parametrize(
    ("path", "text", "code", "decided_in", "approvers"),
    [
        ("tools/a.pem", "", "path_forbidden", SHARED, []),
        ("deploy/a", "", "path_forbidden", ".scopegate/", []),
        (f"{BILLING}ledger/a", "", "path_forbidden", BILLING, []),
        (f"{BILLING}a.py", "a\n" * 201, "max_diff_lines_exceeded", BILLING, []),
        (f"{WEB}a.js", "", "path_out_of_scope", WEB, []),
        (f"{BILLING}migrations/1.sql", "", "approval_required", BILLING, [["billing-lead"]]),
        ("requirements.txt", "flask", "approval_required", SHARED, [["security-lead"]]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_each_layer_decides_its_part(monorepo, path, text, code, decided_in, approvers):
    monorepo.commit({path: text})
    report = monorepo.check()
    [finding] = report["findings"]
    assert (finding["code"], f"'{decided_in}" in str(finding["source"])) == (code, True)
    assert [need["approvers"] for need in report["approvals_needed"]] == approvers
